"""A recipe names `nvcc` directly, or has flags that only CUDA has.

```diff
Makefile:
  app: app.cu
+ ifeq ($(USE_HIP),1)
+     $(HIPCC) $(HIPCC_FLAGS) -O3 -o app app.cu
+ else
!     nvcc -arch=sm_80 -O3 -o app app.cu
+ endif
```

hipcc treats every file after a source as a source, so object files there get `-x none`.
`-cubin` and `-fatbin` become `--genco`, and `-lib` becomes `ar`. A `-dlink` step writes an empty
object, and hipcc links the program instead of the host compiler.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, file_rule
from rocm_migrate.hipify.build.make.port import HOST_TRIGGER, branched, is_ported_here, port_of
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile


@file_rule(MAKEFILES, model=Makefile, trigger=HOST_TRIGGER)
def make_recipe(makefile: Makefile) -> Iterator[Finding]:
    if is_ported_here(makefile) and port_of(makefile).builds_for_a_gpu:
        message = "The HIP build needs its own form of this command, because of {}."
        yield from branched(makefile, [Kind.RECIPE], message.format)
