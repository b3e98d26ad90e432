"""Splits a repository into programs and packages, and finds the files that each one needs."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from rocm_migrate.engine.extent import PACKAGING
from rocm_migrate.engine.paths import (
    folders_above,
    is_within,
    join,
    last_part,
    matches_globs,
    parent,
)
from rocm_migrate.engine.project import Project
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.languages.cpp.files import SOURCES, TRANSLATION_UNITS
from rocm_migrate.languages.python.modules import files_by_module, modules_imported_by
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import decode

_TOP_FILES = (*PACKAGING, "Makefile", "GNUmakefile", "requirements.txt", "*.vcxproj")
_NESTABLE = ("CMakeLists.txt", "meson.build")  # these start a build only if they call project()
_BUILD_FILES = (*_TOP_FILES, *_NESTABLE, "Makefile.*", "*.mk", "*.cmake")
_PROJECT_CALL = re.compile(rb"^[ \t]*project[ \t]*\(", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"#.*")
_FLAG_OR_VARIABLE = re.compile(r"(?<![\w-])-[ILr]|\$[({]\w+[)}]/?")
_PATH = re.compile(r"[\w.*+/-]+")
_DEFINED_LIBRARY = re.compile(
    r"(?:[:?]?=[ \t]*|^\S*?)lib([\w-]+)\.(?:a|so)\b|(?i:add_library)\s*\(\s*([\w-]+)", re.MULTILINE
)
_LINKED_LIBRARY = re.compile(r"-l([\w-]+)|(?:.*/)?lib([\w-]+)\.(?:a|so)")


class PartFiles:
    """A part is a folder with its own build or packaging, without the parts below it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        starts = [p for p in project.glob(*_NESTABLE) if _PROJECT_CALL.search(self._read(p))]
        self.folders = {project.base, *map(parent, [*project.glob(*_TOP_FILES), *starts])}
        self._words = cache(self._words_in)
        self._searched = cache(self._folders_named_by)
        self._imports = cache(lambda path: set(self._imported_by(path)))

    def part_of(self, path: str) -> str:
        above = folders_above(path)
        return next((folder for folder in above if folder in self.folders), self._project.base)

    def used_by(self, part: str) -> set[str]:
        """Its own files, and all that they include, import, compile or link from elsewhere."""
        used = set(self._own_files[part])
        waiting = list(used)
        while waiting:
            new = self._needs_of(waiting.pop(), part) - used
            used |= new
            waiting += new
        return used

    @cached_property
    def _own_files(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self._project.files:
            files[self.part_of(path)].append(path)
        return files

    @cached_property
    def _files_below(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for path in self._project.files:
            for folder in folders_above(path):
                files[folder].append(path)
        return dict(files)

    @cached_property
    def _makers(self) -> dict[str, set[str]]:
        """The parts whose build files define each library."""
        makers = defaultdict(set)
        for path in self._project.glob(*_BUILD_FILES):
            for file_name, target in _DEFINED_LIBRARY.findall(decode(self._read(path))):
                makers[file_name or target].add(self.part_of(path))
        return dict(makers)

    def _read(self, path: str) -> bytes:
        return self._project.read(path, keep=False) or b""

    def _words_in(self, build_file: str) -> set[str]:
        text = _COMMENT.sub("", decode(self._read(build_file)))
        return set(_PATH.findall(_FLAG_OR_VARIABLE.sub(" ", text)))

    def _target(self, word: str, build_file: str) -> str | None:
        """The file or folder that a word names. A variable before it may be any folder above."""
        for folder in folders_above(build_file) if "/" in word else [parent(build_file)]:
            target = posixpath.normpath(join(folder, word))
            if self._project.has(target) or target in self._files_below:
                return target
        return None

    def _folders_named_by(self, part: str) -> list[str]:
        """Those outside the part, where its compiler may look for headers."""
        builds = (path for path in self._own_files[part] if matches_globs(path, _BUILD_FILES))
        named = {self._target(word, file) for file in builds for word in self._words(file)}
        return sorted(f for f in named if f and f in self._files_below and not is_within(f, part))

    def _needs_of(self, path: str, part: str) -> set[str]:
        if matches_globs(path, _BUILD_FILES):
            return set(self._built_by(path))
        if matches_globs(path, SOURCES):
            return set(self._included_by(path, part))
        return self._imports(path) if path.endswith((".py", ".ipynb")) else set()

    def _built_by(self, build_file: str) -> Iterator[str]:
        own = self.part_of(build_file)
        for word in self._words(build_file):
            for maker in self._maker_of(word, build_file):
                yield from self._own_files[maker]
            if "*" in last_part(word):
                folder = self._target(parent(word) or ".", build_file)
                below = self._files_below.get(folder, ()) if folder else ()
                alike = (file for file in below if matches_globs(file, [last_part(word)]))
                yield from (file for file in alike if parent(file) == folder)
            elif target := self._target(word, build_file):
                if self._project.has(target):
                    yield target
                elif target in self.folders and is_within(target, own):
                    yield from self._own_files[target]

    def _maker_of(self, word: str, build_file: str) -> set[str]:
        """The one other part that makes the library which this word links, if there is one."""
        linked = _LINKED_LIBRARY.fullmatch(word)
        target = word if matches_globs(build_file, _NESTABLE) else ""
        makers = self._makers.get(linked[1] or linked[2] if linked else target, set())
        return makers - {self.part_of(build_file)} if len(makers) == 1 else set()

    def _included_by(self, path: str, part: str) -> Iterator[str]:
        graph = self._project.fact(IncludeGraph)
        for name, quoted in graph.written(path):
            folders = [parent(path), *self._searched(part)]
            targets = (posixpath.normpath(join(folder, name)) for folder in folders)
            header = next(filter(self._project.has, targets), None)
            if header := header or graph.resolve(path, name, quoted):
                stem = posixpath.splitext(header)[0]
                definitions = (stem + suffix for suffix in TRANSLATION_UNITS)
                yield from (header, *filter(self._project.has, definitions))

    def _imported_by(self, path: str) -> Iterator[str]:
        own = self.part_of(path)
        names = {name.partition(".")[0] for name in modules_imported_by(self._project, path)}
        for name in names:
            found = self._top_level_modules.get(name, {})
            # A script of another part cannot be imported, unless that part installs it.
            owners = [f for f in folders_above(path) if f in found][:1] or self._installed(found)
            for owner in owners:
                yield from found[owner]
                if owner != own and self._installed([owner]):  # its build has to succeed too
                    built = (*PACKAGING, *SOURCES)
                    yield from (f for f in self._own_files[owner] if matches_globs(f, built))

    def _installed(self, parts: Iterable[str]) -> list[str]:
        return [p for p in parts if any(self._project.has(join(p, name)) for name in PACKAGING)]

    @cached_property
    def _top_level_modules(self) -> dict[str, dict[str, list[str]]]:
        """The files of each module or package that is in no other package, by name and part."""
        modules: dict[str, dict[str, list[str]]] = defaultdict(dict)
        for name, paths in self._project.fact(files_by_module).items():
            for path in paths:
                target = path.removesuffix("/__init__.py")
                if not self._project.has(join(parent(target), "__init__.py")):
                    files = self._files_below.get(target, [path])
                    modules[name].setdefault(self.part_of(path), []).extend(files)
        return dict(modules)
