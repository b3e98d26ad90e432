"""clang does not let an array of run-time length have an initialiser, which GCC allows.

```diff
main.cu:
! void copy(int planes) { cudaSurfaceObject_t surfaces[planes] = {0}; }
```

nvcc passes the host code of a `.cu` file to GCC, and hipcc to clang. Use `std::vector`, or
`memset`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule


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
            yield source.manual(
                name,
                f"hipcc refuses to initialise {name.text}, whose length is not a constant. Use "
                "std::vector, or memset.",
            )


def _varies(source: CudaSource, name: Token) -> bool:
    """Outside the function, the name may as well be a template's parameter or an enumerator."""
    length = source.local_declaration_of(name)
    if not length:
        return False
    return length.is_parameter or length.qualifiers.isdisjoint(("const", "constexpr"))
