"""The build generates CUDA code from a template, and the port does not translate templates.

```diff
CMakeLists.txt:
  project(app LANGUAGES CXX CUDA)
  configure_file(kernel.cu.in kernel.cu)
kernel.cu.in:
! #include <cuda_runtime.h>
```

A template is a file such as `kernel.cu.in` or `solver.cpp.cuda` that a build file names. It blocks
if it includes one of NVIDIA's headers, or uses a CUDA name that no ported source uses, since
`cuda_to_hip.h` then lacks that name. Any other template with CUDA code is listed as not analysed.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Project, TextFile, UnreadableSource, file_rule
from rocm_migrate.hipify.analysis.layouts import BUILD_FILES
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.languages.cpp.files import SOURCES
from rocm_migrate.languages.cpp.tokens import Code

_TEMPLATES = tuple(
    f"*.{language}.{suffix}"
    for language in ("cu", "cuh", "c", "cc", "cpp", "h", "hpp")
    for suffix in ("in", "cuda", "tmpl", "template")
)


@file_rule(_TEMPLATES, model=TextFile, trigger=("cuda", "cublas", "cufft", "curand", "__global__"))
def source_template(file: TextFile) -> Iterator[Finding]:
    code = Code(file.code)
    includes = [i.header for i in code.includes if headers.is_nvidias(i.header.text)]
    names = code.names & table().equivalents.keys()
    if own_port(file.project, file.path) or not (includes or names or "__global__" in code.names):
        return
    if "HIP" in code.masked:
        raise UnreadableSource("is a template with a HIP branch, which no rule reads")
    unaliased = code.find({name for name in names if not _is_in_a_source(file.project, name)})
    if not (includes or unaliased) or not _is_named_by_a_build(file):
        raise UnreadableSource("is a template for CUDA code, which no rule reads")
    first = [*includes, *unaliased][0]
    yield file.manual(
        (first.start, first.end),
        f"The code generated from this template needs {first.text}, which ROCm does not have. "
        "Under `#if defined(USE_HIP)`, include cuda_to_hip.h and use HIP's name for it.",
    )


def _is_named_by_a_build(template: TextFile) -> bool:
    project, stem = template.project, template.name.partition(".")[0].encode(errors="replace")
    return any(stem + b"." in (project.read(path) or b"") for path in project.glob(*BUILD_FILES))


def _is_in_a_source(project: Project, name: str) -> bool:
    return any(name.encode() in (project.read(path) or b"") for path in project.glob(*SOURCES))
