"""An extension links one of NVIDIA's libraries.

```diff
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
- CUDAExtension("ops", ["ops.cu"], libraries=["cublas"])
+ CUDAExtension("ops", ["ops.cu"], libraries=["hipblas"] if torch.version.hip else ["cublas"])
```

A library with no ROCm equivalent, such as cuDNN or TensorRT, is reported, and so is `dlink=True`.
"""

import ast
from collections.abc import Iterator, Sequence

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, Trigger, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped_by_build
from rocm_migrate.hipify.build.extension.lists import pieces_of, ported
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.hipify.catalog.flags import Swap

_KEYWORDS = ("libraries", "extra_link_args", "extra_ldflags", "dlink")


@file_rule(PYTHON_FILES, model=PythonSource, trigger="cpp_extension")
def extension_library(source: PythonSource) -> Iterator[Finding]:
    if not any(keyword.encode() in source.code for keyword in _KEYWORDS):
        return
    fixed: set[ast.AST] = set()
    checked: set[ast.AST] = set()
    for keyword in source.nodes(ast.keyword, Trigger.of(_KEYWORDS)):
        if keyword.arg == "dlink" and not is_skipped_by_build(keyword, source):
            message = (
                "PyTorch has no device link on ROCm. Keep each kernel's code in one file there."
            )
            yield fails_to_build(keyword, source, message)
        elif keyword.arg in _KEYWORDS:
            translate = _names if keyword.arg == "libraries" else _link_flags
            yield from ported(source, keyword.value, translate, fixed)
            for piece in pieces_of(source, keyword.value, checked):
                for item, word in zip(piece.items, piece.words, strict=True):
                    obstacle = link_names.obstacle(word.removeprefix("-l"))
                    if obstacle and not is_skipped_by_build(item, source):
                        yield fails_to_build(item, source, obstacle)


def _link_flags(words: Sequence[str]) -> list[Swap]:
    return flags.swaps(words, flags.Reading(for_nvcc=False))


def _names(words: Sequence[str]) -> list[Swap]:
    swaps = _link_flags([f"-l{word}" for word in words])
    return [swap._replace(words=tuple(word[2:] for word in swap.words)) for swap in swaps]
