"""Copies of the project, in which anything may be written."""

import os
import shutil
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path

from rocm_migrate.engine.paths import join
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.engine.project import Project
from rocm_migrate.engine.source import MEGABYTE
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.languages.cpp.files import is_translation_unit

_HISTORY = (".git", ".hg", ".svn")
_LARGEST_SOURCE = 16 * MEGABYTE
_LARGEST_IGNORED = 64 * MEGABYTE
_NEVER_INCLUDED = (".o", ".a", ".so", ".pt", ".pth", ".png", ".jpg", ".jpeg", ".npy", ".pyc")


def copy_project(
    project: Project, target: Path, changes: Sequence[FileChange], *, whole: bool
) -> Path:
    """Without `whole`, copies only what a compiler may read. Environments are always left out."""
    left_out = {entry.path.rstrip("/") for entry in project.skipped if entry.routine}
    folders = [""]
    for folder in folders:
        (target / folder).mkdir()
        try:
            entries = list(os.scandir(project.root / folder))
        except OSError:
            continue  # the analysis has warned of it
        for entry in entries:
            path = join(folder, entry.name)
            if entry.is_symlink():
                _copy_link(project.root, target, path)
            elif entry.name in _HISTORY or path in left_out or Path(entry) == target.parent:
                continue
            elif entry.is_dir():
                folders += [] if os.path.exists(f"{entry.path}/pyvenv.cfg") else [path]
            elif entry.is_file() and _is_wanted(entry, project.has(path), whole):
                shutil.copyfile(entry, target / path)
                (target / path).chmod(stat.S_IMODE(entry.stat().st_mode) | 0o600)
    for change in changes:
        (target / change.path).parent.mkdir(parents=True, exist_ok=True)
        (target / change.path).write_bytes(change.after)
    for link, source in {} if whole else linked_sources(project).items():
        if (target / link).is_symlink() and (target / source).is_file():
            (target / link).unlink()
            shutil.copyfile(target / source, target / link)
    return target


def linked_sources(project: Project) -> dict[str, str]:
    """For each symbolic link that a build compiles, the source that it leads to.

    A link finds its includes in its own folder, and may belong to another kind of build than its
    source. So it is checked as a file of its own.
    """
    return {
        link: source
        for source, links in project.links.items()
        for link in filter(is_translation_unit, links)
        if project.fact(Layouts).of(link) is not Layout.HIP and project.fact(Layouts).is_built(link)
    }


def copy_tree(root: Path, target: Path) -> None:
    """Copies a folder as it is, except that its links lead into the copy."""
    shutil.copytree(root, target, symlinks=True, ignore=shutil.ignore_patterns(*_HISTORY))
    for link in [file for file in target.rglob("*") if file.is_symlink()]:
        link.unlink()
        _copy_link(root, target, link.relative_to(target).as_posix())


def as_project(project: Project, copy: Path, targets: Iterable[str]) -> Project:
    """Reads a copy as a project. It includes files that git ignores, as a compiler would."""
    files = (Path(folder, name) for folder, _, names in os.walk(copy) for name in names)
    paths = sorted(file.relative_to(copy).as_posix() for file in files)
    targets = sorted({*targets, *linked_sources(project)})
    return Project(copy, project.base, project.settings, tuple(paths), tuple(targets))


def _is_wanted(entry: os.DirEntry[str], is_known: bool, whole: bool) -> bool:
    size = entry.stat().st_size
    if not os.access(entry, os.R_OK):
        return False
    if whole:
        return is_known or size <= _LARGEST_IGNORED
    return size <= _LARGEST_SOURCE and not entry.name.endswith(_NEVER_INCLUDED)


def _copy_link(root: Path, target: Path, path: str) -> None:
    """A link into the project leads into the copy, so that nothing is written through it."""
    destination = Path(os.path.realpath(root / path))
    if destination.is_relative_to(root):
        destination = target / destination.relative_to(root)
    (target / path).symlink_to(destination)
