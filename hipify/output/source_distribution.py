"""setuptools leaves headers out of a source distribution, unless MANIFEST.in lists them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from rocm_migrate.api import Concern, Need, Planner, Project, Source, paths
from rocm_migrate.hipify.analysis.layouts import Layout
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.system.text import decode

_LINE = "global-include cuda_to_hip*\n"


@dataclass(frozen=True)
class InManifest(Need):
    path: str

    @classmethod
    def meet(cls, needs: Sequence[InManifest], plan: Planner) -> None:
        for need in needs:
            if manifest := plan.project.source(need.path, Source):
                gap = "" if manifest.code[-1:] in b"\n" else "\n"
                plan.edit(need.path, [manifest.insert(len(manifest.code), gap + _LINE)])
            else:
                plan.create(need.path, _LINE.encode(), Concern.KERNELS)


def package_folder(project: Project, path: str) -> str | None:
    """The folder of the nearest setup.py above a file."""
    return next(
        (f for f in paths.folders_above(path) if project.has(paths.join(f, "setup.py"))), None
    )


def manifest_entry(source: CudaSource, header: str) -> Iterator[InManifest]:
    """What it takes for the package that ships `source` to ship this generated header too."""
    project = source.project
    folder = package_folder(project, header)
    if folder is None or not paths.is_within(folder, project.base):
        return
    path = paths.join(folder, "MANIFEST.in")
    if project.has(path) and path not in project.excluded and project.source(path, Source):
        lines = decode(project.read(path) or b"").splitlines()
        if not any(_includes(line.split(), paths.relative(header, folder)) for line in lines):
            yield InManifest(path)
    # With headers of its own and no manifest, a package ships them in another way, or not at all.
    elif source.layout is Layout.TORCH_EXTENSION and len(source.closure) == 1:
        yield from [] if project.is_taken(path) else [InManifest(path)]


def _includes(words: list[str], header: str) -> bool:
    """Whether one line of MANIFEST.in takes in a file."""
    folder, name = paths.parent(header), paths.last_part(header)
    match words:
        case ["include", *globs]:
            return any(paths.parent(g) == folder and fnmatchcase(header, g) for g in globs)
        case ["global-include", *globs]:
            return any(fnmatchcase(name, glob) for glob in globs)
        case ["recursive-include", top, *globs]:
            return _includes(["graft", top], header) and any(fnmatchcase(name, g) for g in globs)
        case ["graft", top]:
            return top == "." or paths.is_within(header, top.rstrip("/"))
    return False
