"""The arguments of `setup()` in a setup.py, as far as they can be seen without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.flow import appended_by, items_of
from rocm_migrate.languages.python.source import PythonCode

_FINDER_PARAMETERS = ("where", "exclude", "include")


class Strings(NamedTuple):
    literals: list[ast.Constant]
    is_complete: bool  # false if others are computed, or added under a condition


def arguments(source: PythonCode, name: str) -> list[ast.expr]:
    """The values given under this name, as keywords or as items of a dictionary."""
    return source.fact(_values_by_name).get(name, [])


def expressions_for(source: PythonCode, argument: str) -> list[ast.expr]:
    """What an argument is made of, through variables, sums and choices."""
    return _origins(source, arguments(source, argument))


def package_lists(source: PythonCode) -> list[ast.List | ast.Tuple | ast.Set]:
    """The lists that name packages: `packages` itself, or the `include` of a finder."""
    parts = [*expressions_for(source, "packages"), *finder_argument(source, "include")]
    return [part for part in parts if isinstance(part, ast.List | ast.Tuple | ast.Set)]


def finder_argument(source: PythonCode, name: str) -> list[ast.expr]:
    values = []
    for call in expressions_for(source, "packages"):
        if isinstance(call, ast.Call) and not appended_by(call):
            given = dict(zip(_FINDER_PARAMETERS, call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            values += [given[name]] if name in given else []
    return _origins(source, values)


def string_of(node: ast.expr | None, source: PythonCode) -> str | None:
    """A literal, or a variable that is set to one."""
    for part in source.flow.origins(node) if isinstance(node, ast.Name) else [node]:
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            return part.value
    return None


def strings_in(nodes: list[ast.expr], source: PythonCode) -> Iterator[str]:
    items = (item for node in nodes for item in items_of(node) or [node])
    return filter(None, (string_of(item, source) for item in items))


def entries(source: PythonCode, table: ast.expr) -> list[tuple[str, ast.expr]]:
    """The keys and values of a dictionary, such as `extras_require`."""
    return [entry for part in source.flow.origins(table) for entry in _named_values(part)]


def listed_strings(source: PythonCode, value: ast.expr) -> Strings:
    """The strings that a list such as `install_requires` contains on every run."""
    is_complete = True

    def certain_inputs(node: ast.expr) -> list[ast.expr]:
        nonlocal is_complete
        parts = [item for item in items_of(node) if not isinstance(item, ast.Starred)]
        certain = [item for item in parts if not isinstance(item, ast.BinOp)]
        inputs = source.flow.inputs(node)
        if isinstance(node, ast.Name):
            # What is added under a condition is not known to be wanted.
            certain += inputs[:1] + [each for each in inputs[1:] if _always_runs(each, source)]
        elif isinstance(getattr(node, "op", None), ast.Add) or hasattr(node, "elts"):
            certain += inputs
        is_literal = _is_string(node) or hasattr(node, "elts")
        is_complete &= len(certain) == len(parts) + len(inputs) and bool(certain or is_literal)
        return certain

    origins = source.flow.origins(value, inputs=certain_inputs)
    literals = [node for node in origins if isinstance(node, ast.Constant) and _is_string(node)]
    return Strings(literals, is_complete)


def _is_string(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _always_runs(node: ast.expr, source: PythonCode) -> bool:
    return source.parent(source.syntax.statement_of(node)) is source.tree


def _origins(source: PythonCode, values: list[ast.expr]) -> list[ast.expr]:
    seen: set[ast.AST] = set()
    return [origin for value in values for origin in source.flow.origins(value, seen)]


def _values_by_name(source: PythonCode) -> dict[str, list[ast.expr]]:
    values = defaultdict(list)
    try:
        tree = source.tree
    except UnreadableSource:
        return {}
    for node in ast.walk(tree):
        if not (source.called(node) or "").endswith("Extension"):
            for name, value in _named_values(node):
                values[name].append(value)
    return dict(values)


def _named_values(node: ast.AST) -> list[tuple[str, ast.expr]]:
    pairs: list[tuple[object, ast.expr]] = []
    if isinstance(node, ast.Call):
        pairs = [(keyword.arg, keyword.value) for keyword in node.keywords]
    elif isinstance(node, ast.Dict):
        keys = (getattr(key, "value", None) for key in node.keys)
        pairs = list(zip(keys, node.values, strict=True))
    elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
        pairs = [(getattr(node.targets[0].slice, "value", None), node.value)]
    return [(name, value) for name, value in pairs if isinstance(name, str)]
