"""With relocatable device code, clang fails to link a static device variable that the host uses.

```diff
CMakeLists.txt:
  set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
kernel.cu:
! static __constant__ float gain;
+ #if defined(USE_HIP) || defined(__HIPCC__)  // with -fgpu-rdc, the host must name it first
+ static inline const volatile void *gain_for_host() { return &gain; }
+ #endif
  __global__ void scale(float *x) { *x *= gain; }
  void set(float value) { cudaMemcpyToSymbol(gain, &value, sizeof value); }
```

clang renames such a variable when it sees the host use it. A kernel that comes before that use
keeps the old name, and the linker reports an undefined symbol. The fix puts a use before the
kernels.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_REASON = "with -fgpu-rdc, the host must name it first"
_QUALIFIER = r"__(?:device|constant)__"
_DECLARATION = (
    rf"\b(?:static\s+(?:const\s+)?{_QUALIFIER}|{_QUALIFIER}\s+static)\b"
    r"[^;(){}=]{1,200}(?:=[^;]{1,8000})?;"
)
_RELOCATABLE = re.compile(
    rb"SEPARABLE_COMPILATION|-rdc\b|relocatable-device-code|\s-dc\s|device-c\b"
)


@kernel_rule(trigger="Symbol")
def static_symbol(source: CudaSource) -> Iterator[Finding]:
    declarations = source.search(_DECLARATION)
    if not declarations or not source.project.fact(_has_relocatable_code):
        return
    cpp = source.cpp
    names = (name for name in source.cpp.names if re.fullmatch(r"cuda\w*Symbol\w*", name))
    used = {
        word
        for call in source.calls(*names)
        for a in call.arguments
        for word in re.findall(r"\w+", a.text)
    }
    for declaration in declarations:
        if source.function_at(declaration.start) or cpp.directive_at(declaration.start):
            continue
        declared = re.findall(
            r"(\w+)\s*(?:\[[^]]*\]\s*)*(?=[,;])", declaration.text.partition("=")[0] + ";"
        )
        wanted = [name for name in declared if name in used and f"{name}_for_host" not in cpp.names]
        before = cpp.before(declaration.start)
        is_template = before.text == ">" and not cpp.directive_at(before.start)
        if not wanted or is_template:
            continue
        uses = "".join(
            f"static inline const volatile void *{n}_for_host() {{ return &{n}; }}\n"
            for n in wanted
        )
        lines = f"#if {source.layout.condition}  // {_REASON}\n{uses}#endif\n"
        end = cpp.line_end(declaration.end - 1)
        if not cpp.token(declaration.end, end).text:
            message = f"With relocatable device code, clang fails to link the static {wanted[0]}."
            yield source.mechanical(declaration, message, Fix([source.insert(end, lines)]))


def _has_relocatable_code(project: Project) -> bool:
    files = project.glob(*BUILD_FILES, "setup.py")
    return any(_RELOCATABLE.search(project.read(path) or b"") for path in files)
