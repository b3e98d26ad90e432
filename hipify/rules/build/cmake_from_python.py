"""A Python package is built by CMake, which has to be given `-DUSE_HIP=ON`.

```diff
setup.py:
  import subprocess
! subprocess.check_call(["cmake", "-S", ".", "-B", "build"])
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
```

It blocks unless the script passes on options from an environment variable, as scikit-build does
with `CMAKE_ARGS`, or its own arguments that start with `-D`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, TextFile, file_rule
from rocm_migrate.hipify.build.cmake.switch import has_switch_below

_RUNS_CMAKE = re.compile(
    r"""(?m)^[^#\n]*?([\[(]\s*f?["']cmake3?["' ]|=\s*f?["']cmake3?["' ]|\bCMakeExtension\("""
    r"""|^[ \t]*["']cmake["'],\s*(?:["']-|[a-z]))"""
)
_SCIKIT_BUILD = re.compile(r"(?m)^[^#\n]*?(\bskbuild\b|scikit_build_core)")
_PASSES_OPTIONS = re.compile(
    r"""(?:environ|getenv)\W+(?:get\W+)?(\w*CMAKE\w*(?:ARGS|OPT(?:ION)?S|DEFINES|CMAKE_FLAGS))\b"""
)
_PICKS_DEFINITIONS = re.compile(r"""\bin sys\.argv\b[^#]{0,80}?\.startswith\(["']-D["']\)""")


@file_rule(("setup.py", "pyproject.toml"), model=TextFile, trigger=("make", "Make", "build"))
def cmake_from_python(file: TextFile) -> Iterator[Finding]:
    text = file.string
    backend = _SCIKIT_BUILD.search(text)
    runs = backend or (file.name.lower() == "setup.py" and _RUNS_CMAKE.search(text))
    if not runs or not has_switch_below(file.project, file.folder):
        return
    where = file.place(runs.span(1))
    variable = "CMAKE_ARGS" if backend else next(iter(_PASSES_OPTIONS.findall(text)), None)
    if variable:
        yield file.works(where, f"To build for AMD GPUs, set `{variable}=-DUSE_HIP=ON`.")
    elif _PICKS_DEFINITIONS.search(text):
        yield file.works(where, "To build for AMD GPUs, run `setup.py build_ext -DUSE_HIP=ON`.")
    elif "USE_HIP" in text:
        yield file.works(where, "Ported already: this script handles USE_HIP.")
    else:
        yield file.manual(
            where,
            "This runs CMake with no way to pass -DUSE_HIP=ON, so `pip install` needs nvcc. Add "
            '`os.environ.get("CMAKE_ARGS", "").split()` to CMake\'s arguments, and set '
            "`CMAKE_ARGS=-DUSE_HIP=ON`.",
        )
