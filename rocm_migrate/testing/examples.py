"""Runs the examples in rules' docstrings. `docs/writing-rules.md` defines their format."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.registry import all_rules
from rocm_migrate.testing.sandbox import Sandbox

# Fixes are then made in the file that the example shows, whichever translators are installed.
_DEFAULT_FLAGS = ("--hipify", "builtin", "--layout", "single-source")
_COMMAND = "$ rocm-migrate apply"
_FILE_HEADER = re.compile(r"(?P<path>[\w.][^\s:]*)(?: \((?P<encoding>[\w-]+)\))?:")
_KEPT, _REPORTED, _REMOVED, _ADDED = " !-+"
_MAKEFILES = ("makefile*", "gnumakefile", "*.mk")


@dataclass
class _File:
    path: str
    encoding: str
    lines: list[tuple[str, str]] = field(default_factory=list)  # each line's mark and text

    @property
    def before(self) -> list[tuple[str, str]]:
        return [(mark, text) for mark, text in self.lines if mark != _ADDED]

    @property
    def is_generated(self) -> bool:
        return any(mark == _ADDED for mark, _ in self.lines) and not any(t for _, t in self.before)

    def content(self) -> bytes:
        text = "".join(f"{line}\n" for _, line in self.before)
        if matches_globs(self.path, _MAKEFILES):  # a docstring cannot keep a tab
            text = re.sub(r"(?m)^ +", "\t", text)
        return text.encode(self.encoding)

    def faults_of_findings(self, findings: list[dict[str, Any]]) -> Iterator[str]:
        own = [finding for finding in findings if finding["path"] == self.path]
        for number, (mark, text) in enumerate(self.before, 1):
            if mark == _KEPT and any(finding["line"] == number for finding in own):
                yield f"this line is reported, so mark it with `!` or `-`: {text}"
            if mark == _REPORTED and not any(f["line"] <= number <= f["end_line"] for f in own):
                yield f"this line is not reported: {text}"

    def faults_of_result(self, result: str) -> Iterator[str]:
        left = [line.strip() for line in result.splitlines()]
        at = 0
        shown = set()
        for mark, text in self.lines:
            if mark == _REMOVED or not text.strip():
                continue
            pieces = text.strip().split("...") if mark == _ADDED else [text.strip()]
            pattern = re.compile(".*".join(map(re.escape, pieces)))
            found = next((n for n in range(at, len(left)) if pattern.fullmatch(left[n])), None)
            if found is None:
                yield f"the result lacks this line, or has it in another position: {text}"
            else:
                shown.add(found)
                at = found + 1
        others = {line for number, line in enumerate(left) if line and number not in shown}
        for mark, text in self.lines:
            if mark == _REMOVED and text.strip() in others:
                yield f"the result still has this line: {text}"


def _parse(text: str) -> tuple[list[str], list[_File]]:
    """The flags and the files of an example."""
    flags: list[str] = []
    files: list[_File] = []
    for line in text.splitlines():
        if line.startswith(_COMMAND) and not files:
            flags += shlex.split(line.removeprefix(_COMMAND))
        elif header := _FILE_HEADER.fullmatch(line):
            files.append(_File(header["path"], header["encoding"] or "utf-8"))
        elif files and re.match(r"[ !+-]( |$)|$", line):
            files[-1].lines.append((line[:1] or _KEPT, line[2:]))
        else:
            raise AssertionError(
                f"cannot read this line of the example: {line!r}. Start each file with `PATH:`, "
                "and each of its lines with two spaces, `! `, `- ` or `+ `."
            )
    return flags, files


@dataclass(frozen=True)
class Example:
    rule: str
    text: str  # empty for a rule that has no example, which fails its check

    def __str__(self) -> str:
        return self.rule

    def check(self, project: Sandbox) -> None:
        """Run the rule on the example's files. Fails unless it does what the example shows."""
        __tracebackhide__ = True
        assert self.text, f"{self.rule} has no example. Add a ```diff block to its docstring."
        flags, files = _parse(self.text)
        arguments = ["--select", self.rule, *_DEFAULT_FLAGS, *flags]
        project.write({file.path: file.content() for file in files if not file.is_generated})
        report = project.scan(*arguments)
        findings = [finding for finding in report["findings"] if finding["rule"] == self.rule]
        assert findings, f"{self.rule} finds nothing in its example. Skipped: {report['skipped']}"

        patch = project.apply(*arguments)
        faults = []
        for file in files:
            written = project.root / file.path
            result = written.read_bytes().decode(errors="replace") if written.exists() else ""
            if written.exists() and written.read_bytes() == file.content():
                result = file.content().decode(file.encoding)
            found = [*file.faults_of_findings(findings), *file.faults_of_result(result)]
            faults += [f"{file.path}: {fault}" for fault in found]
        assert not faults, "\n".join([*faults, "The patch is:", patch.decode(errors="replace")])


def examples_of(package: str) -> list[Example]:
    """The examples of all installed rules in this package or module, to parametrize a test with."""
    rules = [rule for rule in all_rules() if f"{rule.module}.".startswith(f"{package}.")]
    if not rules:
        raise LookupError(
            f"{package} has no installed rules. Name it in the entry-point group "
            "rocm_migrate.rules, and run `pip install -e .` again."
        )
    return [Example(rule.name, text) for rule in rules for text in rule.examples or [""]]
