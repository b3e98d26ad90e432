"""The project defines a CUDA name itself in some builds, and takes CUDA's in the others.

```diff
main.cu:
  #ifndef USE_CUBLAS
! #define cublasHandle_t int
  #endif
+ #if (defined(USE_HIP) || defined(__HIPCC__)) && !defined(cublasHandle_t)
+ #define cublasHandle_t hipblasHandle_t
+ #endif
```

An alias for the whole project would clash with the stand-in, so the name gets one of its own,
after the `#endif`, for the builds that have not defined it.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule


@kernel_rule("define")
def stand_in_macro(source: CudaSource) -> Iterator[Report]:
    if not source.may_use_cuda or source.is_read_by_torch:
        return
    cpp, sides, twins = source.cpp, source.sides, table().twins
    macros = [m for m in cpp.macros if m.name in twins and sides.is_live(m.body.start)]
    aliased = {macro.name for macro in macros if macro.body.text == twins[macro.name]}
    for macro in macros:
        group = sides.outermost_choice(macro.body.start)
        if not group or macro.name in aliased or cpp.text[group.end - 1] not in "\r\n":
            continue
        aliased.add(macro.name)
        lines = (
            f"#if ({source.layout.condition}) && !defined({macro.name})\n"
            f"#define {macro.name} {twins[macro.name]}\n#endif\n"
        )
        yield Repair(
            cpp.after(cpp.line_start(macro.body.start)),
            f"Builds that pass over this stand-in need HIP's twin of {macro.name}.",
            [(group.end, group.end, lines)],
        )
