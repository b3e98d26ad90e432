"""Braces initialize HIP's vector types differently, because those are not plain structs.

```diff
kernel.cu:
  __global__ void fill(float4 *out) {
-   float4 first{1};
+   float4 first{1, 0, 0, 0};
-   float4 rest[2] = {0};
+   float4 rest[2] = {};
    out[0] = first, out[1] = rest[1];
  }
```

CUDA sets the components that are left out to zero. HIP copies a single value to all components, or
does not compile. It also refuses designators such as `.x = 1`, a flat list for an array of vectors,
and the assignment of a list to a `half2`. The fixes mean the same to both compilers. A flat list
for an array with several dimensions must be changed by hand.

A single value of an unknown type, such as the result of your own function, counts as a whole vector
and is not reported.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Edit, Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import ARITHMETIC_TYPES, PAIR_TYPES, VECTOR_TYPES

_TYPES = tuple(name for name in VECTOR_TYPES if not name.endswith("1"))
_DECLARATOR = re.compile(r"\s*(?:const\b\s*)?(\w*)\s*((?:\[[^][]*\]\s*)*)(=?)\s*\{")
_DESIGNATOR = re.compile(r"\.([xyzw])\s*=\s*")
_NUMBER = re.compile(r"\.?\d[\w.]*|(?:FLT|DBL|INT)_(?:MAX|MIN)|INFINITY")
_OPERAND = r"(?:\[[^][]*\]|[^-+*/(),\s])+"
_MATH = re.compile(
    r"(?:std::|__)?(?:a?(?:sin|cos|tan)h?|r?sqrt|exp|log|pow|floor|ceil|round|f?(?:abs|min|max))f?"
)
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)[fFuUlL]*")
_COMPONENT = re.compile(r"(?:[\w.]|\[[^][]*\])+\.[xyzw]")
_ELEMENT = re.compile(r"\w+(?:\[[^][]*\])+")
# The body of a class or a function, or a list whose length the preprocessor or a template decides.
_CANNOT_BE_COUNTED = re.compile(r"[;#]|\.\.\.|__VA_ARGS__")
_EXPANDS_TO_A_LIST = re.compile(r",|__VA_ARGS__")


class _List(NamedTuple):
    kind: str
    brace: Token
    lengths: Sequence[str] = ()  # of an array, one for each dimension
    is_copy: bool = True  # whether an `=` comes before it


class _NeedsBraces(Exception):
    """A flat list is spread over several dimensions, whose lengths may be any expression."""


@kernel_rule(trigger=(*_TYPES, *PAIR_TYPES))
def vector_initializer(source: CudaSource) -> Iterator[Finding]:
    if source.path.endswith(".c") or not source.may_use_cuda:
        return
    for kind, brace, lengths, is_copy in (*_declarations(source), *_assignments(source)):
        try:
            if kind in PAIR_TYPES:
                edits = [source.insert(brace.start, kind)]
            else:
                edits = list(_edits(source, brace, int(kind[-1]), lengths, is_copy))
        except _NeedsBraces:
            advice = "Put braces around each row, and around each vector in it."
            yield source.manual(brace, f"HIP's {kind} refuses this flat list. {advice}")
            continue
        if edits:
            message = f"HIP's {kind} refuses this list, or gives every component its one value."
            yield source.mechanical(brace, message, Fix(edits))


def _declarations(source: CudaSource) -> Iterator[_List]:
    cpp = source.cpp
    for kind in source.find(*_TYPES):
        at = kind.end
        while found := _DECLARATOR.match(cpp.masked, at):
            if cpp.before(kind.start).text in ("struct", ")", "->") or source.defines(kind.text):
                break
            brace = cpp.after(found.end() - 1)
            yield _List(kind.text, brace, re.findall(r"\[\s*([^]]*)", found[2]), bool(found[3]))
            listed = cpp.listed(brace)
            comma = cpp.after(listed[1] + 1) if listed and found[1] else None
            if not comma or comma.text != ",":
                break
            at = comma.end


def _assignments(source: CudaSource) -> Iterator[_List]:
    cpp = source.cpp
    for sign in source.search(r"=\s*\{"):
        name = cpp.before(sign.start)
        is_statement = cpp.before(name.start).text in (";", "{", "}", ")", "else")
        if is_statement and source.has_type(name, *_TYPES, *PAIR_TYPES):
            declaration = source.declaration_of(name)
            if declaration and not source.defines(declaration.type):
                yield _List(declaration.type, cpp.after(sign.end - 1))


def _edits(
    source: CudaSource, brace: Token, size: int, lengths: Sequence[str], is_copy: bool
) -> Iterator[Edit]:
    items, _ = source.cpp.listed(brace) or ([], 0)
    items = [item for item in items if item.text]  # a trailing comma
    if not items:
        return
    if not lengths:
        edits = list(_components(source, items, size, is_copy))
        yield from edits if edits and all(_is_one_value(source, item) for item in items) else ()
    elif len(items) == 1 and _ZERO.fullmatch(items[0].text):
        yield source.edit(items[0], "" if lengths[0] else "{}")  # `[]` takes its length from here
    elif all(_is_scalar(source, item) for item in items):
        if len(lengths) > 1:
            raise _NeedsBraces
        for at in range(0, len(items), size):
            group = items[at : at + size]
            yield source.insert(group[0].start, "{")
            yield source.insert(group[-1].end, ", 0" * (size - len(group)) + "}")
    else:
        for item in (item for item in items if item.text.startswith("{")):
            yield from _edits(source, source.cpp.after(item.start), size, lengths[1:], True)


def _components(source: CudaSource, items: list[Token], size: int, is_copy: bool) -> Iterator[Edit]:
    if len(items) == 1 and not _DESIGNATOR.match(items[0].text):
        is_right_by_chance = not is_copy and _ZERO.fullmatch(items[0].text)
        if is_right_by_chance or not _is_scalar(source, items[0]):
            return
    count = 0
    for item in items:
        if designator := _DESIGNATOR.match(item.text):
            skipped = max("xyzw".index(designator[1]) - count, 0)
            yield source.edit((item.start, item.start + designator.end()), "0, " * skipped)
            count += skipped
        count += 1
    if count < size:
        yield source.insert(items[-1].end, ", 0" * (size - count))


def _is_scalar(source: CudaSource, item: Token) -> bool:
    """Anything else may be a whole vector, which the braces only copy."""
    operands = list(source.cpp.search(_OPERAND, item.start, item.end))
    return bool(operands) and all(_is_number(source, operand) for operand in operands)


def _is_number(source: CudaSource, item: Token) -> bool:
    if _ELEMENT.fullmatch(item.text):
        array = source.declaration_of(source.cpp.after(item.start))
        return bool(array and array.type in ARITHMETIC_TYPES)
    if _COMPONENT.fullmatch(item.text):
        owner = source.cpp.before(item.end - 2)
        return source.has_type(owner, *VECTOR_TYPES) or not source.includes_any(
            _has_vector_member, item.text[-1]
        )
    if item.text in ARITHMETIC_TYPES or _MATH.fullmatch(item.text):  # a cast or a call
        return True
    return bool(_NUMBER.fullmatch(item.text)) or source.has_type(item, *ARITHMETIC_TYPES)


def _has_vector_member(source: CudaSource, name: str) -> bool:
    """As in `struct Axes { float3 x, y, z; }`."""
    alike = source.tree.globals.get(name, []) if source.may_have_type(name, _TYPES) else []
    return any(member.is_member and member.is_a(*_TYPES) for member in alike)


def _is_one_value(source: CudaSource, item: Token) -> bool:
    if _CANNOT_BE_COUNTED.search(item.text):
        return False
    first = source.cpp.after(item.start).text
    return not source.has_macro(first) or not source.includes_any(_has_list_macro, first)


def _has_list_macro(source: CudaSource, name: str) -> bool:
    return name in source.fact(_list_macros)


def _list_macros(source: CudaSource) -> set[str]:
    """The macros that expand to several values, as `#define ORIGIN 0, 0` does."""
    names = set()
    for macro in source.cpp.macros:
        body = macro.body.text
        while (flat := re.sub(r"\([^()]*\)", "", body)) != body:
            body = flat
        if _EXPANDS_TO_A_LIST.search(body):
            names.add(macro.name)
    return names
