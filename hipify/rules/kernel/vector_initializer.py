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

A single value of an unknown type may be a number or a whole vector. The HIP build passes it through
`cuda_to_hip::in_braces`, which gives CUDA's result for both.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Edit, Finding, Fix
from rocm_migrate.hipify.analysis.expression_types import (
    BUILT_IN_INDEX,
    assigned_variable,
    member_of,
    returned_type,
    type_of,
)
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import ARITHMETIC_TYPES, PAIR_TYPES, VECTOR_TYPES
from rocm_migrate.hipify.catalog.shim import SELECTOR
from rocm_migrate.hipify.output.selector import for_hip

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
_CONSTRUCTOR = re.compile(r"\b(\w+)\s*\(([^(){};]*)$")
_BEFORE_A_BODY = ("struct", "operator", "->")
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
    found = (*_assignments(source), *_member_initializers(source), *_declarations(source))
    lists = {each.brace: each for each in found}
    for kind, brace, lengths, is_copy in lists.values():
        if kind in _TYPES and not lengths and (value := _only_unknown_value(source, brace)):
            yield _number_or_vector(source, kind, value)
            continue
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
            before = cpp.before(kind.start).text
            is_aligned_struct = before == ")" and not found[1] and not cpp.directive_at(kind.start)
            if before in _BEFORE_A_BODY or is_aligned_struct or source.defines(kind.text):
                break
            brace = cpp.after(found.end() - 1)
            yield _List(kind.text, brace, re.findall(r"\[\s*([^]]*)", found[2]), bool(found[3]))
            listed = cpp.listed(brace)
            comma = cpp.after(listed[1] + 1) if listed and found[1] else None
            if not comma or comma.text != ",":
                break
            at = comma.end


def _assignments(source: CudaSource) -> Iterator[_List]:
    """The lists that are assigned or returned."""
    cpp = source.cpp
    for opening in source.search(r"=\s*\{|return\s*\{"):
        if opening.text.startswith("return"):
            kind, wanted = returned_type(source, opening.start), _TYPES
        else:
            target, wanted = assigned_variable(source, opening.start), (*_TYPES, *PAIR_TYPES)
            kind = type_of(source, target) if target and cpp.discards_value(target.start) else None
        if kind and kind in wanted and not source.defines(kind):
            yield _List(kind, cpp.after(opening.end - 1))


def _member_initializers(source: CudaSource) -> Iterator[_List]:
    """A parameter that is not a plain number is taken for a vector, as in `origin{ray.origin}`."""
    cpp = source.cpp
    for colon in source.search(r"\)\s*(?:noexcept\s*)?:(?=\s*\w+\s*[({])"):
        head = _CONSTRUCTOR.search(cpp.masked, max(colon.start - 600, 0), colon.start)
        if not head:
            continue
        parameters = (re.findall(r"\w+", each.partition("=")[0]) for each in head[2].split(","))
        others = {p[-1] for p in parameters if p and not set(p).intersection(ARITHMETIC_TYPES)}
        joint = colon
        while joint is colon or joint.text == ",":
            name = cpp.after(joint.end)
            opening = cpp.after(name.end)
            if opening.text not in ("(", "{") or not (listed := cpp.listed(opening)):
                break
            values, end = listed
            is_copy = len(values) == 1 and others.intersection(re.findall(r"\w+", values[0].text))
            if opening.text == "{" and not is_copy and source.may_have_type(name.text, _TYPES):
                member = member_of(source, head[1], name.text)
                if member and member.is_a(*_TYPES) and not source.defines(member.type):
                    yield _List(member.type, opening, is_copy=False)
            joint = cpp.after(end + 1)


def _only_unknown_value(source: CudaSource, brace: Token) -> Token | None:
    """The only value in a list, if it may be a number as well as a whole vector."""
    items, _ = source.cpp.listed(brace) or ([], 0)
    if len(items) != 1 or items[0].text.startswith(("{", SELECTOR, "cuda_to_hip::")):
        return None
    value = items[0]
    if _DESIGNATOR.match(value.text) or not _is_one_value(source, value):
        return None
    is_known = _is_scalar(source, value) or _is_vector(source, value)
    return None if is_known else value


def _is_vector(source: CudaSource, value: Token) -> bool:
    """Arithmetic on a vector gives a vector too."""
    operands = [value] if "(" in value.text else source.cpp.search(_OPERAND, value.start, value.end)
    return any(
        type_of(source, operand) in (*VECTOR_TYPES, "dim3", BUILT_IN_INDEX)
        for operand in (value, *operands)
    )


def _number_or_vector(source: CudaSource, kind: str, value: Token) -> Finding:
    message = f"If this is a number, HIP's {kind} does not set the other components to zero."
    if "," in _outside_parentheses(value.text):  # it would split the selector's arguments
        return source.manual(value, f"{message} Then write the zeros yourself.", blocking=False)
    text = f"cuda_to_hip::in_braces<{kind}>({source.text(value)})"
    return source.mechanical(value, message, for_hip(source, value, text))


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
        return type_of(source, item) in ARITHMETIC_TYPES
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
    bodies = ((macro.name, _outside_parentheses(macro.body.text)) for macro in source.cpp.macros)
    return {name for name, body in bodies if _EXPANDS_TO_A_LIST.search(body)}


def _outside_parentheses(text: str) -> str:
    while (flat := re.sub(r"\([^()]*\)", "", text)) != text:
        text = flat
    return text
