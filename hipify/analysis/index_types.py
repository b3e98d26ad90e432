"""The conversions between `uint3`, `dim3` and the built-in indices that only CUDA has."""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.expression_types import BUILT_IN_INDEX, can_be_repeated, type_of
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Token

_NOT_IN_HIP = {("uint3", "dim3"), ("dim3", "uint3"), (BUILT_IN_INDEX, "uint3")}
_MAKERS = {"dim3": "dim3", "uint3": "make_uint3"}


def converted_by_components(source: CudaSource, value: Token, to: str) -> Iterator[Finding]:
    """The finding for a value that code converts to `uint3` or `dim3`, if HIP cannot do that."""
    kind = type_of(source, value)
    if (kind, to) not in _NOT_IN_HIP or source.defines_for_hip("uint3"):
        return
    message = f"HIP does not convert a {kind} to a {to}, so this does not compile."
    first = source.cpp.after(value.start)
    if first.text == "make_uint3":
        yield source.mechanical(value, message, Fix([source.edit(first, "dim3")]))
    elif can_be_repeated(value):
        parts = ", ".join(f"{value.text}.{axis}" for axis in "xyz")
        is_constant = to == "uint3" and _may_be_constant(source, value)  # make_uint3 is not
        text = f"(uint3{{{parts}}})" if is_constant else f"{_MAKERS[to]}({parts})"
        yield source.mechanical(value, message, Fix([source.edit(value, text)]))
    else:
        advice = f"Store it in a variable, and pass its x, y and z to {_MAKERS[to]}."
        yield source.manual(value, f"{message} {advice}")


def _may_be_constant(source: CudaSource, value: Token) -> bool:
    function = source.function_at(value.start)
    if not function:
        return True
    statement = source.cpp.masked[function.body.start : value.start].rpartition(";")[2]
    return "constexpr" in function.head.text + statement
