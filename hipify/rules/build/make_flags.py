"""A Makefile's variable contains flags or libraries that only CUDA has.

```diff
Makefile:
+ ifeq ($(USE_HIP),1)
+ LIBS = $(HIP_LDFLAGS) -lhipblas -lm
+ else
! LIBS = -lcublas -lm
+ endif
  app: app.cu
      nvcc -o $@ $< $(LIBS)
```

A flag that other programs have too, such as `-G`, counts only if its variable reaches nvcc.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, file_rule
from rocm_migrate.hipify.build.make.port import TRIGGER, branched, is_ported_here
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile


@file_rule(MAKEFILES, model=Makefile, trigger=(*TRIGGER, "include ", "-flto"))
def make_flags(makefile: Makefile) -> Iterator[Finding]:
    if is_ported_here(makefile):
        kinds = (Kind.ASSIGNMENT, Kind.DEFINE, Kind.OTHER)
        yield from branched(makefile, kinds, "The HIP build cannot use {}.".format)
