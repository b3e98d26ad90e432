"""The project as rules see it: its files, its settings, and facts that are computed once."""

from __future__ import annotations

import os
import re
import stat
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from rocm_migrate.engine.findings import Skipped
from rocm_migrate.engine.memo import Memo
from rocm_migrate.engine.paths import glob_test
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.settings import Settings
from rocm_migrate.system.caching import cached_property

LARGEST_SOURCE = 16 << 20
LARGEST_NOTEBOOK = 128 << 20  # outputs contain pictures
_KEPT_BYTES = 64 << 20
_SHEBANG = re.compile(rb"#![^\n]*\b(?:(python)[\d.]*|(?:ba|z|da|k)?sh)\b")


def size_limit(path: str, of_model: int = LARGEST_SOURCE) -> int:
    """The most bytes of this file that are read. A model's own limit wins over the usual ones."""
    is_notebook = path.lower().endswith(".ipynb")
    return LARGEST_NOTEBOOK if is_notebook and of_model == LARGEST_SOURCE else of_model


class _Model(Protocol):
    """What a project needs of `Source` and its subclasses."""

    max_bytes: ClassVar[int]
    is_shared: ClassVar[bool]

    def __init__(self, project: Project, path: str, data: bytes) -> None: ...

    @classmethod
    def model_for(cls, path: str) -> type[_Model]: ...


Model = TypeVar("Model", bound=_Model)


@dataclass(eq=False)
class Project(Memo):
    """All paths are relative to `root`, with forward slashes; the root itself is ""."""

    root: Path  # the repository's root, else the folder given
    base: str  # the project's own folder; nothing is written outside it
    settings: Settings
    files: tuple[str, ...]  # every file under `base` that facts may read
    targets: tuple[str, ...]  # those to analyse and edit
    skipped: tuple[Skipped, ...] = ()
    excluded: frozenset[str] = frozenset()  # never edited, even if a fix in another file needs it
    _contents: dict[str, bytes | None] = field(default_factory=dict, repr=False)
    _spare_bytes: int = field(default=_KEPT_BYTES, init=False, repr=False)
    _facts: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def _file_set(self) -> frozenset[str]:
        return frozenset(self.files)

    def has(self, path: str) -> bool:
        return path in self._file_set

    def is_taken(self, path: str) -> bool:
        """Whether anything is at this path, even what discovery leaves out."""
        return os.path.lexists(self.root / path)

    @cached_property
    def links(self) -> dict[str, list[str]]:
        """For each of `files` that symbolic links lead to, those links."""
        found: dict[str, list[str]] = {}
        for link in (entry.path for entry in self.skipped):
            if os.path.islink(self.root / link):
                target = os.path.relpath(os.path.realpath(self.root / link), self.root)
                found.setdefault(target.replace(os.sep, "/"), []).append(link)
        return {target: links for target, links in found.items() if self.has(target)}

    def glob(self, *globs: str) -> list[str]:
        """The files that match, sorted. The globs work as a rule's `files` do."""
        return self.fact(_matching_files, globs)

    def read(self, path: str, *, keep: bool = True) -> bytes | None:
        """A file's bytes, or None if it cannot be read. Pass `keep=False` to search many files."""
        if path in self._contents:
            return self._contents[path]
        try:
            data = self.whole(path, size_limit(path))
        except UnreadableSource:
            data = None
        if keep:
            self._contents[path] = data
        return data

    def suffix_by_shebang(self, path: str) -> str:
        """The suffix that a script without one would have. Raises UnreadableSource."""
        if "." in path.rpartition("/")[2]:
            return ""
        shebang = _SHEBANG.match(self.load(path, head=128))
        return "" if not shebang else ".py" if shebang[1] else ".sh"

    def whole(self, path: str, limit: int) -> bytes:
        """Like `load`, but keeps files up to a total size, as several searches may read them."""
        data = self._contents.get(path)
        if data is None or len(data) > limit:
            data = self.load(path, limit)
            if len(data) <= self._spare_bytes:
                self._spare_bytes -= len(data)
                self._contents[path] = data
        return data

    def source(self, path: str, model: type[Model]) -> Model | None:
        """Another file of the project in a source model, or None if it cannot be read."""
        return self.fact(_open_source, path, model.model_for(path))  # type: ignore[return-value]

    def open(self, path: str, model: type[Model], data: bytes) -> Model:
        """The model that the rules of a file get. Raises UnreadableSource."""
        if not model.is_shared:
            return model(self, path, data)
        self._contents.setdefault(path, data)
        return self.source(path, model) or model(self, path, data)

    def with_facts(self, facts: Iterable[Callable[[Project], object]]) -> Project:
        """A copy for another process, which knows these facts and has read no file."""
        return replace(self, _contents={}, _facts={fact: self.fact(fact) for fact in facts})

    def remember(self, path: str, data: bytes) -> None:
        """Keep the bytes that findings were made on, so that the plan edits those same bytes."""
        self._contents[path] = data

    def load(self, path: str, limit: int = LARGEST_SOURCE, head: int | None = None) -> bytes:
        """Read from disk. Raises UnreadableSource."""
        full = f"{self.root}/{path}"
        try:
            status = os.lstat(full)
            if not stat.S_ISREG(status.st_mode):
                raise UnreadableSource("not a regular file")
            if head is None and status.st_size > limit:
                raise UnreadableSource(
                    f"larger than the limit of {limit >> 20} MB; split it or port it by hand"
                )
            with open(full, "rb", buffering=0) as file:
                return file.read(head or -1)
        except OSError as error:
            raise UnreadableSource(f"cannot be read: {error.strerror}") from error


def _matching_files(project: Project, globs: tuple[str, ...]) -> list[str]:
    return sorted(filter(glob_test(globs), project.files))


def _open_source(project: Project, path: str, model: type[_Model]) -> _Model | None:
    data = project.read(path)
    try:
        fits = data is not None and len(data) <= size_limit(path, model.max_bytes)
        return model(project, path, data or b"") if fits else None
    except UnreadableSource:
        return None
