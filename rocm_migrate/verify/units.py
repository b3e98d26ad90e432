"""Which files to compile, and with which flags, worked out from the ported tree alone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from rocm_migrate.engine.paths import folders_above, join, last_part, parent

_GPU_SUFFIXES = (".cu", ".hip")
_HOST_SUFFIXES = (".c", ".cc", ".cpp", ".cxx")
_BUILD_FILE = r"CMakeLists\.txt|(?:GNU)?[Mm]akefile|setup\.py|.*\.(?:mk|cmake)"
_INCLUDE = rb'(?m)^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\r\n]+)'
_TORCH_HEADERS = ("torch/", "ATen/", "c10/", "THC/")
# A project's file of such a name is not the one that angle brackets ask for.
_SYSTEM_HEADERS = (
    r"cu(?:da|blas|rand|fft)\w*\.h|(?:std\w+|math|string|time|limits|float|assert)\.h|\w+"
)


@dataclass(frozen=True)
class Unit:
    cuda: str | None  # the file for nvcc
    hip: str  # the file for hipcc: the same, or its twin
    is_host_code: bool
    is_extension: bool
    folders: tuple[str, ...]  # to search for includes
    standard: str
    build_text: str  # of the build files above it

    @property
    def defines(self) -> list[str]:
        """Those that the build files mention, as NAME or NAME=VALUE."""
        return list(_defines(self.build_text))


class Tree:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._contents: dict[str, bytes] = {}
        self._named: dict[str, list[str]] = defaultdict(list)
        self._in_folder: dict[str, list[str]] = defaultdict(list)
        for folder, _, names in os.walk(root):
            for name in sorted(names):
                path = Path(folder, name).relative_to(root).as_posix()
                self._named[name].append(path)
                self._in_folder[parent(path)].append(path)

    def has(self, path: str) -> bool:
        return path in self._named.get(last_part(path), ())

    def read(self, path: str) -> bytes:
        if path not in self._contents:
            file = self._root / path
            self._contents[path] = file.read_bytes() if file.is_file() else b""
        return self._contents[path]

    def units(self, targets: Collection[str], uses_cuda: Collection[str]) -> list[Unit]:
        """`uses_cuda` holds the C++ files that the analysis has a finding on."""
        sources = sorted(path for path in targets if path.endswith(_GPU_SUFFIXES + _HOST_SUFFIXES))
        reach = {path: self._reach(path) for path in sources}
        included = {file for files, _, _ in reach.values() for file in files[1:]}
        twins = {_twin_of(path) for path in sources}
        has_extensions = bool(sources) and any(
            b"cpp_extension" in self.read(path) for path in targets if path.endswith(".py")
        )
        units = []
        for path in sources:
            files, folders, headers = reach[path]
            is_gpu = path.endswith(_GPU_SUFFIXES)
            if path in included or path in twins or not (is_gpu or {*files} & {*uses_cuda}):
                continue
            hip = _twin_of(path) if self.has(_twin_of(path)) else path
            is_native = path.endswith(".hip")
            has_aliases = any("cuda_to_hip" in header for header in headers)
            on_torch = has_extensions or any(name.startswith(_TORCH_HEADERS) for name in headers)
            builds = self._build_text(path)
            units.append(
                Unit(
                    cuda=None if is_native else path,
                    hip=hip,
                    is_host_code=not is_gpu and not re.search(rb"__global__|<<<", self.read(path)),
                    is_extension=on_torch and hip == path and not has_aliases and not is_native,
                    folders=tuple(dict.fromkeys([*folders, *self._reach(hip)[1]])),
                    standard="c++20"
                    if re.search(r"(?:STANDARD\W+|std_|c\+\+)20", builds)
                    else "c++17",
                    build_text=builds,
                )
            )
        return units

    def _reach(self, start: str) -> tuple[list[str], list[str], set[str]]:
        """The files that a source includes, the folders to find them in, and all header names."""
        files, folders, headers = [start], [], set()
        for path in files:
            for mark, written in re.findall(_INCLUDE, self.read(path)):
                header = os.fsdecode(written).replace("\\", "/")
                headers.add(header)
                found = posixpath.normpath(join(parent(path), header))
                if mark == b"<" or not self.has(found) or found == path:
                    found = self._nearest(path, header, is_quoted=mark == b'"')
                    folders += [found.removesuffix(header).rstrip("/")] if found else []
                if found and found not in files:
                    files.append(found)
        return files, folders, headers

    def _nearest(self, includer: str, header: str, is_quoted: bool) -> str:
        if not is_quoted and re.fullmatch(_SYSTEM_HEADERS, header):
            return ""
        alike = self._named.get(last_part(header), ())
        return max(
            (path for path in alike if f"/{path}".endswith(f"/{header}") and path != includer),
            key=lambda path: (
                posixpath.commonprefix([path, includer]).count("/"),
                -len(path),
                path,
            ),
            default="",
        )

    def _build_text(self, path: str) -> str:
        files = (file for folder in folders_above(path) for file in self._in_folder.get(folder, ()))
        builds = (file for file in files if re.fullmatch(_BUILD_FILE, last_part(file)))
        return "\n".join(self.read(file).decode("latin-1") for file in builds)


def _twin_of(path: str) -> str:
    stem, suffix = posixpath.splitext(path)
    return {".cu": f"{stem}.hip", ".c": f"{stem}.hip.c"}.get(suffix, f"{path}.hip")


def _defines(builds: str) -> Iterator[str]:
    definition = r"[A-Za-z_]\w*(?:=[\w.+-]+)?"
    yield from re.findall(rf"(?<![\w-])-D({definition})(?![\w=])", builds)
    for listed in re.findall(r"(?i)compile_definitions\s*\(([^()]*)\)", builds):
        words = (word.strip('"') for word in listed.split())
        yield from (word for word in words if re.fullmatch(definition, word))
