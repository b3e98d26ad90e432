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
and the assignment of a list to a `half2`. The fixes mean the same to both compilers.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import ARITHMETIC_TYPES, PAIR_TYPES, VECTOR_TYPES

_TYPES = tuple(name for name in VECTOR_TYPES if not name.endswith("1"))
_DECLARATOR = re.compile(r"\s*(?:const\b\s*)?(\w*)\s*((?:\[[^][]*\]\s*)*)(=?)\s*\{")
_DESIGNATOR = re.compile(r"\.([xyzw])\s*=\s*")
_NUMBER = re.compile(r"[-+]?\s*(?:\.?\d[\w.+-]*|(?:FLT|DBL|INT)_(?:MAX|MIN)|INFINITY)")
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)[fFuUlL]*")


@kernel_rule(trigger=(*_TYPES, *PAIR_TYPES))
def vector_initializer(source: CudaSource) -> Iterator[Finding]:
    if source.path.endswith(".c") or not source.may_use_cuda:
        return
    for kind, brace, dimensions, is_copy in (*_declarations(source), *_assignments(source)):
        if kind in PAIR_TYPES:
            edits = [source.insert(brace.start, kind)]
        else:
            edits = list(_edits(source, brace, int(kind[-1]), dimensions, is_copy))
        if edits:
            message = f"HIP's {kind} refuses this list, or gives every component its one value."
            yield source.mechanical(brace, message, Fix(edits))


def _declarations(source: CudaSource) -> Iterator[tuple[str, Token, int, bool]]:
    """Each list's type, opening brace and array dimensions, and whether an `=` comes before it."""
    cpp = source.cpp
    for kind in source.find(*_TYPES):
        at = kind.end
        while found := _DECLARATOR.match(cpp.masked, at):
            if cpp.before(kind.start).text in ("struct", ")", "->") or source.defines(kind.text):
                break
            brace = cpp.after(found.end() - 1)
            yield kind.text, brace, found[2].count("["), bool(found[3])
            listed = cpp.listed(brace)
            comma = cpp.after(listed[1] + 1) if listed and found[1] else None
            if not comma or comma.text != ",":
                break
            at = comma.end


def _assignments(source: CudaSource) -> Iterator[tuple[str, Token, int, bool]]:
    cpp = source.cpp
    for sign in source.search(r"=\s*\{"):
        name = cpp.before(sign.start)
        is_statement = cpp.before(name.start).text in (";", "{", "}", ")", "else")
        if is_statement and source.has_type(name, *_TYPES, *PAIR_TYPES):
            declaration = source.declaration_of(name)
            if declaration and not source.defines(declaration.type):
                yield declaration.type, cpp.after(sign.end - 1), 0, True


def _edits(
    source: CudaSource, brace: Token, size: int, dimensions: int, is_copy: bool
) -> Iterator[Edit]:
    items, _ = source.cpp.listed(brace) or ([], 0)
    items = [item for item in items if item.text]  # a trailing comma
    if not items:
        return
    if not dimensions:
        yield from _components(source, items, size, is_copy)
    elif len(items) == 1 and _ZERO.fullmatch(items[0].text):
        yield source.edit(items[0], "")
    elif all(_is_scalar(source, item) for item in items):
        for at in range(0, len(items), size):
            group = items[at : at + size]
            yield source.insert(group[0].start, "{")
            yield source.insert(group[-1].end, ", 0" * (size - len(group)) + "}")
    else:
        for item in (item for item in items if item.text.startswith("{")):
            yield from _edits(source, source.cpp.after(item.start), size, dimensions - 1, True)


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
    is_component = re.fullmatch(r"[\w.\[\]]+\.[xyzw]", item.text)
    return bool(_NUMBER.fullmatch(item.text) or is_component) or source.has_type(
        item, *ARITHMETIC_TYPES
    )
