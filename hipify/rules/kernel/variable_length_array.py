"""clang does not let an array of run-time length have an initialiser, which GCC allows.

```diff
main.cu:
  void copy(int planes) {
-   cudaSurfaceObject_t surfaces[planes] = {0};
+   cudaSurfaceObject_t surfaces[planes];
+   __builtin_memset(surfaces, 0, sizeof surfaces);
!   int sizes[planes] = {1};
!   std::string names[planes] = {};
  }
```

nvcc passes the host code of a `.cu` file to GCC, and hipcc passes it to clang. The fix fills an
array of numbers or pointers with zeros. For any other, use `std::vector`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Declaration, Token, kernel_rule

_ZEROS = re.compile(r"\s*=\s*\{\s*(?:0[.0fuUlL]*|NULL|nullptr|false)?\s*\}\s*;")
_PLAIN_TYPE = re.compile(
    r"(?:(?:un)?signed|char|short|int|long|float|double|bool|size_t|u?int\d+_t|cuda\w+_t| )+"
)


@kernel_rule()
def variable_length_array(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.is_read_by_hipcc:
        return
    for brackets in source.search(r"\[[A-Za-z_]\w*\]\s*=\s*\{"):
        name, length = source.cpp.before(brackets.start), source.cpp.after(brackets.start + 1)
        if source.has_macro(length.text) or source.cpp.is_member(name):
            continue
        array = source.local_declaration_of(name)
        if array and array.name == name and _varies(source, length):
            message = f"hipcc refuses to initialise {name.text}, whose length is not a constant."
            if fix := _zero_filled(source, array, length.end + 1):
                yield source.mechanical(name, message, fix)
            else:
                yield source.manual(name, f"{message} Use std::vector, or assign the elements.")


def _zero_filled(source: CudaSource, array: Declaration, end: int) -> Fix | None:
    """The fix for a statement that sets every element to zero, if its bytes are then all zero."""
    zeros, name = _ZEROS.match(source.cpp.masked, end), array.name.text
    is_plain = array.pointers or _PLAIN_TYPE.fullmatch(array.type)
    if not zeros or not is_plain or array.qualifiers or source.cpp.directive_at(end):
        return None
    indent = source.indent_at(array.name.start)
    return Fix(
        [source.edit(zeros.span(), f";\n{indent}__builtin_memset({name}, 0, sizeof {name});")]
    )


def _varies(source: CudaSource, name: Token) -> bool:
    """Outside the function, the name may as well be a template's parameter or an enumerator."""
    length = source.local_declaration_of(name)
    if not length:
        return False
    return length.is_parameter or length.qualifiers.isdisjoint(("const", "constexpr"))
