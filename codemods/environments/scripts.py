"""A file that contains commands: a script, a Makefile, a workflow or a notebook."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator

from rocm_migrate.api import (
    Finding,
    Source,
    Span,
    TextFile,
    matches_globs,
)
from rocm_migrate.codemods.environments.files import YAML
from rocm_migrate.codemods.environments.names import handles_rocm
from rocm_migrate.codemods.pytorch.own_support import as_far_as_supported
from rocm_migrate.languages.shell import Command, commands
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import Utf8Offsets

_NEARBY = 500
_NESTED = re.compile(r"\$\((.{0,4000})\)|`(.*)`|^[\"'](.*)[\"']$")
_TAKES_A_COMMAND = re.compile(r"(?:sh -l?c|(?:run|script|[cC]ommand)\W?:|^\s*-|\bsh)\s+$")
_COMMENT_OR_ECHO = re.compile(r"(?im)(?:(?<!\S)(?:#|//)|^[ \t]*(?:@?echo|printf|rem)\b)(.*)")


class Script:
    """Spans index `text`."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.is_notebook = not isinstance(source, TextFile)
        self.is_yaml = matches_globs(source.path, YAML)
        self._first_searches: dict[str, int] = {}
        self.place: Callable[[Span], Span]
        if isinstance(source, TextFile):
            self.text, self.place = source.string, source.place
        else:
            self.text = source.text((0, len(source.code)))
            offsets = Utf8Offsets(self.text)
            self.place = lambda span: (offsets.of(span[0]), offsets.of(span[1]))

    @cached_property
    def commands(self) -> list[Command]:
        found = list(commands(self.text))
        # A command may also be in quotes: after `bash -c`, as a YAML string, or in `$(...)`.
        for word in [word for command in found for word in command if " " in word.text]:
            nested = _NESTED.search(self.text[slice(*word.span)])
            is_run = nested and (nested.lastindex != 3 or self._takes_a_command(word.start))
            if nested and is_run:
                start, end = nested.span(nested.lastindex or 0)
                found += commands(self.text, (word.start + start, word.start + end))
        return found

    @cached_property
    def variables(self) -> dict[str, str]:
        """The variables that the script sets once, to a plain value."""
        settings = re.findall(r"(?m)^[ \t]*(?:export +)?(\w+)=(.*)", self.text)
        times = Counter(name for name, _ in settings)
        values = {name: value.strip("\"' ") for name, value in settings if times[name] == 1}
        return {name: text for name, text in values.items() if re.fullmatch(r"[\w.:/+-]+", text)}

    def before(self, at: int) -> str:
        """The line up to this position, or only the end of that if it is very long."""
        return self.text[max(at - _NEARBY, 0) : at].rpartition("\n")[2]

    def after(self, at: int) -> str:
        return self.text[at : at + _NEARBY].partition("\n")[0]

    def _takes_a_command(self, at: int) -> bool:
        return bool(_TAKES_A_COMMAND.search(self.before(at)))

    @cached_property
    def _unexecuted(self) -> list[Span]:
        return [found.span(1) for found in _COMMENT_OR_ECHO.finditer(self.text)]

    def matches(self, pattern: str) -> Iterator[re.Match[str]]:
        """The matches outside comments and printed text."""
        for found in re.finditer(pattern, self.text):
            at = bisect_right(self._unexecuted, found.start(), key=lambda span: span[0])
            if not at or self._unexecuted[at - 1][1] <= found.start():
                yield found

    @cached_property
    def stops_on_error(self) -> bool:
        return self.is_yaml or bool(re.search(r"(?m)^[ \t]*set +-\w*e|^#!.* -\w*e", self.text))

    def looks_for(self, program: str, before: int) -> bool:
        """Whether the script has tested that a program is installed, before this position."""
        if program not in self._first_searches:
            found = re.search(rf"(?:command -v|which|type|hash|where) +{program}", self.text)
            self._first_searches[program] = found.end() if found else len(self.text)
        return self._first_searches[program] <= before

    @cached_property
    def _handles_rocm(self) -> bool:
        if self.is_notebook:  # its Python may say "rocm" for other reasons
            return handles_rocm("\n".join(re.findall(r"(?m)^[ \t]*[!%].*", self.text)))
        return handles_rocm(re.sub(r"(?m)(?:^|\s)#.*", "", self.text))

    def manual(self, span: Span, message: str, *, blocking: bool = False) -> Finding:
        """A script that sets up NVIDIA's machines or containers may stay as it is."""
        if self._handles_rocm:
            return self.works(span, "This is for NVIDIA, and the file has a part for ROCm too.")
        finding = self._source.manual(self.place(span), message, blocking=blocking)
        return as_far_as_supported(finding, self._source.project)

    def works(self, span: Span, message: str) -> Finding:
        return self._source.works(self.place(span), message)


def script_of(source: Source) -> Script:
    return source.fact(Script)
