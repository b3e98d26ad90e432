"""How each C, C++ or CUDA file is ported, which depends on what builds it."""

import posixpath
import re
from collections import defaultdict
from enum import Enum
from typing import NamedTuple

from rocm_migrate.api import Project, is_generated, paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.catalog.headers import TORCH_FOLDERS
from rocm_migrate.languages.cpp.files import SOURCES, is_translation_unit
from rocm_migrate.system.caching import cached_property

ALIAS_HEADER = "cuda_to_hip.h"
_SPARE_ALIAS_HEADER = "cuda_to_hip_aliases.h"  # for a project with its own file of that name
BUILD_FILES = ("CMakeLists.txt", "*.cmake", "Makefile", "Makefile.*", "GNUmakefile", "*.mk")
_BUILDS_CUDA = re.compile(rb"(?i)cuda|nvcc|\.cu\b")
_BUILDS_EXTENSION = re.compile(rb"CUDAExtension\b|(?s:cpp_extension\b.*\bload(?:_inline)?\s*\()")
_FINDS_SOURCES = re.compile(rb"glob|os\.walk|listdir|iterdir|scandir")
_FILE_NAME = re.compile(rb"[\w+-][\w.+-]*\.(?:cu|c|cc|cpp|cxx)\b")


class Layout(Enum):
    SINGLE_SOURCE = "single-source"
    TORCH_EXTENSION = "torch-extension"
    HIP = "hip"

    @property
    def condition(self) -> str:
        """The `#if` condition that is true in the HIP build, in host files too."""
        if self is Layout.TORCH_EXTENSION:
            return "defined(USE_ROCM)"
        if self is Layout.HIP:
            return "defined(__HIP_PLATFORM_AMD__)"
        return "defined(USE_HIP) || defined(__HIPCC__)"


class _Build(NamedTuple):
    layout: Layout
    folder: str
    text: bytes
    named: frozenset[bytes]


def _holds_aliases(header: bytes) -> bool:
    """A generated header of that name may only forward to the real one."""
    return is_generated(header) and b"#pragma once" in header


def hip_name(path: str) -> str:
    """Where the `hip` layout puts a file's translation."""
    stem, suffix = posixpath.splitext(path)
    if suffix.lower() == ".cu":
        return f"{stem}.hip"
    # A name that ended in .cpp would match a glob of the NVIDIA build.
    is_cpp = is_translation_unit(path) and suffix != ".c"
    return f"{path}.hip" if is_cpp else f"{stem}.hip{suffix}"


def cuda_name(path: str) -> str:
    """The file that `hip_name` gives this name to; else the name itself."""
    stem, suffix = posixpath.splitext(path)
    if suffix == ".hip":
        return stem if is_translation_unit(stem) else f"{stem}.cu"
    return stem.removesuffix(".hip") + suffix


class Layouts:
    """Get it with `project.fact(Layouts)`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._graph = project.fact(IncludeGraph)
        self._builds_by_source: dict[str, _Build | None] = {}
        self._alias_headers: dict[str, str] = {}

    def of(self, path: str) -> Layout:
        """`--layout single-source` leaves a PyTorch extension as it is: it has one source."""
        chosen = self._project.settings.layout
        if chosen == "hip":
            return Layout.HIP
        if build := self._build_of(path):
            return build.layout
        return Layout.HIP if chosen == "auto" else Layout.SINGLE_SOURCE

    def build_folder(self, path: str) -> str:
        """The folder of the nearest build of a file, or else the file's own."""
        build = self._build_of(path)
        return build.folder if build else posixpath.dirname(path)

    def is_built(self, path: str) -> bool:
        """Whether CMake, Make or PyTorch compiles the file."""
        return self._build_of(path) is not None

    def alias_header(self, path: str) -> str:
        """The alias header of a single-source file. The files of one build share one."""
        build = self._build_of(path)
        root = build.folder if build else self._project.base
        root = min([root, *self._single_source_folders_above(root)], key=len)
        if not paths.is_within(path, root):
            root = self._root_of_borrowed(path, posixpath.commonpath([root, path]))
        if root not in self._alias_headers:
            self._alias_headers[root] = self._place_alias_header(root)
        return self._alias_headers[root]

    def _single_source_folders_above(self, path: str) -> list[str]:
        return [b.folder for b in self._builds_above(path) if b.layout is Layout.SINGLE_SOURCE]

    def _root_of_borrowed(self, path: str, shared: str) -> str:
        """A file that a build takes from another's folder uses the alias header of that folder."""
        in_shared = paths.relative(paths.join(shared, ALIAS_HEADER), paths.parent(path))
        if (in_shared, True) in self._graph.written(path):  # it was ported like that before
            return shared
        return min(self._single_source_folders_above(path), key=len, default=shared)

    def _place_alias_header(self, root: str) -> str:
        project = self._project
        sources = paths.within(project.glob(*SOURCES), root)
        existing = paths.within(project.glob(ALIAS_HEADER, _SPARE_ALIAS_HEADER), root)
        for path in sorted(existing, key=len):
            if _holds_aliases(project.read(path) or b""):
                return path
        folder = posixpath.commonpath([posixpath.dirname(path) for path in sources] or [root])
        path = posixpath.join(folder, ALIAS_HEADER)
        if project.is_taken(path) and not _holds_aliases(project.read(path) or b""):
            return posixpath.join(folder, _SPARE_ALIAS_HEADER)
        return path

    def _build_of(self, path: str) -> _Build | None:
        """A header belongs to the build of the files that include it."""
        if path not in self._builds_by_source:
            units = [] if is_translation_unit(path) else self._units_using(path)
            units = units or [path]
            if units == [path]:
                links = self._project.links.get(path, ())
                found = [self._builder(name) for name in (path, *links)]
                if not any(found):  # a header-only library may have .cu files too
                    found = [self._builder(unit) for unit in self._units_using(path)]
            else:
                found = [self._build_of(unit) for unit in units]
            self._builds_by_source[path] = min(
                filter(None, found),
                key=lambda build: build.layout is not Layout.SINGLE_SOURCE,
                default=None,
            )
        return self._builds_by_source[path]

    def _units_using(self, header: str) -> list[str]:
        return self._graph.upward.where(header, "units", is_translation_unit)

    def _builder(self, path: str) -> _Build | None:
        folder, name = posixpath.split(path)
        encoded = name.encode("utf-8", "surrogateescape")
        folder_name = posixpath.basename(folder).encode("utf-8", "surrogateescape")
        above = self._builds_above(path)
        naming = [build for build in above if encoded in build.named]
        # Many extensions keep a CMake file for editors, while setup.py is the build that is used.
        if naming:
            return min(naming, key=lambda build: build.layout is not Layout.TORCH_EXTENSION)
        extensions = [b for b in above if b.layout is Layout.TORCH_EXTENSION] or self._extensions
        if extensions and self._graph.reaches_header(path, *TORCH_FOLDERS):
            return extensions[0]
        for build in above:
            if build.layout is Layout.SINGLE_SOURCE or _FINDS_SOURCES.search(build.text):
                return build
        return next((b for b in self._by_source.get(encoded, ()) if folder_name in b.text), None)

    def _builds_above(self, path: str) -> list[_Build]:
        """The builds in the folders above a path, nearest first."""
        by_folder = self._by_folder
        return [b for folder in paths.folders_above(path) for b in by_folder.get(folder, ())]

    @cached_property
    def _by_folder(self) -> dict[str, list[_Build]]:
        by_folder = defaultdict(list)
        for build in self._builds:
            by_folder[build.folder].append(build)
        return by_folder

    @cached_property
    def _by_source(self) -> dict[bytes, list[_Build]]:
        by_source = defaultdict(list)
        for build in self._builds:
            for name in build.named:
                by_source[name].append(build)
        return by_source

    @cached_property
    def _extensions(self) -> list[_Build]:
        return [build for build in self._builds if build.layout is Layout.TORCH_EXTENSION]

    @cached_property
    def _builds(self) -> list[_Build]:
        """The build files that compile CUDA, deepest first, and PyTorch's first in a folder."""
        builds = []
        kinds = (
            (Layout.TORCH_EXTENSION, ("*.py",), b"xtension", _BUILDS_EXTENSION),
            (Layout.SINGLE_SOURCE, BUILD_FILES, b"", _BUILDS_CUDA),
        )
        for layout, globs, hint, pattern in kinds:
            for path in self._project.glob(*globs):
                text = self._project.read(path, keep=False) or b""
                if hint in text and pattern.search(text):
                    named = frozenset(_FILE_NAME.findall(text))
                    builds.append(_Build(layout, posixpath.dirname(path), text, named))
        return sorted(builds, key=lambda build: -len(build.folder))
