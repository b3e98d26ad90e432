"""The plan's edits to a file's imports: it adds the helper's, and removes unused ones."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rocm_migrate.engine.edits import Edit
from rocm_migrate.engine.findings import Need
from rocm_migrate.engine.plan import Planner
from rocm_migrate.languages.python.modules import importers, module_name
from rocm_migrate.languages.python.names import Imported, word_pattern
from rocm_migrate.languages.python.source import PythonCode

_MAY_BE_REWRITTEN = re.compile(rb"cuda|hip|rocm|import")
# A compiled extension finds PyTorch's libraries only once `torch` is imported.
_EXTENSION = re.compile(r"(?i)(?:^|\.)_(?!_|cuda\b)|_(?:ext|cuda|c|cpp|ops|backend)\b|^cuda_")


class _Name(NamedTuple):
    """An imported name that fixes may leave unused."""

    name: str
    uses: tuple[int, ...]


@dataclass(frozen=True)
class FileImports(Need):
    path: str
    helper: Edit | None  # an import that serves one use; the earliest in a file serves them all
    names: tuple[_Name, ...] = ()

    @classmethod
    def meet(cls, needs: Sequence[FileImports], plan: Planner) -> None:
        by_path = defaultdict(list)
        for need in needs:
            by_path[need.path].append(need)
        for path, alike in by_path.items():
            helper = min((need.helper for need in alike if need.helper), default=None)
            names = {name for need in alike for name in need.names}
            edits = plan.edits_of(path) if names else []
            unused = {name.name for name in names if _is_unused(name, edits)}
            source = plan.project.source(path, PythonCode) if unused else None
            unused = {name for name in unused if source and not _is_passed_on(source, name)}
            removals = _removals(source, unused) if source and unused else []
            if source and helper:
                helper, removals = _merged(source, helper, removals)
            plan.edit(path, [helper] if helper else [])
            for removal in removals:
                plan.edit(path, [removal])


def replaceable_names(source: PythonCode) -> tuple[_Name, ...]:
    """The names from PyTorch whose every use in this file a fix may replace."""
    if source.name == "__init__.py" or source.name.endswith(".ipynb"):
        return ()  # other modules may use a package's names, and a notebook gets new cells
    imports = [item for item in source.names.imports if item.module.partition(".")[0] == "torch"]
    names = []
    for name in dict.fromkeys(item.name for item in imports if item.name != "*"):
        if name == "torch" and _surely_uses_torch(source):
            continue
        uses = [node for node in source.names.mentions(name) if isinstance(node, ast.Name)]
        is_quoted = re.search(rb"""["']%b["'.]""" % re.escape(name.encode()), source.code)
        is_device = name == "cuda"  # in quotes, that is neither an annotation nor in `__all__`
        if uses and (is_device or not is_quoted):
            names.append(_Name(name, tuple(source.span(use)[0] for use in uses)))
    return tuple(names)


def _surely_uses_torch(source: PythonCode) -> bool:
    """Most files use `torch` on an early line, so the other lines need not be read."""
    for found in word_pattern("torch").finditer(source.code):
        line = source.line_at(found.start())
        if not _MAY_BE_REWRITTEN.search(source.code, *source.line_span(line)):
            statements = source.syntax.statements_on([line])
            nodes = (node for each in statements for node in source.syntax.own_nodes(each))
            if any(getattr(n, "id", "") == "torch" and n.lineno == line for n in nodes):  # type: ignore[attr-defined]
                return b"device(" not in source.code[slice(*source.line_span(line))]
    return False


def _is_passed_on(source: PythonCode, name: str) -> bool:
    """Whether another file may take the name from this one."""
    project, module = source.project, re.escape(module_name(source.path))
    taken = rf"\b{module}(?:\.{name}\b|\s+import\s+(?:\*|\([^)]*\b{name}\b|.*\b{name}\b))"
    users = project.fact(importers).get(module_name(source.path), ())
    return any(re.search(taken.encode(), project.read(user, keep=False) or b"") for user in users)


def _is_unused(name: _Name, edits: Sequence[Edit]) -> bool:
    """`edits` are sorted, and so are the uses."""
    written = re.compile(rb"(?<![\w.])%b\b" % re.escape(name.name.encode()))
    if any(written.search(edit.text) for edit in edits):
        return False
    replaced = iter(edits)
    edit = next(replaced, None)
    for use in sorted(name.uses):
        while edit and edit.end <= use:
            edit = next(replaced, None)
        if not edit or edit.start > use:
            return False
    return True


def _removals(source: PythonCode, unused: set[str]) -> list[Edit]:
    by_statement: dict[ast.Import | ast.ImportFrom, list[Imported]] = defaultdict(list)
    for item in source.names.imports:
        by_statement[item.statement].append(item)
    edits = []
    for statement, items in by_statement.items():
        gone = [item.name in unused and item.module.partition(".")[0] == "torch" for item in items]
        if not any(gone):
            continue
        start, end = source.span(statement)
        line_start, line_end = source.line_span(statement.lineno)[0], _line_end(source, end)
        if _has_a_purpose(statement, source) or b"#" in source.code[start:line_end]:
            if not source.code[end:line_end].strip() and statement.lineno == statement.end_lineno:
                edits.append(source.insert(end, "  # noqa: F401"))
        elif not all(gone):
            edits += _without_aliases(source, statement.names, gone)
        elif not (source.code[line_start:start] + source.code[end:line_end]).strip():
            following = min(line_end + len(source.newline_at(end)), len(source.code))
            edits.append(source.edit((line_start, following), ""))
    return edits


def _line_end(source: PythonCode, offset: int) -> int:
    return source.line_span(source.line_at(offset))[1]


def _has_a_purpose(statement: ast.stmt, source: PythonCode) -> bool:
    """Whether it tests for PyTorch, fills its block, or loads libraries for an extension."""
    block = source.syntax.block_of(statement)
    if source.is_import_guarded(statement) or all(map(_is_an_import, block)):
        return True
    if not any(alias.name == "torch" for alias in getattr(statement, "names", ())):
        return False
    later = (item for item in source.names.imports if item.statement.lineno > statement.lineno)
    return any(_EXTENSION.search(item.target) for item in later)


def _is_an_import(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Import | ast.ImportFrom)


def _without_aliases(source: PythonCode, aliases: list[ast.alias], gone: list[bool]) -> list[Edit]:
    spans = [source.span(alias) for alias in aliases]
    last_kept = max(index for index, is_gone in enumerate(gone) if not is_gone)
    cuts = [(spans[i][0], spans[i + 1][0]) for i in range(last_kept) if gone[i]]
    cuts += [(spans[last_kept][1], spans[-1][1])] if gone[-1] else []
    return [source.edit(cut, "") for cut in cuts]


def _merged(source: PythonCode, helper: Edit, removals: list[Edit]) -> tuple[Edit, list[Edit]]:
    """The helper's import replaces a removed line that it would have followed."""
    for removal in removals:
        if removal.start < helper.start < removal.end:
            lines = helper.text.lstrip(b"\r\n")
            above = source.line_span(max(source.line_at(removal.start) - 1, 1))
            if removal.start > source.start and source.text(above).strip():
                lines = helper.text.removeprefix(source.newline_at(removal.start).encode())
            others = [other for other in removals if other is not removal]
            return Edit(removal.start, helper.start, lines), others
    return helper, removals
