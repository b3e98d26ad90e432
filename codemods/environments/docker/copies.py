"""Which of the project's files a Docker build has copied, and where to."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from rocm_migrate.api import (
    Edit,
    Project,
    paths,
)
from rocm_migrate.languages.dockerfile import Dockerfile, Instruction
from rocm_migrate.languages.words import Word

_LATEST_COPIES = 100  # into one folder; earlier ones are not searched


class Copy(NamedTuple):
    instruction: Instruction
    source: str
    destination: str  # as it is written
    target: str  # from the container's root
    mount: Word | None = None  # a `RUN --mount` instead of a `COPY`


@dataclass
class Copies:
    project: Project
    path: str
    file: Dockerfile
    folder: str = "/"  # where relative paths start
    _copies: list[Copy] = field(default_factory=list)
    _by_target: dict[str, list[int]] = field(default_factory=dict)  # indexes into `_copies`

    def enter(self, folder: str) -> None:
        self.folder = self._absolute(folder)

    def _absolute(self, written: str) -> str:
        written = re.sub(r"^(?:~|\$\{?HOME\b\}?)", "/root", written)
        return posixpath.normpath(posixpath.join(self.folder, written))

    def follow(self, instruction: Instruction) -> None:
        texts, named = self.file.texts(instruction), self.file.copied_by(instruction)
        if instruction.keyword == "WORKDIR" and texts:
            self.enter(texts[0])
        for source in named[:-1]:
            self._add(Copy(instruction, source, named[-1], self._absolute(named[-1])))
        for word, text in zip(self.file.words(instruction), texts, strict=True):
            options = dict(
                each.partition("=")[::2] for each in text.removeprefix("--mount=").split(",")
            )
            target = options.get("target") or options.get("dst")
            is_bind = options.get("type", "bind") == "bind" and "from" not in options
            if text.startswith("--mount=") and is_bind and target:
                source = options.get("source") or options.get("src") or "."
                self._add(Copy(instruction, source, target, self._absolute(target), word))

    def _add(self, copy: Copy) -> None:
        self._by_target.setdefault(copy.target.strip("/"), []).append(len(self._copies))
        self._copies.append(copy)

    def origin(self, written: str) -> str | None:
        """The project's file that is at this path in the container."""
        wanted = self._absolute(written)
        targets = (wanted.strip("/"), *paths.folders_above(wanted.strip("/")))
        nearby = [at for t in targets for at in self._by_target.get(t, [])[-_LATEST_COPIES:]]
        for copy in (self._copies[at] for at in sorted(nearby, reverse=True)):
            inside = posixpath.relpath(wanted, copy.target)
            if not inside.startswith(".."):
                found = self._in_context(posixpath.join(copy.source, inside))
                found = found or self._named_by(copy, inside)
                if found:
                    return found
        return None

    def _named_by(self, copy: Copy, name: str) -> str | None:
        folder, pattern = posixpath.split(copy.source)
        return self._in_context(f"{folder}/{name}") if fnmatchcase(name, pattern) else None

    def _in_context(self, source: str) -> str | None:
        """The build's context may be any folder above the Dockerfile."""
        folders = paths.folders_above(self.path, self.project.base)
        candidates = (posixpath.normpath(f"/{folder}/{source}").lstrip("/") for folder in folders)
        return next(filter(self.project.has, candidates), None)

    def with_rocm_file(self, path: str, rocm_file: str) -> Iterator[Edit]:
        """Where a file is copied by name, its ROCm file is copied beside it."""
        name, rocm_file = paths.last_part(path), paths.last_part(rocm_file)
        for copy in self._copies:
            folder, pattern = posixpath.split(copy.source)
            if self._named_by(copy, name) != path or fnmatchcase(rocm_file, pattern):
                continue
            source = posixpath.join(folder, rocm_file)
            is_file = copy.mount or re.search(
                r"\w\.(?:txt|in|ya?ml|toml|py|cfg)$", copy.destination
            )
            into = posixpath.dirname(copy.destination) if is_file else copy.destination
            if copy.mount:
                added = (
                    f" --mount=type=bind,source={source},target={posixpath.join(into, rocm_file)}"
                )
                yield Edit.of((copy.mount.end, copy.mount.end), added)
            else:
                words = self.file.words(copy.instruction)
                options = [w.text for w in words if re.match("--(?:chown|chmod|link)", w.text)]
                files = [source, posixpath.join(into or ".", "")]
                has_space = any(" " in each for each in files)
                line = ["COPY", *options, json.dumps(files) if has_space else " ".join(files)]
                end = copy.instruction.arguments[1]
                yield Edit.of((end, end), "\n" + " ".join(line))
