"""A Makefile gives sources that use CUDA's API to the host compiler, which must find HIP's.

```diff
main.cpp:
  #include <cuda_runtime.h>
Makefile:
  app: main.o kernel.cu
      nvcc -o $@ $^
  main.o: main.cpp
!     $(CXX) $(CXXFLAGS) -c $<
+ ifeq ($(USE_HIP),1)
+ override CXXFLAGS += $(HIP_CPPFLAGS)
+ endif
```

The fix adds the `ifeq` block at the end of the file, where no later assignment can undo it. Make's
built-in rules get the flags through `CPPFLAGS`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.make.port import TRIGGER, Port, is_ported_here, port_of
from rocm_migrate.hipify.build.make.switch import HOST_FLAGS, HostFlags, switch_needs
from rocm_migrate.hipify.build.sides import is_shared
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile, Statement


@file_rule(MAKEFILES, model=Makefile, trigger=(*TRIGGER, "include "))
def make_host_code(makefile: Makefile) -> Iterator[Finding]:
    if not is_ported_here(makefile):
        return
    port = port_of(makefile)
    family = port.family
    if not (port.overrides or any(map(port.translation, family.statements))):
        return  # nothing here builds for a GPU
    ported = {s.name for s in family.hip_assignments if HOST_FLAGS in s.body.text}
    for name, statement in _variables(makefile, port).items():
        where = statement.start, statement.end
        if name in ported:
            yield makefile.works(where, f"Ported already: {name} has HIP's flags.")
            continue
        needs = [HostFlags(makefile.path, name), *switch_needs(family, HOST_FLAGS)]
        message = f"Host code that calls CUDA needs HIP's headers and -DUSE_HIP in {name}."
        yield makefile.mechanical(where, message, Fix(needs=needs))


def _variables(makefile: Makefile, port: Port) -> dict[str, Statement]:
    family = port.family
    shared = [s for s in makefile.statements if is_shared(s)]
    found: dict[str, Statement] = {}
    for statement in shared:
        for command in family.commands(statement):
            if port.compiles_host_code(statement, command) and (
                name := port.host_variable(command)
            ):
                found.setdefault(name, statement)
    if makefile.path in family.entries and port.uses_built_in_rules:
        for statement in [s for s in shared if s.kind is Kind.RULE][:1]:
            found.setdefault("CPPFLAGS", statement)
    return found
