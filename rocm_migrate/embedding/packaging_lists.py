"""Adds the helper to a distribution's explicit list of packages, so that its wheel has it."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from rocm_migrate.embedding.distributions import Distribution, distributions_of
from rocm_migrate.engine.edits import Edit, Span
from rocm_migrate.engine.paths import join, last_part, parent
from rocm_migrate.engine.plan import Planner
from rocm_migrate.engine.source import Source
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.packaging import setup_py
from rocm_migrate.languages.packaging.declarations import PACKAGING_FILES
from rocm_migrate.languages.packaging.setup_cfg import SetupCfg
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.languages.text import TextFile
from rocm_migrate.languages.toml import read_toml

_MODELS: dict[str, type[Source]] = {"setup.py": PythonCode, "setup.cfg": TextFile}
_CFG_LISTS = (("options", "packages"), ("options.packages.find", "include"))


class _Entry(NamedTuple):
    name: str
    span: Span  # with its quotes


def ship_helper(plan: Planner, home: str, folders: Sequence[str]) -> None:
    """`folders` are the helper's packages, relative to `home`."""
    for nearness, distribution in enumerate(distributions_of(plan.project, home)):
        # A package with packaging of its own may be part of the outer wheel too.
        if nearness == 0 or distribution.ships(home):
            _ship_with(distribution, plan, home, folders)


def _ship_with(
    distribution: Distribution, plan: Planner, home: str, folders: Sequence[str]
) -> None:
    owner = distribution.import_name(parent(home))
    names = [join(owner, last_part(home), folder).replace("/", ".") for folder in folders]
    for file_name in PACKAGING_FILES:
        path = join(distribution.folder, file_name)
        model = _MODELS.get(file_name, Source)
        source = plan.project.source(path, model) if plan.project.has(path) else None
        if source is None:
            continue
        with suppress(UnreadableSource):  # no build works with such a file, and a rule says so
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
    elif isinstance(source, TextFile):
        for section, key in _CFG_LISTS:
            words = source.fact(SetupCfg).names(section, key)
            yield [_Entry(word.text, word.span) for word in words]
    else:
        packages = read_toml(source).get("tool", "setuptools", "packages")
        for listed in (packages, packages.get("find", "include")):
            yield [_Entry(item.data, item.span) for item in listed.items(str) if any(item.span)]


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
    if isinstance(source, TextFile):
        settings = source.fact(SetupCfg)
        at = settings.key_start("options", "py_modules")
        if at is not None and not settings.value("options", "packages"):
            yield source.insert(at, f"packages = {', '.join(names)}\n")
    elif source.name == "pyproject.toml":
        yield from _in_pyproject(source, names, distribution)


def _in_pyproject(source: Source, names: list[str], distribution: Distribution) -> Iterator[Edit]:
    table = read_toml(source).get("tool", "setuptools")
    if table.get("packages").exists:
        return
    if start := table.get("py-modules").key_span[0]:
        before = source.text((source.line_span(source.line_at(start))[0], start))
        gap = ", " if "{" in before else f"\n{before}"
        yield source.insert(start, f"packages = {json.dumps(names)}{gap}")
    elif distribution.is_flat_and_discovered():
        # Once there is a package, setuptools stops looking for the module.
        modules = [last_part(path).removesuffix(".py") for path in distribution.modules]
        keys = f"\npackages = {json.dumps(names)}\npy-modules = {json.dumps(modules)}"
        if any(table.key_span) and not any(table.span):
            yield source.insert(source.line_span(source.line_at(table.key_span[0]))[1], keys)
        else:
            gap = "\n" if source.code.endswith(b"\n") else "\n\n"
            yield source.insert(len(source.code), f"{gap}[tool.setuptools]{keys}\n")
