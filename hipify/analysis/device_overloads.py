"""Device functions that HIP has, but lacks or gets wrong for some types of argument."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.names import BFLOAT16_TYPES
from rocm_migrate.hipify.catalog.shim import each
from rocm_migrate.languages.cpp.tokens import Token

_CAST = re.compile(r"(?:\(|\w+_cast\s*<)\s*([\w\s]+?)\s*\*")
Test = Callable[[CudaSource, Token], bool]


class Overloads(NamedTuple):
    names: tuple[str, ...]
    what: str
    """The types, for the message."""
    shim: str
    may_be_called: Test


def _beside(*types: str) -> Test:
    """A template may be given any type that its file can see."""
    return lambda source, _: source.may_hold(*types)


def _pointee(source: CudaSource, name: Token, position: int) -> str | None:
    """The type that a pointer argument points to, where its declaration shows that."""
    call = source.cpp.call(name)
    if not call or position >= len(call.arguments):
        return None
    argument = call.arguments[position]
    if cast := _CAST.match(argument.text):
        return " ".join(cast[1].split())
    root = source.tree.root_of(argument)
    declaration = source.declaration_of(root) if root else None
    return declaration.type if declaration else None


def _may_be_float(source: CudaSource, name: Token) -> bool:
    return _pointee(source, name, 1) != "double"


def _is_long_long(source: CudaSource, name: Token) -> bool:
    return _pointee(source, name, 0) in ("long long", "long long int")


def _may_be_bfloat16(source: CudaSource, _: Token) -> bool:
    return source.may_hold(*BFLOAT16_TYPES) or source.reaches_header("cuda_bf16.h")


_ROWS = (
    Overloads(("__ldg",), "bfloat16 values", "bfloat16_load", _beside(*BFLOAT16_TYPES)),
    Overloads(("__ldg",), "ushort4", "ushort4_load", _beside("ushort4")),
    Overloads(
        each("h{}", "tanh 2tanh tanh_approx 2tanh_approx"),
        "bfloat16",
        "bfloat16_tanh",
        _may_be_bfloat16,
    ),
    Overloads(("__hmax_nan", "__hmin_nan"), "bfloat16", "half_arithmetic", _may_be_bfloat16),
    Overloads(
        each("__h{}2", "gt isnan bneu equ neu ltu leu gtu geu"),
        "bfloat16 that gives CUDA's results",
        "half_comparisons",
        _may_be_bfloat16,
    ),
    Overloads(("sincos", "sincospi"), "float", "float_sincos", _may_be_float),
    Overloads(
        each("atomic{}", "And Or Xor And_block Or_block Xor_block And_system Or_system Xor_system"),
        "long long",
        "signed_bit_atomics",
        _is_long_long,
    ),
)
NAMES = tuple(name for row in _ROWS for name in row.names)


def missing_overloads(source: CudaSource) -> Iterator[tuple[Token, Overloads]]:
    """For each row, the first use in the file that may need it."""
    for row in _ROWS:
        uses = source.find(*row.names) if source.cpp.mentions(*row.names) else ()
        for name in (use for use in uses if not source.defines_for_hip(use.text)):
            if source.is_read_by_hipcc and row.may_be_called(source, name):
                yield name, row
                break
