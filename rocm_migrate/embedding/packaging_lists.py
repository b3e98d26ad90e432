"""Adds the helper to a distribution's explicit list of packages, so that its wheel has it."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from rocm_migrate.embedding.distributions import Distribution, distribution_of
from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.engine.paths import join, last_part, parent
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.source import Source
from rocm_migrate.languages.packaging import setup_py
from rocm_migrate.languages.packaging.declarations import PACKAGING_FILES
from rocm_migrate.languages.python.source import PythonCode

_TOML_LIST = re.compile(rb"(?<![\w-])(?:packages|include)\s*=\s*\[((?:#.*|[^]#])*)\]")
_TOML_TABLE = re.compile(rb"^\W*?\[+([\w.-]+)\]", re.MULTILINE)
_CFG_LIST = re.compile(rb"^(?:packages|include)[ \t]*[=:](.*(?:\n[ \t]+.*)*)", re.MULTILINE)
_PACKAGES_KEY = re.compile(rb"\bpackages\s*=")
_MODULES_KEY = re.compile(rb"\bpy[-_]modules\s*=")


class _Entry(NamedTuple):
    name: str
    span: Span  # with its quotes


def ship_helper(plan: Planner, home: str, folders: Sequence[str]) -> None:
    """`folders` are the helper's packages, relative to `home`."""
    distribution = distribution_of(plan.project, home)
    if distribution is None:
        return
    owner = distribution.packages.get(parent(home), "")
    names = [join(owner, last_part(home), folder).replace("/", ".") for folder in folders]
    for file_name in PACKAGING_FILES:
        path = join(distribution.folder, file_name)
        model = PythonCode if file_name == "setup.py" else Source
        source = plan.project.source(path, model) if plan.project.has(path) else None
        if source is None:
            continue
        edits = [
            _extend(source, entries, anchor, names)
            for entries in _lists(source)
            for anchor in entries
            if anchor.name == (owner or last_part(home))
        ]
        if not edits and distribution.modules and not distribution.packages:
            edits = list(_beside_modules(source, names, distribution))
        if edits := [edit for edit in edits if edit.text]:
            plan.edit(path, edits)


def _lists(source: Source) -> Iterator[list[_Entry]]:
    if isinstance(source, PythonCode):
        for items in setup_py.package_lists(source):
            named = ((setup_py.string_of(item, source), item) for item in items.elts)
            yield [_Entry(name, source.span(item)) for name, item in named if name]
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


def _extend(source: Source, entries: list[_Entry], anchor: _Entry, names: list[str]) -> Edit:
    start, end = anchor.span
    quote = "'" if source.text(anchor.span).endswith("'") else '"' * (source.name != "setup.cfg")
    indent = source.text((source.line_span(source.line_at(start))[0], start))
    separator = ", " if indent.strip() else f"{',' if quote else ''}\n{indent}"
    missing = (name for name in names if not any(fnmatchcase(name, e.name) for e in entries))
    return source.insert(end, "".join(f"{separator}{quote}{name}{quote}" for name in missing))


def _beside_modules(source: Source, names: list[str], distribution: Distribution) -> Iterator[Edit]:
    """A distribution of single modules gains its first list of packages."""
    if isinstance(source, PythonCode) and not setup_py.expressions_for(source, "packages"):
        for node in ast.walk(source.tree) if distribution.declared.modules else ():
            if isinstance(node, ast.keyword) and node.arg == "py_modules":
                start = source.span(node)[0]
                indent = source.text((source.line_span(node.lineno)[0], start))
                gap = " " if indent.strip() else f"\n{indent}"
                yield source.insert(start, f"packages={json.dumps(names)},{gap}")
    if isinstance(source, PythonCode) or _PACKAGES_KEY.search(source.code):
        return
    if found := _MODULES_KEY.search(source.code):
        value = ", ".join(names) if source.name == "setup.cfg" else json.dumps(names)
        yield source.insert(found.start(), f"packages = {value}\n")
    elif source.name == "pyproject.toml" and distribution.is_flat_and_discovered():
        # Once there is a package, setuptools stops looking for the module.
        modules = [last_part(path).removesuffix(".py") for path in distribution.modules]
        keys = f"packages = {json.dumps(names)}\npy-modules = {json.dumps(modules)}\n"
        if table := re.search(rb"(?m)^\[tool\.setuptools\].*\n", source.code):
            yield source.insert(table.end(), keys)
        else:
            gap = "\n" if source.code.endswith(b"\n") else "\n\n"
            yield source.insert(len(source.code), f"{gap}[tool.setuptools]\n{keys}")
