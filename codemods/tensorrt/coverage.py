"""Asks the adapter itself what it covers, so that `scan` and the adapter cannot disagree."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from types import ModuleType
from typing import NamedTuple

from rocm_migrate.api import Imported, PythonSource, dotted_name, imported_by
from rocm_migrate.codemods.tensorrt import adapter
from rocm_migrate.languages.python.guards import Condition, Reason
from rocm_migrate.languages.python.modules import is_own_module

PACKAGES = ("tensorrt", "pycuda", "cuda")
# Matches a line that may import one of them, before or after `apply`.
IMPORT_LINE = r"(?:import|from)\s[^#]*\b(?<!torch\.)(?:tensorrt|pycuda|cuda)\b"

_CUDA_PYTHON = {"bindings", "core", "cuda", "cudart", "nvrtc"}
_THROUGH_HELPER = re.compile(r"^[\w.]*\brocm_compat\.(?:optional\.)?")
_STARTS_A_DEVICE = ("autoinit", "autoprimaryctx")


class Gap(NamedTuple):
    node: ast.stmt | ast.expr
    name: str
    advice: str

    @property
    def message(self) -> str:
        shown = self.name if " " in self.name else f"`{self.name}`"
        return f"rocm_compat does not provide {shown}, so this fails on AMD: {self.advice}."

    def is_blocking(self, source: PythonSource) -> bool:
        """False where the program catches the error that the adapter raises, and goes on."""
        if isinstance(self.node, ast.Import | ast.ImportFrom):
            return not source.is_import_guarded(self.node)
        is_missing = self.advice not in (adapter.FORMATS, adapter.LOOP_LIMIT, adapter.ARRAYS)
        return not (is_missing and is_survived(self.node, source, "AttributeError"))


def is_survived(node: ast.AST, source: PythonSource, error: str) -> bool:
    """Whether the error is caught here, or at each of this file's calls of the function."""
    if source.guards.is_caught(node, error):
        return True
    function = source.syntax.function_of(node)
    calls = list(source.flow.calls_of(function.name)) if function else []
    return bool(calls) and all(source.guards.is_caught(call, error) for call in calls)


def advice_for(name: str) -> str:
    known = (adapter.ADVICE[part] for part in reversed(name.split(".")) if part in adapter.ADVICE)
    return next(known, adapter.DEFAULT_ADVICE)


def original_name(dotted: str) -> str:
    """A name as it was before `apply` sent it through the helper."""
    return _THROUGH_HELPER.sub("", dotted)


def full_name(item: Imported) -> str:
    return item.module if isinstance(item.statement, ast.Import) else item.target


def is_nvidias(name: str, source: PythonSource) -> bool:
    """Whether an absolute name is in one of NVIDIA's packages, and not in the project's own."""
    package, _, rest = name.partition(".")
    if package == "cuda" and not rest:
        return any(is_nvidias(n, source) for n in _imported_names(source) if "." in n)
    if package not in PACKAGES or (package == "cuda" and rest.split(".")[0] not in _CUDA_PYTHON):
        return False
    return not is_own_module(source, package)


def _imported_names(source: PythonSource) -> list[str]:
    return [original_name(full_name(item)) for item in source.names.imports]


def uses_adapter(source: PythonSource) -> bool:
    return any(is_nvidias(name, source) for name in _imported_names(source))


@cache
def look_up(name: str) -> tuple[object, str | None]:
    """The adapter's object for a dotted name, or else the start of the name that it lacks."""
    parts = name.split(".")
    found: object = adapter.module_for(parts[0])
    for index, part in enumerate(parts[1:], 2):
        if part in ("*", *_STARTS_A_DEVICE) or not isinstance(found, ModuleType | type):
            return None, None
        is_hidden = part not in getattr(found, "__all__", [part]) and part != "tensorrt"
        if not hasattr(found, part) or (is_hidden and part[0] != "_" and not part.isupper()):
            return None, ".".join(parts[:index])
        found = getattr(found, part)
    return found, None


def gaps(source: PythonSource) -> list[Gap]:
    """Each import, name and method in a file that the adapter lacks. Two rules share it."""
    return list(_gaps(source))


def _gaps(source: PythonSource) -> Iterator[Gap]:
    imports_it = uses_adapter(source)
    for node in all_nodes(source):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for item in imported_by(node):
                if lacking := _lacking(full_name(item), source):
                    yield Gap(node, lacking, advice_for(original_name(full_name(item))))
        elif isinstance(node, ast.Attribute):
            name = _lacking_attribute(node, source) if imports_it else None
            name = name or _lacking_method(node, imports_it)
            if name and not _is_tested_for(node, source):
                yield Gap(node, name, advice_for(name))
        if imports_it:
            yield from _limits(node, source)


def _limits(node: ast.AST, source: PythonSource) -> Iterator[Gap]:
    """Uses of a name that the adapter has, for more than it can do."""
    if isinstance(node, ast.Attribute) and node.attr != "LINEAR":
        name = original_name(source.qualified(node) or "")
        is_format = name.startswith("tensorrt.TensorFormat.") and not _lacking(name, source)
        if is_format and node.attr.isupper() and not _is_only_compared(node, source):
            yield Gap(node, name, adapter.FORMATS)
    elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "add_trip_limit":
        limit = node.args[0] if node.args else None
        if not _comes_from(limit, "add_constant", source):
            yield Gap(node, "add_trip_limit", adapter.LOOP_LIMIT)
    elif isinstance(node, ast.Call) and (dotted_name(node.func) or "").endswith("cuModuleLoadData"):
        if not any("nvrtc" in name for name in _imported_names(source)):
            yield Gap(node, "cuModuleLoadData of code from elsewhere", adapter.BINARY_CODE)
    elif isinstance(node, ast.Subscript) and b"gpuarray" in source.code:
        is_strided = isinstance(node.slice, ast.Tuple) or getattr(node.slice, "step", None)
        kind = _class_of(node.value, source) if is_strided else None
        if kind and kind.__name__ == "GPUArray":
            yield Gap(node, "views of a GPUArray that are not contiguous", adapter.ARRAYS)


def _is_only_compared(node: ast.expr, source: PythonSource) -> bool:
    """A program that asks for a format uses its bit instead: `1 << int(format)`."""
    expressions = takewhile(lambda a: isinstance(a, ast.expr), source.syntax.ancestors(node))
    return any(isinstance(above, ast.Compare | ast.Dict) for above in expressions)


def _comes_from(node: ast.AST | None, method: str, source: PythonSource, depth: int = 0) -> bool:
    """Whether a tensor is the output of a layer that was added by this method."""
    if isinstance(node, ast.Name) and depth < 4:
        values = source.names.values(node)
        return bool(values) and all(_comes_from(v, method, source, depth + 1) for v in values)
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    if node.func.attr == "get_output":
        return _comes_from(node.func.value, method, source, depth)
    return node.func.attr == method


def all_nodes(source: PythonSource) -> Iterator[ast.AST]:
    for statement in source.syntax.statements:
        yield from source.syntax.own_nodes(statement)


def _is_tested_for(node: ast.Attribute, source: PythonSource) -> bool:
    """Whether only `hasattr` of this name leads here. The adapter answers that with False."""
    return source.guards.is_behind(node, _asks_for_attribute, node.attr)


def _asks_for_attribute(condition: Condition, name: str) -> bool:
    test, outcome, reason = condition
    if reason is Reason.DEMAND:
        return False
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return _asks_for_attribute(Condition(test.operand, not outcome), name)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        return any(_asks_for_attribute(Condition(value, outcome), name) for value in test.values)
    if outcome and isinstance(test, ast.Attribute) and test.attr == "is_shape_tensor":
        return "shape" in name  # the adapter has no shape tensors
    if not (outcome and isinstance(test, ast.Call) and dotted_name(test.func) == "hasattr"):
        return False
    return [getattr(argument, "value", None) for argument in test.args[1:]] == [name]


def _lacking(name: str | None, source: PythonSource) -> str | None:
    name = original_name(name or "")
    return look_up(name)[1] if is_nvidias(name, source) else None


def _lacking_attribute(node: ast.Attribute, source: PythonSource) -> str | None:
    if lacking := _lacking(source.qualified(node), source):
        return None if _lacking(source.qualified(node.value), source) else lacking
    kind = _class_of(node.value, source)
    return f"{kind.__name__}.{node.attr}" if kind and not hasattr(kind, node.attr) else None


def _lacking_method(node: ast.Attribute, imports_it: bool) -> str | None:
    """Where the object's class cannot be seen, only a name that is TensorRT's alone counts."""
    if "_" not in node.attr or node.attr not in adapter.ADVICE:
        return None
    receiver = (dotted_name(node.value) or "").lower()
    if node.attr == "load_library":
        return node.attr if receiver.endswith("registry") else None
    return node.attr if imports_it or receiver.endswith("network") else None


def _class_of(node: ast.AST | None, source: PythonSource, depth: int = 0) -> type | None:
    """The adapter's class for an expression, by its methods' annotations, where that is sure."""
    if depth > 8:
        return None
    if isinstance(node, ast.Call):
        made = _adapters(node.func, source)
        if made is None and isinstance(node.func, ast.Attribute):
            made = getattr(_class_of(node.func.value, source, depth + 1), node.func.attr, None)
        return _if_sealed(made if isinstance(made, type) else _returned_by(made))
    if isinstance(node, ast.arg):
        return _if_sealed(_adapters(node.annotation, source) if node.annotation else None)
    if not isinstance(node, ast.Name | ast.Attribute):
        return None
    values = [_value_of(target, source) for target in source.names.stores(node)]
    # `x = x.f()` would loop for ever, and a name with many values seldom has one class.
    values = [v for v in values if not (isinstance(v, ast.Constant) and v.value is None)]
    kinds = {_class_of(value, source, depth + len(values)) for value in values}
    return kinds.pop() if len(kinds) == 1 else None


def _adapters(node: ast.expr, source: PythonSource) -> object:
    name = original_name(source.qualified(node) or "")
    return look_up(name)[0] if is_nvidias(name, source) else None


def _returned_by(function: object) -> object:
    annotation = str(getattr(function, "__annotations__", {}).get("return", ""))
    pycuda = adapter.module_for("pycuda")
    classes = {
        **vars(adapter.module_for("tensorrt")),
        **vars(pycuda.driver),
        **vars(pycuda.gpuarray),
    }
    return classes.get(annotation.split(" | ")[0].rpartition(".")[2])


def _if_sealed(kind: object) -> type | None:
    """Programs may derive from the other classes, or add their own attributes to them."""
    return kind if isinstance(kind, type) and hasattr(kind, "__getattr__") else None


def _value_of(target: ast.AST, source: PythonSource) -> ast.AST | None:
    if isinstance(target, ast.arg):
        return target
    above = source.parent(target)
    if isinstance(above, ast.withitem):
        return above.context_expr
    return source.names.value_bound_to(target)
