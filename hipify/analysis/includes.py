"""Which of the project's files include which."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cached_property

from rocm_migrate.api import Project, Source, is_generated
from rocm_migrate.hipify.catalog import headers

TRANSLATION_UNITS = (".cu", ".c", ".cc", ".cpp", ".cxx", ".c++")
_HEADERS = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc", ".inc")
SOURCES = tuple(f"*{suffix}" for suffix in TRANSLATION_UNITS + _HEADERS)

_INCLUDE = re.compile(rb'#[ \t]*include[ \t]*([<"])([^>"\r\n]+)')
_STANDARD_HEADERS = frozenset(
    f"{name}.h"
    for name in "assert complex ctype errno float limits locale malloc math memory signal stdarg "
    "stddef stdint stdio stdlib string time unistd windows".split()
)


def is_translation_unit(path: str) -> bool:
    return path.lower().endswith(TRANSLATION_UNITS)


class IncludeGraph:
    """Get it with `project.fact(IncludeGraph)`. Generated files are no part of it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._named: dict[str, list[str]] = defaultdict(list)
        self._written: dict[str, list[tuple[str, bool]]] = {}
        self._resolved: dict[tuple[str, str, bool], str | None] = {}
        self._included: dict[str, list[str]] = {}
        for path in project.glob(*SOURCES):
            self._named[posixpath.basename(path)].append(path)

    def resolve(self, path: str, header: str, quoted: bool) -> str | None:
        """The project's file that an include in `path` names.

        The build's include path is not known, so the nearest file with that ending is taken.
        """
        key = (path, header, quoted)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def _resolve(self, path: str, header: str, quoted: bool) -> str | None:
        header = os.fsdecode(header.encode("latin-1")).replace("\\", "/")
        candidates = self._named.get(header.rpartition("/")[2])
        if not candidates:
            return None
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), header))
        if quoted and beside in candidates and beside != path:
            candidates = [beside]
        elif not quoted and (header in _STANDARD_HEADERS or headers.is_nvidias(header)):
            return None
        else:
            ending = "/" + re.sub(r"^(?:\.\.?/)+", "", header)
            candidates = [c for c in candidates if f"/{c}".endswith(ending) and c != path]
        return min(
            (c for c in candidates if not is_generated(self._project.read(c) or b"")),
            key=lambda c: (-posixpath.commonprefix([c, path]).count("/"), c.count("/"), c),
            default=None,
        )

    def written(self, path: str) -> list[tuple[str, bool]]:
        """Each header name in a file's includes, and whether it is quoted."""
        if path not in self._written:
            data = self._project.read(path) or b""
            found = [] if is_generated(data) else _INCLUDE.findall(Source.code_of(data))
            self._written[path] = [(name.decode("latin-1"), mark == b'"') for mark, name in found]
        return self._written[path]

    def included(self, path: str) -> list[str]:
        if path not in self._included:
            found = (self.resolve(path, name, quoted) for name, quoted in self.written(path))
            self._included[path] = [header for header in found if header]
        return self._included[path]

    def closure(self, path: str) -> list[str]:
        """The file, and all of the project's files that it includes, directly or not."""
        return _reach(path, self.included)

    def users(self, path: str) -> list[str]:
        """The file, and all the files that include it, directly or not."""
        return _reach(path, lambda header: self._includers.get(header, ()))

    def headers_reached(self, path: str) -> set[str]:
        """The header names in the includes of a file's closure."""
        return {name for file in self.closure(path) for name, _ in self.written(file)}

    @cached_property
    def all_headers(self) -> frozenset[str]:
        """The header names in the includes of the whole project."""
        files = self._project.glob(*SOURCES)
        return frozenset(name for path in files for name, _ in self.written(path))

    @cached_property
    def _includers(self) -> dict[str, list[str]]:
        includers = defaultdict(list)
        for path in self._project.glob(*SOURCES):
            for header in self.included(path):
                includers[header].append(path)
        return includers


def _reach(start: str, neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    order, seen = [start], {start}
    for path in order:
        for neighbour in neighbours(path):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
    return order
