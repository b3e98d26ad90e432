"""Whether a project builds for ROCm by itself, and what its build files say of that build."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rocm_migrate.api import Project, Span, UnreadableSource, is_generated, matches_globs, paths
from rocm_migrate.codemods.pytorch.own_hip_build import (
    COMPILES_HIP,
    HIPIFY,
    MENTIONS_HIP,
    VENDORED,
    builds_hip,
    cmake_commands,
    hip_command,
)
from rocm_migrate.codemods.pytorch.own_support import is_left_to_nvidia, provides_for_rocm
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.languages.build_file import Branch
from rocm_migrate.languages.cmake import CMAKE_FILES, Command
from rocm_migrate.languages.cpp.files import SOURCES, is_translation_unit
from rocm_migrate.languages.cpp.tokens import includes_in
from rocm_migrate.languages.make import Makefile, Statement
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.text import byte_chars

MAKE_SWITCH = "HIPCC_FLAGS = -DUSE_HIP -fPIC"
"""How the block starts that this tool adds to a Makefile."""
OTHER_BUILDS = ("meson.build", "*.bzl", "BUILD.bazel", "configure.ac", "Makefile.am", "SConstruct")
_IN_A_SCRIPT = r"(?m)^[^#\n]*?(\bhipcc [^\n]{0,400}\.(?:cu|cpp|hip)\b)"
_HIP_WORD = re.compile(r"(?i)(?<![a-z])(?:hip(?:cc)?|rocm|amd(?:gpu)?)(?![a-z0-9])")
_CUDA_WORD = re.compile(r"(?i)(?<![a-z])(?:cuda|nvcc|nvidia)(?:_(?:found|enabled?|compiler))?\b")
_NEGATED = re.compile(r"^NOT\b|\bifn(?:eq|def)\b")
_IS_OFF = re.compile(r", *(?:0|off|no|false|) *\)\s*$", re.IGNORECASE)
_HIP_SWITCH = re.compile(
    r"(?!\w*(?:NO_|NOT_|DISABLE|WITHOUT|NVIDIA|NVCC))\w*_(?:HIP|ROCM|HIPCC)(?:_ENABLED?)?_*"
    r"|(?:HIP|ROCM)_(?:ENABLED?|BUILD|BACKEND)"
)


class Evidence(NamedTuple):
    path: str
    span: Span
    translates: bool = False
    """Whether hipify runs when the project builds."""


class _Vendor(Enum):
    AMD = auto()
    NVIDIA = auto()


class OwnPort:
    """The ROCm support of the build whose top-level file is in `folder`."""

    def __init__(self, project: Project, folder: str, evidence: list[Evidence]) -> None:
        self._project = project
        self.folder = folder
        self.evidence = evidence

    @cached_property
    def translates(self) -> bool:
        return any(each.translates for each in self.evidence)

    def names_for_hip(self, path: str) -> bool:
        """Whether a part of the build that only HIP takes names this source."""
        return bool(self._named[_Vendor.AMD].fullmatch(f"/{path}"))

    def leaves_out(self, path: str) -> bool:
        """Whether the build files show that only NVIDIA's build compiles this source."""
        if self.names_for_hip(path):
            return False
        is_outside = not paths.is_within(path, self.folder)
        is_for_nvidia = self._named[_Vendor.NVIDIA].fullmatch(f"/{path}")
        return is_outside or bool(is_for_nvidia and not self._named[None].fullmatch(f"/{path}"))

    @cached_property
    def _named(self) -> dict[_Vendor | None, re.Pattern[str]]:
        patterns: dict[_Vendor | None, set[str]] = defaultdict(set)
        for path in self._project.glob(*BUILD_FILES):
            if paths.is_within(path, self.folder):
                for vendor, word in _sources_named(self._project, path):
                    patterns[vendor].add(_pattern(paths.parent(path), word))
        vendors = (*_Vendor, None)
        return {each: re.compile("|".join(sorted(patterns[each])) or "(?!)") for each in vendors}


def own_port(project: Project, path: str) -> OwnPort | None:
    """The port that a source or build file belongs to, if its project has one of its own."""
    return project.fact(_Ports).of(path)


def is_hip_switch(macro: str) -> bool:
    """Whether a project would define a macro of this name in its HIP build, and only there."""
    return bool(_HIP_SWITCH.fullmatch(macro))


class _Ports:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._answers: dict[str, OwnPort | None] = {}
        by_folder = defaultdict(list)
        for path in project.glob(*BUILD_FILES, *OTHER_BUILDS, "setup.py", "*.sh"):
            if evidence := _evidence_in(project, path):
                folder = self._top_of(path)
                if (
                    not VENDORED.search(path.removeprefix(folder))
                    and folder not in self._ported_by_us
                ):
                    by_folder[folder].append(evidence)
        for evidence in _hip_folders(project):
            folder = self._top_of(evidence.path)
            if folder not in by_folder and self._builds_folder(folder, evidence.path):
                by_folder[folder].append(evidence)
        self._ports = {top: OwnPort(project, top, found) for top, found in by_folder.items()}
        self._beside = {
            paths.join(paths.parent(top), sibling): port
            for top, port in self._ports.items()
            for sibling in _cuda_siblings(paths.last_part(top))
        }

    def of(self, path: str) -> OwnPort | None:
        if self._ports and path not in self._answers:
            self._answers[path] = self._find(path)
        return self._answers.get(path)

    def _find(self, path: str) -> OwnPort | None:
        is_built_apart = False
        for folder in sorted(paths.folders_above(path), key=len, reverse=True):
            if port := self._beside.get(folder):
                return port
            port = self._ports.get(folder)
            if port and (not is_built_apart or port.names_for_hip(path)):
                return port
            is_built_apart |= folder in self._separate_builds
        return None

    @cached_property
    def _separate_builds(self) -> set[str]:
        """The folders with a build of their own. A CMake project includes the folders below it."""
        found = set()
        for path in self._project.glob("Makefile", "GNUmakefile", "setup.py"):
            text = self._project.read(path, keep=False) or b""
            is_part = not path.endswith(".py") and re.search(rb"(?m)^-?include +\S*\.\./", text)
            # The project's own support leaves an optional extension to NVIDIA, and so do we.
            is_optional = path.endswith(".py") and is_left_to_nvidia(self._project, path)
            if re.search(rb"nvcc|CUDAExtension", text) and not (is_part or is_optional):
                found.add(paths.parent(path))
        return found

    def _builds_folder(self, top: str, source: str) -> bool:
        """Whether a build mentions the HIP folder that contains this source, or is inside it."""
        names = (paths.join(top, name) for name in ("CMakeLists.txt", "Makefile", "setup.py"))
        text = byte_chars(b"".join(self._project.read(name) or b"" for name in names))
        is_ours = top in self._ported_by_us or MAKE_SWITCH in text
        is_built = top == paths.parent(source) or _HIP_WORD.search(re.sub("#.*", "", text))
        return bool(is_built) and not is_ours and not VENDORED.search(source.removeprefix(top))

    def _top_of(self, path: str) -> str:
        """The nearest folder at or above a file in which a build starts."""
        is_cmake = matches_globs(path, CMAKE_FILES)
        for folder in sorted(paths.folders_above(path), key=len, reverse=True):
            lists = self._project.read(paths.join(folder, "CMakeLists.txt")) or b""
            names = () if is_cmake else ("Makefile", "makefile", "GNUmakefile", "setup.py")
            if re.search(rb"(?im)^[ \t]*project[ \t]*\(", lists) or any(
                self._project.has(paths.join(folder, name)) for name in names
            ):
                return folder
        return self._project.base

    @cached_property
    def _ported_by_us(self) -> set[str]:
        """The CMake projects that have their HIP build from this tool."""
        modules = self._project.glob("cuda_to_hip*.cmake")
        return {self._top_of(m) for m in modules if is_generated(self._project.read(m) or b"")}


def _cuda_siblings(name: str) -> set[str]:
    """The names that the CUDA version of a folder such as `solver-hip` may have."""
    word = re.compile(r"(?i)(?<![a-z])(?:hip|rocm)(?![a-z])")
    return {word.sub(cuda, name) for cuda in ("cuda", "CUDA", "Cuda")} - {name}


def _hip_folders(project: Project) -> Iterator[Evidence]:
    """A hand-written HIP source in each folder that has a CUDA folder of similar name beside it."""
    by_folder = defaultdict(list)
    for path in project.glob(*SOURCES, "*.hip"):
        by_folder[paths.parent(path)].append(path)
    for folder, files in by_folder.items():
        above, _, name = folder.rpartition("/")
        if any(paths.join(above, sibling) in by_folder for sibling in _cuda_siblings(name)):
            yield from islice(filter(None, (_hip_include(project, path) for path in files)), 1)


def _hip_include(project: Project, path: str) -> Evidence | None:
    data = project.read(path, keep=False) or b""
    found = (i.header for i in includes_in(data) if i.header.text.startswith("hip/hip_runtime"))
    header = None if is_generated(data) else next(found, None)
    return Evidence(path, (header.start, header.end)) if header else None


def _evidence_in(project: Project, path: str) -> Evidence | None:
    data = project.read(path, keep=False) or b""
    if not MENTIONS_HIP.search(data) or is_generated(data):
        return None
    if path.endswith(".py"):
        found = re.search(rb"version\.hip\b|IS_HIP_EXTENSION", data)
        is_own = found and b"xtension" in data and provides_for_rocm(data)
        return Evidence(path, found.span(), translates=True) if found and is_own else None
    if matches_globs(path, CMAKE_FILES):
        return _in_cmake(project, path)
    code = re.sub(r"#.*", lambda comment: " " * len(comment[0]), byte_chars(data))
    if MAKE_SWITCH in code:
        return None
    hipify = re.search(HIPIFY, code)
    if path.endswith(".sh"):
        compiles = re.search(_IN_A_SCRIPT, code)
        span = hipify.span() if hipify else compiles.span(1) if compiles else None
    else:
        span = command.span() if (command := re.search(COMPILES_HIP, code)) else None
    return Evidence(path, span, bool(hipify)) if span else None


def _in_cmake(project: Project, path: str) -> Evidence | None:
    first, commands = hip_command(project, path), cmake_commands(project, path)
    translates = any(re.search(HIPIFY, command.text) for command in commands)
    return Evidence(path, first.span, translates) if first else None


def _sources_named(project: Project, path: str) -> Iterator[tuple[_Vendor | None, str]]:
    """Each source or glob in a build file, with the one vendor whose build reads it there."""
    if not matches_globs(path, CMAKE_FILES):
        makefile = project.source(path, Makefile)
        with suppress(UnreadableSource):
            for statement in makefile.statements if makefile else ():
                words = f"{statement.body.text} {statement.prerequisites}".split()
                yield from ((_vendor(statement), w) for w in words if is_translation_unit(w))
        return
    commands = cmake_commands(project, path)
    is_for_hip = any(builds_hip(command) and not command.branch for command in commands)
    lists: dict[str, dict[str, None]] = defaultdict(dict)
    for command in commands:
        vendor, values = _vendor(command), command.values
        words = list(_expanded(values, lists))
        name = (
            values[command.name != "set" :][:1] if command.name in ("set", "list", "file") else []
        )
        if name and vendor is not _Vendor.NVIDIA and "REMOVE" not in command.first:
            lists[name[0]].update(dict.fromkeys(words))
        is_for_hip_only = builds_hip(command) or (is_for_hip and not command.branch)
        yield from ((vendor or (_Vendor.AMD if is_for_hip_only else None), word) for word in words)


def _expanded(values: Iterable[str], lists: dict[str, dict[str, None]]) -> Iterator[str]:
    for value in values:
        if is_translation_unit(value):
            yield value
        elif value.startswith("${"):
            yield from lists.get(value[2:-1], ())


def _pattern(folder: str, word: str) -> str:
    """After a variable, only the rest of the path is known."""
    known = re.split(r"[})]/?", word)[-1]
    path = posixpath.normpath(paths.join(folder, word) if known == word else known)
    pattern = re.escape(path.removeprefix("../")).replace(r"\*", "[^/]*").replace("%", "[^/]*")
    return f"/{pattern}" if known == word else f".*/{pattern}"


def _vendor(statement: Command | Statement) -> _Vendor | None:
    return statement.branch.fact(_vendors)[0] if statement.branch else None


def _vendors(branch: Branch) -> tuple[_Vendor | None, _Vendor | None]:
    """The one vendor whose build takes this branch, and the same for the branches after it."""
    before = None
    if branch.previous:
        before = branch.previous.fact(_vendors)[1]
    elif branch.outer:
        before = branch.outer.fact(_vendors)[0]
    names_hip, names_cuda = _HIP_WORD.search(branch.test), _CUDA_WORD.search(branch.test)
    is_negated = bool(_NEGATED.search(branch.test)) != bool(_IS_OFF.search(branch.test))
    if names_hip and not names_cuda:
        return (_Vendor.NVIDIA, _Vendor.AMD) if is_negated else (_Vendor.AMD, _Vendor.NVIDIA)
    if names_cuda and not names_hip and not is_negated:
        return before or _Vendor.NVIDIA, before
    return before, before
