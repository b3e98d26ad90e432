"""This looks like a CUDA name, but neither the name table nor the project has it.

```diff
main.cu:
  #include <cuda_runtime.h>
  void cudaCheck(cudaError_t status);
  void wait() { cudaCheck(cudaDeviceSynchronize()); }
! void nap() { cudaDeviceSynchronizeLater(); }
```

It may come from a newer CUDA release. Nothing translates it, so the HIP build stops there. If
the file includes a header from outside the project, the name may come from there, and the finding
does not block. A name that starts with `__nv_` belongs to nvcc, and always blocks.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding, Project
from rocm_migrate.hipify.analysis.includes import is_system_header
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog import headers
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.translator import Translator, api_like_words
from rocm_migrate.hipify.shims import SUPPLIER
from rocm_migrate.languages.cpp.files import SOURCES

_SHAPE = re.compile(
    r"\b(?:cu(?:da|blas|fft|rand|sparse|solver)?[A-Z][a-zA-Z]|nvrtc[A-Z]|__nv_[a-z]"
    r"|CU(?:BLAS|BLASLT|FFT|RAND|SPARSE|SOLVER)?_[A-Z]+_[A-Z])\w*"
)
_BEFORE_A_USE = frozenset("return case else sizeof new const struct enum".split())
_MORE_OF_THE_SYSTEM = ("sys/", "hip/", "GL/", "omp.h", "pthread.h", "fcntl.h", "getopt.h")


@kernel_rule(trigger=("cu", "CU", "nvrtc", "__nv_"))
def unknown_name(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    for name in sorted(filter(_SHAPE.fullmatch, source.cpp.names)):
        if _is_known(source, name) or source.defines(name):
            continue
        uses = [use for use in source.find(name) if not source.cpp.directive_at(use.start)]
        if not uses or source.project.fact(_may_be_declared, name):
            continue
        if source.cpp.masked[uses[0].end : uses[0].end + 80].lstrip().startswith("{"):
            continue  # defined here, as by `struct __align__(16) __nv_half8 {`
        if name.startswith("__nv_"):
            message = f"{name} is part of nvcc, and hipcc does not compile it."
            yield source.manual(uses[0], f"{message} Write this code another way for HIP.")
            continue
        is_sure = not source.includes_any(_includes_something_unseen)
        is_in_family = _family(name) in source.project.fact(_families)
        if is_in_family or (is_sure and source.reaches_header(*headers.EQUIVALENTS)):
            yield source.manual(
                uses[0],
                f"{name} is in no CUDA release that this tool knows, and the project does not "
                "declare it. If it is CUDA's, define it as HIP's equivalent in the HIP build.",
                blocking=is_sure,
            )


def _is_known(source: CudaSource, name: str) -> bool:
    translator = source.project.fact(Translator)
    return name in translator.equivalents or name in table().missing or name in SUPPLIER


def _family(name: str) -> str:
    """The prefix that related names share, such as `cudaStream`."""
    start = re.match(r"[a-z]+[A-Z]+[a-z]*|[A-Z]+_[A-Z]+", name)
    return start[0] if start else name


def _families(_: Project) -> set[str]:
    return set(map(_family, table().equivalents))


def _includes_something_unseen(source: CudaSource) -> bool:
    return any(
        not source.included_file(include)
        and not headers.equivalent(name := include.header.text)
        and not (is_system_header(name) and not headers.is_nvidias(name))
        and not name.startswith((*_MORE_OF_THE_SYSTEM, "thrust/", *headers.TORCH_FOLDERS))
        and "cuda_to_hip" not in name
        and source.branches.is_live(include.header.start)
        for include in source.cpp.includes
    )


def _may_be_declared(project: Project, name: str) -> bool:
    """Any file counts, as a header may rely on what its includer has declared."""
    files = (project.source(path, CudaSource) for path in project.fact(_files_by_name)[name])
    return any(not _is_use(f, use) for f in filter(None, files) for use in f.cpp.find([name]))


def _files_by_name(project: Project) -> dict[str, list[str]]:
    by_name = defaultdict(list)
    for path in project.glob(*SOURCES):
        for name in project.fact(api_like_words, path):
            by_name[name].append(path)
    return by_name


def _is_use(source: CudaSource, name: Token) -> bool:
    before, after = source.cpp.before(name.start).text, source.cpp.after(name.end).text
    if source.cpp.is_member(name) or (before.isidentifier() and before not in _BEFORE_A_USE):
        return False
    function = source.function_at(name.start)
    if function and name.start >= function.body.start:
        is_label_or_type = before in ("struct", "enum") or (after == ":" and before in ";{}")
        return not is_label_or_type and not source.declaration_of(name)
    is_a_type = after.isidentifier() or after in ("*", "&")
    return (
        (is_a_type and before not in ("struct", "enum"))
        or before == "="
        or bool(source.cpp.directive_at(name.start))
    )
