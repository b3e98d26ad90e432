"""Sorts the arguments of `scan` into projects."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.engine.discovery import is_ignored
from rocm_migrate.forges.clone import GitUrl
from rocm_migrate.system import git

_PROJECT_FILES = ("rocm-migrate.toml", "pyproject.toml", "setup.py", "setup.cfg", "CMakeLists.txt")


class Subject(NamedTuple):
    """One project to report on: some paths, or a repository to fetch."""

    name: str
    paths: Sequence[str] = ()
    url: GitUrl | None = None


def subjects_of(arguments: Sequence[str]) -> list[Subject]:
    subjects = []
    in_repository: dict[Path, list[str]] = defaultdict(list)
    loose = []
    for argument in dict.fromkeys(arguments or ["."]):
        if os.path.exists(argument):
            folder = _folder(argument)
            root = git.repository_root(folder)
            if root and not (os.path.isdir(argument) and is_ignored(root, folder)):
                in_repository[root].append(argument)
            else:
                loose.append(argument)
        elif url := GitUrl.parse(argument):
            subjects.append(Subject(url.name, url=url))
        else:
            subjects.append(Subject(argument, [argument]))  # discovery says that it is missing
    for folder, paths in (*in_repository.items(), *_loose_projects(loose)):
        subjects.append(Subject(_name(folder, paths), paths))
    uses = Counter(subject.name for subject in subjects)
    return [s._replace(name=_long_name(s)) if uses[s.name] > 1 else s for s in subjects]


def _folder(path: str) -> Path:
    return (Path(path) if os.path.isdir(path) else Path(path).parent).resolve()


def _common_folder(paths: Sequence[str]) -> Path | None:
    try:
        return Path(os.path.commonpath([_folder(path) for path in paths]))
    except ValueError:  # no paths, or several drives
        return None


def _loose_projects(paths: Sequence[str]) -> Iterator[tuple[Path, list[str]]]:
    """Outside a repository each folder is a project, unless the folder above them is one."""
    common = _common_folder(paths)
    if common and any((common / name).is_file() for name in _PROJECT_FILES):
        yield common, list(paths)
        return
    folders = {_folder(path) for path in paths if os.path.isdir(path)}
    own = {folder for folder in folders if not (folder / "__init__.py").is_file()}
    members: dict[Path | None, list[str]] = defaultdict(list)
    for path in paths:
        outermost_first = reversed((_folder(path), *_folder(path).parents))
        members[next((each for each in outermost_first if each in own), None)].append(path)
    for folder, held in members.items():
        yield folder or _common_folder(held) or Path.cwd(), held


def _name(folder: Path, paths: Sequence[str]) -> str:
    """The project's folder, and below it the one that was asked for."""
    asked = _folder(paths[0]) if len(paths) == 1 and os.path.isdir(paths[0]) else folder
    return asked.relative_to(folder.parent).as_posix() if folder.name else str(asked)


def _long_name(subject: Subject) -> str:
    return subject.url.shown if subject.url else subject.paths[0]
