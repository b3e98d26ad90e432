"""From the paths on the command line to a project: which files count, and which do not."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rocm_migrate.engine.extent import project_folder
from rocm_migrate.engine.findings import Skipped
from rocm_migrate.engine.paths import folders_above, is_within, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import MigrateError
from rocm_migrate.settings import Settings, load_settings
from rocm_migrate.system import git
from rocm_migrate.system.text import decode, without_bom

_ENVIRONMENT = "a Python or Node environment"
_BUILD_OUTPUT = "build output"
_LINK = "a symbolic link, which is never followed"
_REPOSITORY = "a submodule or nested repository; run rocm-migrate inside it"
_NOT_FETCHED = "a submodule whose files are missing; clone with `--recurse-submodules`"
_SPARSE = "outside the sparse checkout; run `git sparse-checkout disable` to get it"
_NEVER_SOURCE = {".git", ".hg", ".svn", "__pycache__", ".ipynb_checkpoints"}
# Many projects track these although `*.txt`, `*.cmake` or `Makefile` is in their .gitignore.
_OFTEN_ADDED_BY_FORCE = ("CMakeLists.txt", ".cmake", "Makefile", "requirements.txt")
_FOLDER_NAMES = {
    **dict.fromkeys(["site-packages", "dist-packages", "node_modules"], _ENVIRONMENT),
    **dict.fromkeys([".venv", ".tox", ".nox", ".eggs", ".pixi", "__pypackages__"], _ENVIRONMENT),
    **dict.fromkeys(["CMakeFiles", ".mypy_cache", ".pytest_cache", ".ruff_cache"], _BUILD_OUTPUT),
}
_FOLDER_MARKERS = {
    ".git": _REPOSITORY,
    "pyvenv.cfg": _ENVIRONMENT,
    "conda-meta": _ENVIRONMENT,
    "CMakeCache.txt": _BUILD_OUTPUT,
}
_SETUPTOOLS_OUTPUT = re.compile(r"(^|/)build/(lib|(lib|temp|bdist)\.[^/]+)$|\.(egg|dist)-info$")


def discover(paths: Sequence[str | Path], flags: Mapping[str, Any] | None = None) -> Project:
    """The project that contains `paths`, with its settings file under the given flags."""
    places = [_existing(path) for path in paths or ["."]]
    try:
        common = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in places]))
    except ValueError as error:
        raise MigrateError(
            "the paths are on different drives. Run rocm-migrate once for each project."
        ) from error
    repository = git.repository_root(common)
    if repository and not is_ignored(repository, common):
        root = repository
        folder = project_folder(common, root) if any(map(Path.is_dir, places)) else root
    else:
        repository = None
        root = folder = common
    settings = load_settings(common, root, flags or {})
    base = _relative(folder, root)
    wanted = {_relative(place, root) for place in places}

    def is_wanted(path: str) -> bool:
        return base in wanted or path in wanted or not wanted.isdisjoint(folders_above(path))

    listing = _Listing(root, base, wanted)
    files = listing.files(ask_git=repository is not None)
    is_excluded = _exclusion(settings, root, base)
    excluded = frozenset(filter(is_excluded, files))
    targets = [path for path in files if is_wanted(path) and path not in excluded]
    skipped = [
        entry
        for entry in sorted(set(listing.skipped))
        if is_wanted(entry.path.rstrip("/")) and not is_excluded(entry.path)
    ]
    return Project(root, base, settings, tuple(files), tuple(targets), tuple(skipped), excluded)


def _existing(path: str | Path) -> Path:
    if not os.path.exists(path):
        raise MigrateError(f"{path}: no such file or folder. Give the path of the project.")
    if os.path.isdir(path):
        if not os.access(path, os.R_OK | os.X_OK):
            raise MigrateError(f"{path}: the folder cannot be read. Check its permissions.")
        return Path(path).resolve()
    return Path(path).parent.resolve() / Path(path).name  # a link to a file stays a link


def _relative(place: Path, root: Path) -> str:
    return "/".join(place.relative_to(root).parts)


def is_ignored(repository: Path, folder: Path) -> bool:
    """A folder that its surrounding repository ignores is a project of its own."""
    if folder == repository:
        return False
    return git.ask(folder, "ls-files", "-z", "-co", "--exclude-standard", "--directory") == []


def _exclusion(settings: Settings, root: Path, base: str) -> Callable[[str], bool]:
    if not settings.exclude:
        return lambda path: False
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(_as_pattern(glob, root) for glob in settings.exclude)
    except ValueError as error:
        raise MigrateError(f"cannot exclude: {error}. Write it as in .gitignore.") from error
    anchors = {"", base, _relative(settings.file.parent, root) if settings.file else ""}
    if Path.cwd().resolve().is_relative_to(root):
        anchors.add(_relative(Path.cwd().resolve(), root))
    return lambda path: any(
        spec.match_file(path[len(anchor) :].lstrip("/"))
        for anchor in anchors
        if is_within(path, anchor)
    )


def _as_pattern(glob: str, root: Path) -> str:
    """A shell completes a path as `./name`, `name\\file` or in full."""
    glob = glob.replace(os.sep, "/").removeprefix("./")
    if os.path.isabs(glob) and (full := Path(glob).resolve()).is_relative_to(root):
        return f"/{_relative(full, root)}"
    return glob


class _Listing:
    def __init__(self, root: Path, base: str, wanted: set[str]) -> None:
        self.root = root
        self.base = base
        self.wanted = wanted
        self.skipped: list[Skipped] = []
        self._missing: set[str] = set()
        self.is_open = cache(self._is_open)

    def files(self, ask_git: bool) -> list[str]:
        arguments = ["ls-files", "-z", "-co", "--exclude-standard", "--", self.base or "."]
        listed = git.ask(self.root, *arguments) if ask_git else None
        found = {path.rstrip("/") for path in self._walk()} if listed is None else set(listed)
        named = {path for path in self.wanted if not (self.root / path).is_dir()}
        files = sorted(
            path
            for path in found | named
            if (path in named or self.is_open(parent(path))) and self._is_file(path)
        )
        if self._missing:
            self.skipped += (Skipped(path, _SPARSE) for path in self._outside_sparse_checkout())
        if listed is None:
            self.skipped += (Skipped(f"{path}/", _NOT_FETCHED) for path in self._empty_submodules())
        return files

    def _empty_submodules(self) -> Iterator[str]:
        """An archive of a repository has its `.gitmodules`, and none of the code that it names."""
        listing = self.root / self.base / ".gitmodules"
        text = decode(listing.read_bytes()) if listing.is_file() else ""
        for name in re.findall(r"(?m)^[ \t]*path[ \t]*=[ \t]*(.*\S)", text):
            path = join(self.base, name.strip('"/'))
            if next((self.root / path).glob("*"), None) is None:
                yield path

    def _outside_sparse_checkout(self) -> set[str]:
        """Each such file, or the highest folder above it that is missing too."""
        rows = git.ask(self.root, "ls-files", "-z", "-t", "--", self.base or ".") or ()
        is_missing = cache(lambda folder: not (self.root / folder).is_dir())
        return {
            [path, *(f"{folder}/" for folder in folders_above(path) if is_missing(folder))][-1]
            for path in self._missing.intersection(row[2:] for row in rows if row[0] == "S")
        }

    def _is_open(self, folder: str) -> bool:
        """Whether a folder has the project's own files. One that the user named always does."""
        if folder == self.base or folder in self.wanted:
            return True
        name = last_part(folder)
        if name in _NEVER_SOURCE or not self.is_open(parent(folder)):
            return False
        full = os.path.join(self.root, folder)
        markers = (
            why for mark, why in _FOLDER_MARKERS.items() if os.access(f"{full}/{mark}", os.F_OK)
        )
        reason = _FOLDER_NAMES.get(name) or next(markers, None)
        if reason == _BUILD_OUTPUT and os.path.exists(f"{full}/CMakeLists.txt"):
            reason = None  # CMake was run in the source folder
        if _SETUPTOOLS_OUTPUT.search(folder):
            reason = _BUILD_OUTPUT
        if os.path.islink(full):
            reason = _LINK
        if reason:
            self.skipped.append(Skipped(f"{folder}/", reason, routine=reason != _REPOSITORY))
        return not reason

    def _is_file(self, path: str) -> bool:
        try:
            mode = os.lstat(f"{self.root}/{path}").st_mode
        except FileNotFoundError:
            self._missing.add(path)  # deleted, or outside a sparse checkout
            return False
        except OSError as error:
            self.skipped.append(Skipped(path, f"cannot be read: {error.strerror}"))
            return False
        if stat.S_ISDIR(mode):
            self.skipped.append(Skipped(f"{path.rstrip('/')}/", _REPOSITORY))
        elif stat.S_ISLNK(mode):
            # What a link inside the project leads to is analysed under its own name.
            inside = Path(os.path.realpath(self.root / path)).is_relative_to(self.root / self.base)
            self.skipped.append(Skipped(path, _LINK, routine=inside and path not in self.wanted))
        elif not stat.S_ISREG(mode):
            self.skipped.append(Skipped(path, "not a regular file"))
        return stat.S_ISREG(mode)

    def _walk(self) -> Iterator[str]:
        """What `git ls-files` would list, where there is no git to ask."""
        stack: list[tuple[str, list[tuple[str, Any]]]] = [(self.base, [])]
        while stack:
            folder, ignores = stack.pop()
            try:
                entries = list(os.scandir(self.root / folder))
                ignores = [*self._ignore_file(folder, entries), *ignores]
            except OSError as error:
                self.skipped.append(Skipped(f"{folder}/", f"cannot be read: {error.strerror}"))
                continue
            for entry in entries:
                path = join(folder, entry.name)
                is_folder = entry.is_dir(follow_symlinks=False)
                may_be_ignored = not entry.name.endswith(_OFTEN_ADDED_BY_FORCE)
                if entry.name in _NEVER_SOURCE or (
                    may_be_ignored and _ignores(ignores, path + "/" * is_folder)
                ):
                    continue
                if not is_folder:
                    yield path
                elif self.is_open(path):
                    stack.append((path, ignores))

    @staticmethod
    def _ignore_file(folder: str, entries: list[os.DirEntry[str]]) -> Iterator[tuple[str, Any]]:
        for entry in entries:
            if entry.name == ".gitignore" and entry.is_file():
                from pathspec import GitIgnoreSpec

                lines = (
                    without_bom(Path(entry).read_bytes())
                    .decode("utf-8", "surrogateescape")
                    .splitlines()
                )
                yield folder, GitIgnoreSpec.from_lines(filter(is_pattern, lines))


def is_pattern(line: str) -> bool:
    """Git skips a line that is not a valid pattern."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _ignores(ignore_files: list[tuple[str, Any]], path: str) -> bool:
    for folder, spec in ignore_files:
        verdict = spec.check_file(path[len(folder) :].lstrip("/")).include
        if verdict is not None:
            return bool(verdict)
    return False
