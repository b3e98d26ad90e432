"""The project defines a CUDA name itself in some builds, and uses CUDA's in the others.

```diff
main.cu:
  #ifndef USE_CUBLAS
! #define cublasHandle_t int
  #endif
+ #if (defined(USE_HIP) || defined(__HIPCC__)) && !defined(cublasHandle_t)
+ #define cublasHandle_t hipblasHandle_t
+ #endif
```

An alias for the whole project would clash with that macro. So the fix adds the alias after the
`#endif`, for the builds that have not defined the name.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.names import table


@kernel_rule(trigger="define")
def stand_in_macro(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or source.is_read_by_torch:
        return
    cpp, branches, equivalents = source.cpp, source.branches, table().equivalents
    macros = [m for m in cpp.macros if m.name in equivalents and branches.is_live(m.body.start)]
    aliased = {macro.name for macro in macros if macro.body.text == equivalents[macro.name]}
    for macro in macros:
        group = branches.outermost_choice(macro.body.start)
        if not group or macro.name in aliased or cpp.text[group.end - 1] not in "\r\n":
            continue
        aliased.add(macro.name)
        lines = (
            f"#if ({source.layout.condition}) && !defined({macro.name})\n"
            f"#define {macro.name} {equivalents[macro.name]}\n#endif\n"
        )
        yield source.mechanical(
            cpp.after(cpp.line_start(macro.body.start)),
            f"Builds that skip this macro need HIP's name for {macro.name}.",
            Fix([source.insert(group.end, lines)]),
        )
