"""PyTorch hands an extension's nvcc flags to hipcc as they are written.

```diff
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
- flags = ["-O3", "--use_fast_math"]
+ flags = ["-O3"] if torch.version.hip else ["-O3", "--use_fast_math"]
  CUDAExtension("ops", ["ops.cu"], extra_compile_args={"nvcc": flags})
```

The same goes for `extra_cuda_cflags` of `load` and `load_inline`. Flags are followed through
variables, `+`, `append`, `extend` and the file's own functions. Any other list in the file with a
flag that only nvcc has is ported too, and such a flag on its own is reported.

PyTorch renames `CUDA` to `HIP` in the flags of a `setup.py` and not in its sources, so
`-DWITH_CUDA` becomes `"-D", "WITH_CUDA"`, which it leaves alone. `load` renames nothing, so there
the flags that turn half operators back on get HIP's spelling. The fix is unsafe for relocatable
device code.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from rocm_migrate.api import PYTHON_FILES, Finding, PythonSource, Trigger, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped_by_build
from rocm_migrate.hipify.build.extension.lists import ported
from rocm_migrate.hipify.build.extension.strays import stray_flags
from rocm_migrate.hipify.catalog import flags
from rocm_migrate.hipify.catalog.flags import Swap

_JIT_KEY, _SETUP_KEY = _KEYS = ("extra_cuda_cflags", "nvcc")
_AS_A_KEY = r"""extra_cuda_cflags|nvcc["']\s*[:\]]|\bnvcc="""


@file_rule(PYTHON_FILES, model=PythonSource, trigger=_KEYS, narrow=_AS_A_KEY)
def extension_flags(source: PythonSource) -> Iterator[Finding]:
    seen: set[ast.AST] = set()
    translate = None
    kinds = (ast.keyword, ast.Dict, ast.Subscript)
    for node in source.nodes(kinds, Trigger.of(_KEYS, _AS_A_KEY)):
        for key, value in _entries(node):
            if key == _JIT_KEY:
                translate = _for_load
            elif key == _SETUP_KEY and b"cpp_extension" in source.code:
                translate = _for_setup
            else:
                continue
            yield from ported(source, value, translate, seen)
            yield from _split_strings(source, value)
    if translate:
        yield from stray_flags(source, translate, seen)


def _entries(node: ast.keyword | ast.Dict | ast.Subscript) -> list[tuple[object, ast.expr]]:
    if isinstance(node, ast.keyword):
        return [(node.arg, node.value)]
    if isinstance(node, ast.Subscript):
        return [(getattr(node.slice, "value", None), node)]
    return [(getattr(k, "value", None), v) for k, v in zip(node.keys, node.values, strict=True)]


def _for_setup(words: Sequence[str]) -> list[Swap]:
    defines = (
        Swap(at, at + 1, (word[:2], word[2:]))
        for at, word in enumerate(words)
        if re.match(r"-[DU](?!__CUDA_NO_|CUDA_HAS_FP16)\w*CUDA", word)
    )
    return _with(defines, words)


def _for_load(words: Sequence[str]) -> list[Swap]:
    halves = (
        Swap(at, at + 1, (word.replace("CUDA", "HIP"),))
        for at, word in enumerate(words)
        if re.fullmatch(r"-U__CUDA_NO_HALF_(?:OPERATORS|CONVERSIONS)__", word)
    )
    return _with(halves, words)


def _with(further: Iterator[Swap], words: Sequence[str]) -> list[Swap]:
    swaps = flags.swaps(words, flags.Reading())
    taken = flags.covered(swaps)
    return sorted([*swaps, *(swap for swap in further if swap.start not in taken)])


def _split_strings(source: PythonSource, value: ast.expr) -> Iterator[Finding]:
    values = source.names.values(value) if isinstance(value, ast.Name) else [value]
    for node in (node for each in values if each for node in ast.walk(each)):
        if isinstance(node, ast.Attribute) and node.attr == "split":
            text = getattr(node.value, "value", None)
            is_for_nvcc = isinstance(text, str) and flags.swaps(text.split(), flags.Reading())
            if is_for_nvcc and not is_skipped_by_build(node, source):
                message = "hipcc rejects some of these flags. Write them as a list, and run again."
                yield fails_to_build(node, source, message)
