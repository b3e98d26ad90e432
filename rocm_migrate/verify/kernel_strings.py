"""Writes the CUDA C++ of Python strings into files, for the compilers to check."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rocm_migrate.embedding.source import PythonSource
from rocm_migrate.engine.paths import parent
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.hipify.analysis.python_kernels import (
    Compiler,
    KernelString,
    compilations,
    kernel_strings,
    strings_into,
)
from rocm_migrate.hipify.analysis.units import Unit
from rocm_migrate.system.text import byte_chars

_PRELUDES = {
    Compiler.EXTENSION: "#include <torch/types.h>\n#include <cuda.h>\n#include <cuda_runtime.h>\n",
    Compiler.HIPRTC: "#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#endif\n",
}
_FILLED_IN = "Python fills in a part of this code, so only running it can check it."
_BY_ADAPTER = "rocm_compat compiles this code with its own headers. Check it with --emulate --run."


class Extracted(NamedTuple):
    path: str
    text: bytes
    unit: Unit | None
    why_unchecked: str = ""


def extracted(project: Project, paths: Iterable[str]) -> Iterator[Extracted]:
    """One for each call that compiles kernels, and for each kernel whose call was not found."""
    for path in paths:
        source = project.source(path, PythonSource)
        with suppress(UnreadableSource):
            for strings, call in _programs(source) if source else ():
                yield _as_file(path, strings, call)


def _programs(source: PythonSource) -> Iterator[tuple[list[KernelString], ast.Call | None]]:
    by_node = {each.literal.node: each for each in source.fact(kernel_strings)}
    left = dict(by_node)
    for compilation in source.fact(compilations):
        nodes = list(strings_into(compilation, source))
        strings = [each for node in nodes for key, each in by_node.items() if key is node]
        if any(
            b"__global__" in each.literal.text and each.literal.node in left for each in strings
        ):
            yield strings, compilation.call
        left = {node: each for node, each in left.items() if node not in nodes}
    yield from (([each], None) for each in left.values() if b"__global__" in each.literal.text)


def _as_file(python: str, strings: list[KernelString], call: ast.Call | None) -> Extracted:
    compiler, source = strings[0].compiler, strings[0].literal.source
    arguments = source.text(call) if call else ""
    node = call or strings[0].literal.node  # several calls may start with the same string
    path = f"{python}.line{node.lineno}.{node.col_offset + 1}.cu"
    has_prelude = not re.search(r"no_implicit_headers\s*=\s*True", arguments)
    text = _PRELUDES.get(compiler, "").encode() if has_prelude else b""
    for literal, _ in strings:
        line = literal.source.line_at(literal.span((0, 0))[0])
        text += f'\n#line {line} "{python}"\n'.encode() + literal.text
    if not call or any(each.literal.is_template for each in strings):
        return Extracted(path, text, None, _FILLED_IN)
    if compiler is Compiler.ADAPTER:
        return Extracted(path, text, None, _BY_ADAPTER)
    is_extension = compiler is Compiler.EXTENSION
    # The Python file is this code's build file: it has the flags.
    unit = Unit(path, path, False, is_extension, (parent(python),), byte_chars(source.code))
    switches = tuple(replace(unit, build_text=arguments).defines)
    return Extracted(path, text, replace(unit, switches=switches))
