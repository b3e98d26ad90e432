"""clang needs the keyword `template` before a member template of a dependent type. nvcc does not.

```diff
kernel.cu:
  template <class T, int N> __device__ void copy(Tile<T> &tile, T *out, Table table) {
-   Convert<T, float>::store<N>(out);
+   Convert<T, float>::template store<N>(out);
-   tile.fill<N>(0);
+   tile.template fill<N>(0);
    Convert<int, float>::store<N>(out);
    table.read<T>(out);
    if (tile.size < N && N > (tile.size)) return;
    both(tile.x<N, N>(tile.y));
  }
```

Without it, clang reads `<` as a comparison, and the file does not compile. The fix is standard C++.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

# With a space on both sides of `<`, as in `both(p.x < width, y > (top))`, it is a comparison.
_MEMBER_CALL = r"(?:::|\.|->)\s*\w+(?:<| <(?! ))(?!<)[\w\s,:*<>+-]{1,200}> ?\("
_OWNER = re.compile(r"(?<![\w.>:])(?:\w+::)*(\w+)\s*(<[^;(){}]*>|\[[^][]*\])?\s*$")


@kernel_rule(trigger=("template <", "template<"))
def dependent_template(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.is_read_by_hipcc:
        return
    for call in source.search(_MEMBER_CALL):
        name = source.cpp.after(call.start + (1 if call.text[0] == "." else 2))
        if _is_dependent(source, call) and not _is_comparison(source, name, call):
            message = f"hipcc does not compile this call unless `template` precedes {name.text}."
            yield source.mechanical(name, message, Fix([source.insert(name.start, "template ")]))


def _is_dependent(source: CudaSource, call: Token) -> bool:
    """Whether the type to the left of the member is written with a template parameter."""
    cpp, function = source.cpp, source.function_at(call.start)
    start = max(cpp.line_start(call.start), call.start - 200)
    owner = _OWNER.search(cpp.masked, start, call.start) if function else None
    if not function or not owner:
        return False
    if call.text.startswith("::"):
        written = owner[0]
    elif declaration := source.local_declaration_of(cpp.after(owner.start(1))):
        written = declaration.type
    else:
        return False
    return not function.template_parameters.isdisjoint(re.findall(r"\w+", written))


def _is_comparison(source: CudaSource, member: Token, call: Token) -> bool:
    """As in `both(p.x<a, b>(c))`: the member is data, or an argument is known only at run time."""
    if source.cpp.after(call.end).text == ")":
        return False
    is_data = member.text in ("x", "y", "z", "w") or source.declaration_of(member)
    if is_data and not source.includes_any(_has_function, member.text):
        return True
    words = source.cpp.search(r"(?<![\w:>])[A-Za-z_]\w*", member.end, call.end)
    return any(
        variable.is_parameter or variable.qualifiers.isdisjoint(("const", "constexpr"))
        for variable in map(source.local_declaration_of, words)
        if variable
    )


def _has_function(source: CudaSource, name: str) -> bool:
    return source.cpp.mentions(name) and bool(source.functions_named(name))
