"""Which of the project's files include which."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import itemgetter

from rocm_migrate.api import Project, Source, is_generated
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.languages.cpp.files import SOURCES, SUFFIXES
from rocm_migrate.languages.cpp.reachability import Reachability
from rocm_migrate.languages.cpp.tokens import includes_in
from rocm_migrate.system.caching import cached_property

_STANDARD_HEADERS = frozenset(
    f"{name}.h"
    for name in "assert complex ctype errno float limits locale malloc math memory signal stdarg "
    "stdbool stddef stdint stdio stdlib string time unistd windows".split()
)


class IncludeGraph:
    """Get it with `project.fact(IncludeGraph)`. Generated files are no part of it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._named: dict[str, list[str]] = defaultdict(list)
        self._written: dict[str, list[tuple[str, bool]]] = {}
        self._resolved: dict[tuple[str, str, bool], str | None] = {}
        self._included: dict[str, list[str]] = {}
        self.downward = Reachability(self.included)
        self.upward = Reachability(self.includers)
        for path in project.files:
            self._named[path.rpartition("/")[2]].append(path)

    def resolve(self, path: str, header: str, quoted: bool) -> str | None:
        """The project's C, C++ or CUDA file that an include in `path` names."""
        found = self.locate(path, header, quoted)
        return found if found and found.lower().endswith(SUFFIXES) else None

    def locate(self, path: str, header: str, quoted: bool) -> str | None:
        """The project's file of any kind that an include in `path` names.

        The build's include path is not known, so the nearest file with that ending is taken.
        """
        key = (path, header, quoted)
        if key not in self._resolved:
            self._resolved[key] = self._locate(*key)
        return self._resolved[key]

    def _locate(self, path: str, header: str, quoted: bool) -> str | None:
        header = _as_path(header)
        candidates = self._named.get(header.rpartition("/")[2])
        if not candidates:
            return None
        beside = _beside(path, header)
        if quoted and beside in candidates and beside != path:
            candidates = [beside]
        elif not quoted and is_system_header(header):
            return None
        else:
            ending = "/" + re.sub(r"^(?:\.\.?/)+", "", header)
            candidates = [c for c in candidates if f"/{c}".endswith(ending) and c != path]
        return min(
            (c for c in candidates if not is_generated(self._project.read(c) or b"")),
            key=lambda c: (-posixpath.commonprefix([c, path]).count("/"), c.count("/"), c),
            default=None,
        )

    def has_file(self, header: str) -> bool:
        """Whether an include path could lead from this name to a file of the project."""
        alike = self._named.get(header.rpartition("/")[2], ())
        return any(f"/{path}".endswith(f"/{header}") for path in alike)

    def written(self, path: str) -> list[tuple[str, bool]]:
        """Each header name in a file's includes, and whether it is quoted."""
        if path not in self._written:
            data = self._project.read(path) or b""
            found = [] if is_generated(data) else includes_in(Source.code_of(data))
            self._written[path] = [(include.header.text, include.quoted) for include in found]
        return self._written[path]

    def included(self, path: str) -> list[str]:
        if path not in self._included:
            found = (self.resolve(path, name, quoted) for name, quoted in self.written(path))
            self._included[path] = [header for header in found if header]
        return self._included[path]

    def includers(self, path: str) -> list[str]:
        return self._includers.get(path, [])

    def closure(self, path: str) -> list[str]:
        """The file, and all of the project's files that it includes, directly or not."""
        return reach([path], self.included)

    def users(self, path: str) -> list[str]:
        """The file, and all the files that include it, directly or not."""
        return reach([path], self.includers)

    def headers_reached(self, *paths: str) -> set[str]:
        """The header names in the includes of these files and of all that they include."""
        written = chain.from_iterable(map(self.written, reach(paths, self.included)))
        return set(map(itemgetter(0), written))

    def reaches_header(self, path: str, *starts: str) -> bool:
        """Whether an include in a file's closure names a header that starts with one of these."""

        def includes_one(file: str) -> bool:
            return any(name.startswith(starts) for name, _ in self.written(file))

        return self.downward.has_any(path, starts, includes_one)

    def search_path(self, path: str) -> list[str]:
        """The folders that a compiler needs, to find the project's files that this one includes."""
        folders: dict[str, None] = {}

        def located(file: str) -> Iterator[str]:
            for name, quoted in self.written(file):
                if found := self.locate(file, name, quoted):
                    header = _as_path(name)
                    if not quoted or found != _beside(file, header):
                        folders[_folder_for(found, header)] = None
                    yield found

        reach([path], located)
        return list(folders)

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


def _as_path(header: str) -> str:
    return os.fsdecode(header.encode("latin-1")).replace("\\", "/")


def _beside(path: str, header: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), header))


def _folder_for(found: str, header: str) -> str:
    """The folder from which this header name leads to this file."""
    parts = [part for part in header.split("/") if part not in (".", "..")]
    return "/".join(found.split("/")[: -len(parts)])


def is_system_header(header: str) -> bool:
    """A project's file of such a name is not the one that angle brackets ask for."""
    return header in _STANDARD_HEADERS or header.isidentifier() or headers.is_nvidias(header)


def reach(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> list[str]:
    order = list(dict.fromkeys(starts))
    seen = set(order)
    for path in order:
        for neighbour in neighbours(path):
            if neighbour not in seen:
                seen.add(neighbour)
                order.append(neighbour)
    return order
