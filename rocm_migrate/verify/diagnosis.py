"""Finds the first error in the output of a compiler or a build, and advice for it."""

import difflib
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from rocm_migrate.engine.findings import Finding
from rocm_migrate.hipify.analysis.layouts import cuda_name
from rocm_migrate.system.process import Outcome
from rocm_migrate.verify.results import Check, Error

MORE_TIME = "Allow more time with --timeout."
_LONGEST_LINE = 400
_LINES_OF_A_TEST = 3
_LOCATION = r"(?:In file included from | +from )?(?P<path>[^\s:(][^:(\n]*)[:(](?P<line>\d+)[:),]"
_ERRORS = (
    rf"{_LOCATION}(?:\d+:|:)? *(?:(?:fatal |catastrophic )?error\b[^:\n]*:|\*\*\*) *(?P<text>.+)",
    r"CMake Error(?: at (?P<path>[^:\n]+):(?P<line>\d+)| in )?[^\n:]*:\s+(?P<text>.+(?:\n  \S.*)*)",
    r"(?P<text>.*(?:\berror\b *:|\bfatal *:|undefined reference|cannot find -l|: not found"
    r"|No such file or directory|No rule to make).*)",
)
_ENTERED = r"Entering directory [`']([^'\n]+)'"
_MISSING_HEADER = r"'([^']+)' file not found|(\S+): No such file or directory$"
_MISSING_TOOL = (
    r"cannot find -l|unable to find library|: not found|Could (?:NOT|not) find|By not providing"
    r"|NOTFOUND|Unsupported gpu architecture|but the target was not found"
)
_NVIDIAS = (
    r"(?i)^(?:cu(?:da|blas|dnn|fft|rand|sparse|solver|tlass|te/|b/|pti|tensor|file)|nv[a-z]|npp"
    r"|mma\.h|optix|nccl|cooperative_groups|thrust/system/cuda)"
)
_ADVICE = {
    r"(?i)\bcu(?:da|blas|fft|rand|sparse|solver)[\w./]*": "This CUDA name was not ported. Run "
    "`rocm-migrate scan` on this file. Guard code that HIP lacks with `#ifndef USE_HIP`.",
    r"missing '(?:typename|template)'|use 'template' keyword|explicit qualification": "clang is "
    "stricter than nvcc. `verify --fix` adds the missing word.",
    r"reference to __(?:host|device)__ function|call to __(?:host|device)__": "clang checks host "
    "and device calls more strictly than nvcc. Mark the function `__host__ __device__`.",
    r"invalid (?:input|output) constraint|invalid instruction": "AMD GPUs cannot run PTX. "
    "Write this code in C++ for HIP.",
    r"__builtin_amdgcn_ds_bpermute": "HIP 6.4's <hip/hip_bf16.h> does not compile as host code. "
    "Compile this file as HIP, or use HIP 7.",
    r"local memory .* exceeds": "This GPU has too little shared memory for the block. Use smaller "
    "tiles.",
}


def first_error(outcome: Outcome, root: Path, start: Path | None = None) -> Error:
    """The error, at the first location in the project that its message or notes name."""
    lines = outcome.output.splitlines()
    output = "\n".join(line[:_LONGEST_LINE] for line in lines)
    found = [m for pattern in _ERRORS if (m := re.search(f"(?m)^(?:{pattern})", output))]
    if outcome.status is None or not found:
        return Error(outcome.complaint)
    match = min(found, key=re.Match.start)
    text = " ".join(match["text"].split()).replace(f"{root}{os.sep}", "")
    if not match.groupdict().get("path"):
        return Error(text)
    later = re.split(r"\berror:", output[match.end() :], maxsplit=1)[0]
    earlier = re.findall(rf"(?m)^(?=In file included| +from ){_LOCATION}", output[: match.start()])
    locations = [
        (match["path"], match["line"]),
        *re.findall(f"(?m)^{_LOCATION}", later),
        *earlier[::-1],
    ]
    for written, line in locations:
        for folder in (start or root, *re.findall(_ENTERED, output)[::-1]):
            file = Path(os.path.normpath(Path(folder, written)))
            if file.is_relative_to(root) and os.path.isfile(file):
                return Error(text, file.relative_to(root).as_posix(), int(line))
    return Error(f"{match['path']}:{match['line']}: {text}")


def lacks_something(error: Error, *, nvidias_too: bool) -> bool:
    """Whether this machine lacks a header, library or package, so the error proves nothing."""
    header = re.search(_MISSING_HEADER, error.text)
    if not header and not re.search(_MISSING_TOOL, error.text):
        return False
    names = (
        [header[1] or header[2]] if header else re.findall(r"(?:-l|[\s\"/])([\w-]+)", error.text)
    )
    if any("cuda_to_hip" in name for name in names):
        return False
    return nvidias_too or not any(re.search(_NVIDIAS, name) for name in names)


class Adviser:
    """Matches errors to the findings that remain after the port."""

    def __init__(self, blockers: Sequence[Finding], root: Path) -> None:
        self._root = root
        self._by_path: dict[str, list[Finding]] = defaultdict(list)
        for finding in blockers:
            self._by_path[finding.path].append(finding)

    def advised(self, check: Check) -> Check:
        error = check.error
        if error is None:
            return check
        if finding := self._finding_for(error):
            return replace(check, rule=finding.rule, advice=finding.message)
        general = (text for pattern, text in _ADVICE.items() if re.search(pattern, error.text))
        return replace(check, advice=check.advice or next(general, None))

    def _finding_for(self, error: Error) -> Finding | None:
        path, line = error.path or "", error.line
        origin = cuda_name(path)
        if origin != path and line and (self._root / origin).is_file():
            path, line = origin, line_in(self._root / origin, self._root / path, line)
        here = self._by_path.get(path, [])
        names = re.findall(r"""['"\u2018`]([\w./:-]{4,})['"\u2019]|-l([\w-]+)""", error.text)
        # A bare word such as `half` also occurs in messages that are about something else.
        names = [(quoted, linked) for quoted, linked in names if not re.fullmatch("[a-z]+", quoted)]
        everywhere = [finding for findings in self._by_path.values() for finding in findings]

        def names_it(finding: Finding) -> bool:
            patterns = (rf"(?<!\w){re.escape(quoted or linked)}(?!\w)" for quoted, linked in names)
            return any(re.search(pattern, finding.message) for pattern in patterns)

        on_line = sorted((f for f in here if f.line == line), key=lambda f: not names_it(f))
        # In CMake, the finding is on an if(), and the error is a few lines below it.
        if path.endswith(("CMakeLists.txt", ".cmake")) and line:
            on_line += (f for f in reversed(here) if 0 < line - f.line <= _LINES_OF_A_TEST)
        return next(iter(on_line or filter(names_it, here + everywhere)), None)


def line_in(origin: Path, translation: Path, line: int) -> int:
    """The line of `origin` that a line of its translation was made from."""
    before, after = (file.read_bytes().splitlines() for file in (origin, translation))
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, before, after
    ).get_opcodes():
        if new_start < line <= new_end:
            return max(end - (new_end - line), start + 1)
    return line


def at_origin(error: Error, root: Path, origins: Mapping[str, str]) -> Error:
    """Moves an error from a temporary translation to the project's own file."""
    origin = origins.get(error.path or "")
    if not origin or not error.path or not error.line:
        return error
    return Error(error.text, origin, line_in(root / origin, root / error.path, error.line))
