"""A Makefile's variable names nvcc, or lists NVIDIA's GPUs.

```diff
Makefile:
+ ifeq ($(USE_HIP),1)
+ override NVCC = $(HIPCC) $(HIPCC_FLAGS)
+ endif
! NVCC = nvcc
  app: app.cu
      $(NVCC) -o $@ $<
```

The assignments stay as they are. The overrides go into one block at the top of the Makefile,
which `make USE_HIP=1 HIP_ARCH=gfx942` switches on.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.make.family import references
from rocm_migrate.hipify.build.make.port import TRIGGER, is_ported_here, port_of
from rocm_migrate.hipify.build.make.switch import switch_needs
from rocm_migrate.hipify.build.sides import is_shared
from rocm_migrate.languages.make import MAKEFILES, Makefile


@file_rule(MAKEFILES, model=Makefile, trigger=TRIGGER)
def make_compiler(makefile: Makefile) -> Iterator[Finding]:
    if not is_ported_here(makefile):
        return
    port = port_of(makefile)
    family = port.family
    ported = {statement.name for statement in family.hip_assignments}
    shared = [s for s in makefile.statements if is_shared(s)]
    for name, value in sorted(port.overrides.items()):
        if name in family.definitions:
            uses = [s for s in shared if s.name == name]
        else:
            uses = [s for s in shared if name in references(s.body.text)]
        if not uses:
            continue
        where = uses[0].start, uses[0].end
        if name in ported:
            yield makefile.works(where, f"Ported already: the HIP build overrides {name}.")
            continue
        what = "nvcc; USE_HIP=1 makes it hipcc" if value else "NVIDIA's GPUs; HIP_ARCH names AMD's"
        needs = switch_needs(family, lines=[f"override {name} = {value}".rstrip()])
        yield makefile.mechanical(where, f"{name} names {what}.", Fix(needs=needs))
