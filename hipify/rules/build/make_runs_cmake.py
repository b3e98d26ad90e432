"""A Makefile runs CMake, so `make USE_HIP=1` has to pass the switch on.

```diff
Makefile:
  all:
+ ifeq ($(USE_HIP),1)
+     cmake -DUSE_HIP=ON $(if $(HIP_ARCH),"-DCMAKE_HIP_ARCHITECTURES=$(subst $() ,;,$(HIP_ARCH))") .
+ else
!     cmake .
+ endif
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
```

A command that only builds, installs or runs a script is left alone.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, file_rule
from rocm_migrate.hipify.build.cmake.switch import has_switch_below
from rocm_migrate.hipify.build.make.port import is_ported_here, port_of
from rocm_migrate.hipify.build.make.switch import IF_HIP
from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile

_CONFIGURES = re.compile(
    r"(?:^[@+-]*|[;&(]|\\\n)\s*(?:\w+=\S*\s+)*(?:cmake3?|\$[({]CMAKE[)}])"
    r"(?=\s)(?!\s+(?:--(?:build|install|version|workflow)|-[EP])\b)"
)
_OPTIONS = ' -DUSE_HIP=ON $(if $(HIP_ARCH),"-DCMAKE_HIP_ARCHITECTURES=$(subst $() ,;,$(HIP_ARCH))")'


@file_rule(MAKEFILES, model=Makefile, trigger=("cmake", "CMAKE"))
def make_runs_cmake(makefile: Makefile) -> Iterator[Finding]:
    if not is_ported_here(makefile) or not has_switch_below(makefile.project, makefile.folder):
        return
    for recipe in makefile.statements:
        body = recipe.body
        if recipe.kind is not Kind.RECIPE or side_of(recipe) is not Side.BOTH:
            continue
        for_hip = _CONFIGURES.sub(lambda cmake: cmake[0] + _OPTIONS, body.text)
        if for_hip == body.text or "USE_HIP" in body.text:
            continue
        message = "This configures CMake for CUDA, also under `make USE_HIP=1`."
        if port_of(makefile).translation(recipe):  # make-recipe gives it a branch
            yield makefile.manual(recipe.span, f"{message} Add -DUSE_HIP=ON in the HIP branch.")
        else:
            opening = f"{IF_HIP}\n{makefile.chars[recipe.start : body.start]}{for_hip}\nelse\n"
            edits = [makefile.insert(recipe.start, opening), makefile.insert(recipe.end, "\nendif")]
            yield makefile.mechanical(recipe.span, message, Fix(edits))
