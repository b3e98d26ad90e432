"""Finds host code that reads the properties of a device."""

import re
from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import LONGEST_CALL, Call, Code, Token

PROPERTY_TYPES = ("cudaDeviceProp", "getCurrentDeviceProperties", "getDeviceProperties")
_PRINTS = re.compile(r"printf\w*\s*\(|\bc(?:out|err|log)\s*<<")
_WRITES = re.compile(r"\s*(?:(?:[-+*/%|&^]|<<|>>)?=[^=]|\(|\+\+|--)")
_TAKES_ADDRESS = re.compile(r"(?:[(,=]\s*&|\+\+|--)[\s(]*$")
_OPENING = {")": "(", "]": "["}


def property_reads(source: CudaSource, *fields: str) -> Iterator[Token]:
    """Each whole expression that reads such a field, as `props[i].major` does, but not to print."""
    cpp = source.cpp
    for field in source.live(cpp.find(fields)):
        if cpp.before(field.start).text not in (".", "->") or _WRITES.match(cpp.masked, field.end):
            continue
        whole = cpp.token(expression_start(cpp, field), field.end)
        statement = re.split(r"[;{}]", cpp.masked[max(0, whole.start - 400) : whole.start])[-1]
        is_value = not _TAKES_ADDRESS.search(statement) and not _PRINTS.search(statement)
        if is_value and not source.branches.is_written_for_hip(field.start):
            yield whole


def is_of_properties(source: CudaSource, read: Token) -> bool:
    """Whether the object that the field is read from is declared as a device's properties."""
    owners = re.findall(r"\w+", re.sub(r"\[.*?\]", "", read.text))[-2:-1]
    return any(o in PROPERTY_TYPES or source.includes_any(_has_properties, o) for o in owners)


def _has_properties(source: CudaSource, name: str) -> bool:
    names = source.cpp.names
    is_near = name in names and not names.isdisjoint(PROPERTY_TYPES)
    return is_near and name in source.fact(_property_names)


def _property_names(source: CudaSource) -> frozenset[str]:
    declared = r"\bcudaDeviceProp\b[\s>*&]*(?:const\b[\s*&]*)?(\w+)"
    assigned = r"(\w+)\s*=[\s*]*[\w:]*get(?:Current)?DeviceProperties"
    return frozenset(
        n for pattern in (declared, assigned) for n in re.findall(pattern, source.cpp.masked)
    )


def expression_start(cpp: Code, last: Token) -> int:
    """Where the chain of members, calls and subscripts begins that ends with this name."""
    start = last.start
    while cpp.before(start).text in (".", "->", "::"):
        start = cpp.before(start).start
        while (closing := cpp.before(start)).text in _OPENING:
            start = _opening_of(cpp, closing)
        if cpp.before(start).text.isidentifier() and cpp.before(start).text != "return":
            start = cpp.before(start).start
    return start


def _opening_of(cpp: Code, closing: Token) -> int:
    depth = 0
    for at in range(closing.start, max(-1, closing.start - LONGEST_CALL), -1):
        depth += (cpp.masked[at] == closing.text) - (cpp.masked[at] == _OPENING[closing.text])
        if not depth:
            return at
    return closing.start


def attribute_queries(source: CudaSource, *attributes: str) -> Iterator[Call]:
    if source.cpp.names.isdisjoint(attributes):
        return
    for call in source.calls("cudaDeviceGetAttribute", "cuDeviceGetAttribute"):
        is_asked = len(call.arguments) == 3 and call.arguments[1].text in attributes
        if is_asked and not source.branches.is_written_for_hip(call.close):
            yield call


def answered(call: Call, value: int) -> tuple[Token, str]:
    """The whole query, and an expression that answers it with this value."""
    pointer = call.arguments[0].text
    target = pointer[1:].strip() if pointer.startswith("&") else f"*({pointer})"
    success = "cudaSuccess" if call.name.text.startswith("cuda") else "CUDA_SUCCESS"
    return Token("", call.name.start, call.close + 1), f"({target} = {value}, {success})"
