"""Remembers the result of a compilation, so that an unchanged one is not repeated.

The key is never guessed from the project. The compiler's own preprocessor says which files it
reads today, and its driver says which programs it would run, with which flags.
"""

import gzip
import hashlib
import json
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from rocm_migrate.system.process import Outcome, Runner
from rocm_migrate.system.toolchain import rocm_run_beside

_FORMAT_VERSION = 1
_MOST_BYTES = 64 << 20
_DISK_BLOCK = 4096
_LARGEST_HASHED_PROGRAM = 1 << 20
_SCRATCH = "<rocm-migrate's scratch folder>"
_LINE_MARKER = re.compile(rb'\n#(?:line)? \d+ "((?:[^"\\\n]|\\.)+)"')
# The assembler reads these files, so the preprocessor does not list them.
_ASSEMBLER_INPUT = re.compile(rb'\.inc(?:bin|lude)(?:\s|\\t)*(?:\\"|")')
# A failure is remembered only if the code caused it, and not a lack of memory or disk space.
_ERROR_IN_CODE = re.compile(r"(?m)^[^\n:(]+(?::\d+:\d+|\(\d+\)): error\b")
_ACCIDENT = re.compile(
    r"(?i)internal (?:compiler )?error|(?:by|to|killed) signal|PLEASE submit|no space left"
    r"|out of memory|allocate memory|memory exhausted|too many open|input/output error"
)


class Driver(NamedTuple):
    """The flags that make a compiler describe a compilation without doing it."""

    list_commands: Sequence[str]
    preprocess: Sequence[Sequence[str]]


HIPCC = Driver(["-###", "-fuse-cuid=none"], [["-E"]])
# `nvcc -E` shows only the device's side of the code, and the second run shows the host's.
# Leaving macros unexpanded outside directives is five times faster.
_DIRECTIVES = ["-E", "-Xcompiler=-fdirectives-only"]
NVCC = Driver(
    ["--dryrun"],
    [_DIRECTIVES, [*_DIRECTIVES, "-Xcompiler=-U__CUDA_ARCH__,-UCUDA_DOUBLE_MATH_FUNCTIONS"]],
)


class Compiled(NamedTuple):
    outcome: Outcome
    is_reused: bool = False


class _Inputs(NamedTuple):
    key: str
    files: dict[Path, tuple[int, int] | None]  # the size and time of each, when it was read


@dataclass(frozen=True)
class CompilationCache:
    runner: Runner
    limit: float
    scratch: Path  # contains the copies of the project, and has another name in each run
    folder: Path | None  # None turns the cache off

    def compile(self, driver: Driver, command: Sequence[str], cwd: Path, output: str) -> Compiled:
        """`command` has no `-o`. If `output` is "-", the outcome includes the compiler's output."""
        inputs = self._inputs(driver, command, cwd) if self.folder else None
        if isinstance(inputs, Outcome):
            return Compiled(inputs)
        if inputs and (known := self._load(inputs.key)):
            return Compiled(known, is_reused=True)
        outcome = self.runner.run([*command, "-o", output], self.limit, cwd=cwd)
        is_unchanged = inputs and all(_state(f) == state for f, state in inputs.files.items())
        if inputs and is_unchanged and _is_repeatable(outcome):
            self._store(inputs.key, outcome)
        return Compiled(outcome)

    def trim(self) -> None:
        """Removes the entries that were used least recently, until the rest fit."""
        entries = []
        for file in self.folder.glob("*") if self.folder else ():
            with suppress(OSError):  # another run may be trimming too
                entries.append((file.stat(), file))
        total = 0
        for state, file in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            total += max(state.st_size, _DISK_BLOCK)
            if total > _MOST_BYTES:
                with suppress(OSError):
                    file.unlink()

    def _inputs(
        self, driver: Driver, command: Sequence[str], cwd: Path
    ) -> _Inputs | Outcome | None:
        """None if they cannot all be known, and the outcome of a step that was stopped."""
        parts: list[object] = [_FORMAT_VERSION, [self._portable(word) for word in command]]
        headers: dict[Path, None] = {}
        for flags in driver.preprocess:
            outcome = self.runner.run([*command, *flags], self.limit, cwd=cwd, whole=True)
            if outcome.status is None:
                return outcome
            names = dict.fromkeys(_LINE_MARKER.findall(outcome.data))
            if not outcome.succeeded or not names or _ASSEMBLER_INPUT.search(outcome.data):
                return None
            code = outcome.data.replace(os.fsencode(self.scratch), _SCRATCH.encode())
            parts.append(hashlib.sha256(code).hexdigest())
            headers |= {_on_host(cwd / _unescaped(name), command[0]): None for name in names}
        plan = self._plan(driver, command, cwd)
        if plan is None:
            return None
        programs = [Path(command[0]), *_files_named(plan, cwd, command[0])]
        files = {file: _state(file) for file in [*headers, *programs]}
        parts += [self._portable(plan), [*map(_digest, headers)], [*map(_identity, programs)]]
        return _Inputs(hashlib.sha256(ascii(parts).encode()).hexdigest(), files)

    def _plan(self, driver: Driver, command: Sequence[str], cwd: Path) -> str | None:
        """The driver's commands. They show the effect of variables and configuration files too."""
        listing = [*command, *driver.list_commands, "-o", "output"]
        outcome = self.runner.run(listing, self.limit, cwd=cwd)
        if not outcome.succeeded:
            return None
        return re.sub(r"tmpxft_\w+|-[0-9a-f]{6}(?=[./\"])", "", outcome.output)  # temporary files

    def _portable(self, text: str) -> str:
        return text.replace(str(self.scratch), _SCRATCH)

    def _load(self, key: str) -> Outcome | None:
        """gzip's checksum finds a damaged entry, which then counts as a missing one."""
        assert self.folder
        try:
            stored_key, status, *texts = json.loads(
                gzip.decompress((self.folder / key).read_bytes())
            )
            stdout, stderr = (text.replace(_SCRATCH, str(self.scratch)) for text in texts)
        except (OSError, EOFError, zlib.error, ValueError, TypeError, AttributeError):
            return None
        with suppress(OSError):
            os.utime(self.folder / key)
        return Outcome(stdout, stderr, status) if stored_key == key else None

    def _store(self, key: str, outcome: Outcome) -> None:
        assert self.folder
        entry = [key, outcome.status, *map(self._portable, (outcome.stdout, outcome.stderr))]
        draft = self.folder / f"{uuid.uuid4().hex}.part"
        with suppress(OSError):  # a full or read-only cache only costs time
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            draft.write_bytes(gzip.compress(json.dumps(entry).encode()))
            draft.replace(self.folder / key)


def _is_repeatable(outcome: Outcome) -> bool:
    if outcome.succeeded:
        return True
    has_exited = outcome.status is not None and outcome.status > 0
    output = outcome.output
    return has_exited and bool(_ERROR_IN_CODE.search(output)) and not _ACCIDENT.search(output)


def _unescaped(name: bytes) -> str:
    """A line marker gives its file's name as a C string."""
    return os.fsdecode(name.decode("unicode_escape", "replace").encode("latin-1", "replace"))


def _files_named(plan: str, cwd: Path, compiler: str) -> Iterator[Path]:
    """The programs, device libraries and other files in the driver's commands."""
    variables = dict(re.findall(r"(?m)^#\$ (\w+)=(.*)", plan))  # only nvcc sets any
    expanded = re.sub(r"\$(\w+)", lambda name: variables.get(name[1], ""), plan)
    for program in re.findall(r"(?m)^#\$ ([\w+-]+) ", expanded):
        yield from map(Path, filter(None, [shutil.which(program, path=variables.get("PATH"))]))
    for quoted, bare in dict.fromkeys(re.findall(r'"([^"\n]+)"|([^\s"=,]+)', expanded)):
        for word in {quoted or bare, quoted.partition("=")[2]}:
            if os.path.isfile(file := _on_host(cwd / word, compiler)):
                yield file


def _on_host(file: Path, compiler: str) -> Path:
    """An unpacked toolchain sees its own folder as /usr."""
    if file.parts[1:2] != ("usr",) or file.parts[2:3] == ("local",):
        return file
    rocm_run = rocm_run_beside(compiler)
    return rocm_run.parent.parent.joinpath("root", *file.parts[1:]) if rocm_run else file


def _state(file: Path) -> tuple[int, int] | None:
    try:
        state = file.stat()
    except (OSError, ValueError):
        return None
    return (state.st_size, state.st_mtime_ns) if S_ISREG(state.st_mode) else None


def _digest(file: Path) -> str | None:
    """None for a name such as <built-in>, or one that only a #line directive gives."""
    with suppress(OSError):
        return hashlib.sha256(file.read_bytes()).hexdigest() if _state(file) else None
    return None


def _identity(program: Path) -> object:
    state = _state(program)
    return state if state and state[0] > _LARGEST_HASHED_PROGRAM else _digest(program)
