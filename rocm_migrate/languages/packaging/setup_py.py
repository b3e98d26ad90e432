"""The arguments of `setup()` in a setup.py, as far as they can be seen without running it."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.source import PythonSource

_FINDER_PARAMETERS = ("where", "exclude", "include")


def expressions_for(source: PythonSource, argument: str) -> list[ast.expr]:
    """What an argument is made of, through variables and sums."""
    return _parts(source, source.fact(_values_by_name).get(argument, []))


def package_lists(source: PythonSource) -> list[ast.List | ast.Tuple | ast.Set]:
    """The lists that name packages: `packages` itself, or the `include` of a finder."""
    parts = [*expressions_for(source, "packages"), *finder_argument(source, "include")]
    return [part for part in parts if isinstance(part, ast.List | ast.Tuple | ast.Set)]


def finder_argument(source: PythonSource, name: str) -> list[ast.expr]:
    values = []
    for call in expressions_for(source, "packages"):
        if isinstance(call, ast.Call):
            given = dict(zip(_FINDER_PARAMETERS, call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            values += [given[name]] if name in given else []
    return _parts(source, values)


def string_of(node: ast.expr | None, source: PythonSource) -> str | None:
    """A literal, or a variable that holds one."""
    for part in _parts(source, [node]) if isinstance(node, ast.Name) else [node]:
        if isinstance(part, ast.Constant) and isinstance(part.value, str):
            return part.value
    return None


def strings_in(nodes: list[ast.expr], source: PythonSource) -> Iterator[str]:
    items = (item for node in nodes for item in getattr(node, "elts", [node]))
    return filter(None, (string_of(item, source) for item in items))


def _parts(source: PythonSource, values: list[ast.expr]) -> list[ast.expr]:
    parts = list(values)
    for value in parts:
        inner: list[ast.expr | None] = []
        if isinstance(value, ast.Name):
            inner = source.names.values(value)
        elif isinstance(value, ast.BinOp):
            inner = [value.left, value.right]
        parts += [part for part in inner if part and part not in parts]
    return parts


def _values_by_name(source: PythonSource) -> dict[str, list[ast.expr]]:
    """Keyword arguments, and the items of a dictionary that may be passed as such."""
    values = defaultdict(list)
    try:
        tree = source.tree
    except UnreadableSource:
        return {}
    for node in ast.walk(tree):
        pairs: list[tuple[object, ast.expr]] = []
        if isinstance(node, ast.Call) and not (source.called(node) or "").endswith("Extension"):
            pairs = [(keyword.arg, keyword.value) for keyword in node.keywords]
        elif isinstance(node, ast.Dict):
            keys = (getattr(key, "value", None) for key in node.keys)
            pairs = list(zip(keys, node.values, strict=True))
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Subscript):
            pairs = [(getattr(node.targets[0].slice, "value", None), node.value)]
        for name, value in pairs:
            if isinstance(name, str):
                values[name].append(value)
    return dict(values)
