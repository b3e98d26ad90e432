"""Adds the helper to a distribution's explicit list of packages, so that its wheel has it."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.engine.paths import join, last_part, parent
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.python.source import PythonSource
from rocm_migrate.runtime.distributions import PACKAGING_FILES, distribution_of

if TYPE_CHECKING:
    from rocm_migrate.engine.plan import Planner

_TOML_LIST = re.compile(rb"^[ \t]*(?:[\w.]*\.)?(?:packages|include)\s*=\s*\[([^]]*)\]", re.M)
_TOML_TABLE = re.compile(rb"^\W*?\[+([\w.-]+)\]", re.MULTILINE)
_CFG_LIST = re.compile(rb"^(?:packages|include)[ \t]*[=:](.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_MODULES_KEY = re.compile(rb"\bpy[-_]modules\s*=")


class _Entry(NamedTuple):
    name: str
    span: Span  # with its quotes


def ship_helper(plan: Planner, home: str, folders: Sequence[str]) -> None:
    """`folders` are the helper's packages, relative to `home`."""
    distribution = distribution_of(plan.project, home)
    if distribution is None:
        return
    owner = last_part(parent(home)) if parent(home) in distribution.packages else ""
    names = [join(owner, last_part(home), folder).replace("/", ".") for folder in folders]
    for file_name in PACKAGING_FILES:
        path = join(distribution.folder, file_name)
        model = PythonSource if file_name == "setup.py" else Source
        source = plan.project.source(path, model) if plan.project.has(path) else None
        if source is None:
            continue
        edits = [
            _extend(source, entries, anchor, names)
            for entries in _lists(source)
            for anchor in entries
            if anchor.name == (owner or last_part(home))
        ]
        if not edits and not owner and not re.search(rb"\bpackages\s*=", source.code):
            edits = list(_beside_modules(source, names))
        plan.edit(path, [edit for edit in edits if edit.text])


def _lists(source: Source) -> Iterator[list[_Entry]]:
    if isinstance(source, PythonSource):
        try:
            yield from _python_lists(source)
        except UnreadableSource:
            return
    elif source.name == "setup.cfg":
        for found in _CFG_LIST.finditer(source.code):
            yield _entries(source, rb"[\w.*]+", found.span(1))
    else:
        for found in _TOML_LIST.finditer(source.code):
            tables = _TOML_TABLE.findall(source.code, 0, found.start())
            if tables and tables[-1].startswith(b"tool.setuptools"):
                yield _entries(source, rb"""["'][\w.*]+["']""", found.span(1))


def _entries(source: Source, pattern: bytes, within: Span) -> list[_Entry]:
    found = re.compile(pattern).finditer(source.code, *within)
    return [_Entry(entry[0].decode().strip("\"'"), entry.span()) for entry in found]


def _python_lists(source: PythonSource) -> Iterator[list[_Entry]]:
    values: list[ast.expr | None] = []
    for node in ast.walk(source.tree):
        if isinstance(node, ast.keyword) and node.arg == "packages":
            values.append(node.value)
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            values += [value for key, value in pairs if getattr(key, "value", "") == "packages"]
    for value in values:
        parts: list[ast.expr | None] = []
        if isinstance(value, ast.Name):
            parts = source.names.values(value)
        elif isinstance(value, ast.BinOp):
            parts = [value.left, value.right]
        elif isinstance(value, ast.Call):
            parts = [keyword.value for keyword in value.keywords if keyword.arg == "include"]
        elif isinstance(value, ast.List | ast.Tuple | ast.Set):
            strings = (item for item in value.elts if isinstance(item, ast.Constant))
            yield [_Entry(str(item.value), source.span(item)) for item in strings]
        values += [part for part in parts if part not in values]


def _extend(source: Source, entries: list[_Entry], anchor: _Entry, names: list[str]) -> Edit:
    start, end = anchor.span
    quote = "" if source.name == "setup.cfg" else source.text(anchor.span)[-1]
    indent = source.text((source.line_span(source.line_at(start))[0], start))
    separator = ", " if indent.strip() else f"{',' if quote else ''}\n{indent}"
    missing = (name for name in names if not any(fnmatchcase(name, e.name) for e in entries))
    return source.insert(end, "".join(f"{separator}{quote}{name}{quote}" for name in missing))


def _beside_modules(source: Source, names: list[str]) -> Iterator[Edit]:
    """A distribution of single modules gains its first list of packages."""
    found = _MODULES_KEY.search(source.code)
    if not found:
        return
    quoted = "[{}]".format(", ".join(f'"{name}"' for name in names))
    if isinstance(source, PythonSource):
        for node in ast.walk(source.tree):
            if isinstance(node, ast.keyword) and node.arg == "py_modules":
                start = source.span(node)[0]
                indent = source.text((source.line_span(node.lineno)[0], start))
                gap = " " if indent.strip() else f"\n{indent}"
                yield source.insert(start, f"packages={quoted},{gap}")
    else:
        value = ", ".join(names) if source.name == "setup.cfg" else quoted
        yield source.insert(found.start(), f"packages = {value}\n")
