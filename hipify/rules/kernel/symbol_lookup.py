"""A CUDA library or function that is named in a string is not found on ROCm.

```diff
main.cu:
! void *driver = dlopen("libcuda.so.1", RTLD_NOW);
```

Strings are never translated. In the HIP build, use the names of HIP's library and functions.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.languages.cpp.spans import Nest

_LOOKUPS = ("dlopen", "dlsym", "dlvsym", "LoadLibrary", "LoadLibraryA", "GetProcAddress")
_LOOKUPS_BY_CUDA = ("cuGetProcAddress", "cudaGetDriverEntryPoint")
_NVIDIAS = re.compile(
    r'"((?:[^"\n]*/)?(?:(?:lib|nv)cuda|(?:lib)?(?:cudart|cublas|cufft|curand|cusparse|cusolver'
    r'|cudnn|nvrtc|nccl)|cu(?:da)?[A-Z])[\w.]*)"'
)


@kernel_rule(trigger=(*_LOOKUPS, *_LOOKUPS_BY_CUDA))
def symbol_lookup(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    if not source.find(*_LOOKUPS, *_LOOKUPS_BY_CUDA):
        return
    arguments = Nest(call.inside for call in source.calls(*_LOOKUPS, *_LOOKUPS_BY_CUDA))
    for string in source.search(r'" *"'):
        if name := _NVIDIAS.fullmatch(cpp.text, string.start, string.end):
            is_library = re.search(r"\.(?:so|dll|dylib)\b", name[1])
            if is_library or arguments.contains(string.start):
                yield source.manual(
                    string,
                    f"{name[1]} is looked up by name at run time, and ROCm does not have it. Name "
                    "ROCm's library or function in the HIP build.",
                    blocking=not name[1].endswith((".dll", ".dylib")),
                )
