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
built-in rules get the flags through `CPPFLAGS`. A source that includes Thrust or CUB is given to
hipcc instead, since the host compiler cannot compile ROCm's versions.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.make import thrust
from rocm_migrate.hipify.build.make.port import HOST_TRIGGER, Port, is_ported_here, port_of
from rocm_migrate.hipify.build.make.switch import HAS_THRUST, HOST_FLAGS, HostFlags, switch_needs
from rocm_migrate.hipify.build.sides import is_shared
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile, Statement


@file_rule(MAKEFILES, model=Makefile, trigger=HOST_TRIGGER)
def make_host_code(makefile: Makefile) -> Iterator[Finding]:
    if not is_ported_here(makefile):
        return
    port = port_of(makefile)
    family = port.family
    if not port.builds_for_a_gpu:
        return
    yield from _thrust_sources(makefile, port)
    ported = {s.name for s in family.hip_assignments if HOST_FLAGS in s.body.text}
    for name, statement in _variables(makefile, port).items():
        where = statement.start, statement.end
        if name in ported:
            yield makefile.works(where, f"Ported already: {name} has HIP's flags.")
            continue
        needs = [HostFlags(makefile.path, name), *switch_needs(family, HOST_FLAGS)]
        message = f"Host code that calls CUDA needs HIP's headers and -DUSE_HIP in {name}."
        yield makefile.mechanical(where, message, Fix(needs=needs))


def _thrust_sources(makefile: Makefile, port: Port) -> Iterator[Finding]:
    family = port.family
    if not family.host_sources_with_thrust:
        return
    if port.uses_built_in_rules:
        users = [s for s in makefile.statements if s.kind is Kind.RULE]
        users = users if makefile.path in family.entries else []
    else:
        translations = ((s, port.translation(s)) for s in makefile.statements)
        users = [s for s, result in translations if result and HAS_THRUST in result.text]
    lines = thrust.switch_lines(family, port.uses_built_in_rules)
    if users and not family.hip_lines.issuperset(lines):
        message = "Sources that include Thrust or CUB need hipcc, and get the host compiler."
        yield makefile.mechanical(
            users[0].span, message, Fix(needs=switch_needs(family, "", lines))
        )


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
