"""The CUDA C++ that Python code compiles as it runs: in its strings, or in files that it reads."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from rocm_migrate.api import Project, PythonSource, Trigger, UnreadableSource, paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.languages.python.flow import items_of
from rocm_migrate.languages.python.literals import Literal
from rocm_migrate.languages.python.modules import importers, module_name


class Compiler(Enum):
    """What compiles the code on ROCm."""

    EXTENSION = auto()  # PyTorch's hipify, and then hipcc
    HIPRTC = auto()  # as it is written
    ADAPTER = auto()  # hiprtc, after rocm_compat has given it CUDA's headers and warps


class _Takes(NamedTuple):
    compiler: Compiler
    source: tuple[int, str]  # the position and the name of the parameter
    options: tuple[int, str] | None = None
    other_sources: tuple[str, ...] = ("preamble",)


_CALLS = {
    "load_inline": _Takes(Compiler.EXTENSION, (2, "cuda_sources")),
    "_compile_kernel": _Takes(Compiler.HIPRTC, (0, "kernel_source"), (4, "nvcc_options")),
    "RawKernel": _Takes(Compiler.HIPRTC, (0, "code"), (2, "options")),
    "RawModule": _Takes(Compiler.HIPRTC, (0, "code"), (9, "options")),
    "compile_with_cache": _Takes(Compiler.HIPRTC, (0, "source"), (1, "options")),
    "ElementwiseKernel": _Takes(Compiler.HIPRTC, (2, "operation"), (9, "options")),
    "ReductionKernel": _Takes(Compiler.HIPRTC, (2, "map_expr"), (9, "options")),
    "SourceModule": _Takes(Compiler.ADAPTER, (0, "source")),
    "nvrtcCreateProgram": _Takes(Compiler.ADAPTER, (0, "src")),
}
CALL_WORDS = tuple(_CALLS)
PACKAGE_WORDS = ("cuda", "cupy", "load_inline")  # a file with such a call has one of these
CODE_WORDS = ("__global__", "__device__")
_PYCUDA_CALLS = {"ElementwiseKernel": (1, "operation"), "ReductionKernel": (3, "map_expr")}
_OWNERS = re.compile(r"(?:^|\.)(?:torch|cupy|pycuda|nvrtc)\.")
_NAMES_A_CALL = re.compile("|".join(CALL_WORDS).encode())
_FILE_NAME = re.compile(rb"[\w+-][\w.+-]*\.cuh?\b")
_MOST_ORIGINS = 500


class Compilation(NamedTuple):
    call: ast.Call
    compiler: Compiler
    sources: list[ast.expr]
    options: ast.expr | None


class KernelString(NamedTuple):
    literal: Literal
    compiler: Compiler


def argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    named = [keyword.value for keyword in call.keywords if keyword.arg == name]
    return next(iter([*named, *call.args[position:]]), None)


def compilations(source: PythonSource) -> list[Compilation]:
    """The calls that compile CUDA C++. Ask through `source.fact`."""
    found = []
    for call in source.nodes(ast.Call, Trigger.of(CALL_WORDS)):
        name = source.called(call) or ""
        last = name.rpartition(".")[2]
        if last not in _CALLS or not _OWNERS.search(name):
            continue
        takes = _CALLS[last]
        if "pycuda." in name and last in _PYCUDA_CALLS:
            takes = _Takes(Compiler.ADAPTER, _PYCUDA_CALLS[last])
        others = (k.value for k in call.keywords if k.arg in takes.other_sources)
        sources = list(filter(None, [argument(call, *takes.source), *others]))
        options = argument(call, *takes.options) if takes.options else None
        found += [Compilation(call, takes.compiler, sources, options)] if sources else []
    return found


def strings_into(compilation: Compilation, source: PythonSource) -> Iterator[ast.expr]:
    """The literals that can be followed into a compiler's source."""

    def inputs(node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod):
            return [node.left]
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            is_wrapper = node.func.attr in ("Template", "dedent", "join")
            is_wrapper = is_wrapper or source.called(node) == "str.encode"
            return node.args[:1] if is_wrapper else [node.func.value, *items_of(node)]
        if isinstance(node, ast.Call) and source.called(node) == "open":
            return []
        flow = source.flow
        return flow.inputs(node) + flow.call_inputs(node) + flow.passed_to(node) + items_of(node)

    for value in compilation.sources:
        origins = islice(source.flow.origins(value, inputs=inputs), _MOST_ORIGINS)
        yield from (each for each in origins if _is_text(each) and _is_code(each, source))


def kernel_strings(source: PythonSource) -> list[KernelString]:
    """All kernel strings, even if their way to a compiler is unknown. Use `source.fact`."""
    found: dict[ast.expr, Compiler] = {}
    for compilation in source.fact(compilations):
        found |= dict.fromkeys(strings_into(compilation, source), compilation.compiler)
    others = [
        node
        for node in source.nodes((ast.Constant, ast.JoinedStr), Trigger.of(CODE_WORDS))
        if _is_text(node)
        and not isinstance(source.parent(node), ast.Expr | ast.JoinedStr | ast.Compare)
        and re.search(r"(?s)__(?:global|device)__.*\{", source.text(node))
        and node not in found
    ]
    if others and (compiler := _likely_compiler(source)):
        found |= dict.fromkeys(others, compiler)
    return [
        KernelString(Literal(source, node), compiler)
        for node, compiler in sorted(found.items(), key=lambda item: source.span(item[0]))
        if isinstance(node, ast.Constant | ast.JoinedStr)
    ]


def _is_text(node: ast.expr) -> bool:
    is_constant = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_constant or isinstance(node, ast.JoinedStr)


def _is_code(node: ast.expr, source: PythonSource) -> bool:
    """Whether a string is code, and not a name, a type or a path that is passed with it."""
    return bool(re.search(r"[;=]|#\s*(?:include|define)|\w\(", source.text(node)))


def _likely_compiler(source: PythonSource) -> Compiler | None:
    """The compiler that this file calls, or a file that it imports or is imported by."""
    if own := source.fact(compilations):
        return own[0].compiler
    project = source.project
    users = project.fact(importers).get(module_name(source.path), ())
    for path, compiler in project.fact(_compiling_files).items():
        if path in users or source.path in project.fact(importers).get(module_name(path), ()):
            return compiler
    return None


def has_code_elsewhere(source: PythonSource) -> bool:
    """Whether the file names a CUDA file of the project, or a file with kernels imports it."""
    project = source.project
    names = {name.decode() for name in _FILE_NAME.findall(source.code)}
    if not names.isdisjoint(map(paths.last_part, project.glob("*.cu", "*.cuh"))):
        return True
    users = project.fact(importers).get(module_name(source.path), ())
    has_kernels = any(b"__global__" in (project.read(user) or b"") for user in users)
    return has_kernels or bool(project.fact(files_read_at_run_time))


def _compiling_files(project: Project) -> dict[str, Compiler]:
    files = {}
    for path in project.glob("*.py", "*.ipynb"):
        data = project.read(path, keep=False) or b""
        if any(word.encode() in data for word in PACKAGE_WORDS) and _NAMES_A_CALL.search(data):
            source = project.source(path, PythonSource)
            with suppress(UnreadableSource):
                if source and (found := source.fact(compilations)):
                    files[path] = found[0].compiler
    return files


def files_read_at_run_time(project: Project) -> dict[str, Compiler]:
    """The CUDA files that no build compiles, and that Python code with a compiler call names."""
    loose = project.glob("*.cu", "*.cuh")
    found: dict[str, Compiler] = {}
    if not loose or project.settings.layout == "hip":
        return found
    for path, compiler in project.fact(_compiling_files).items():
        code = project.read(path) or b""
        names = {name.decode() for name in _FILE_NAME.findall(code)}
        by_pattern = bool(re.search(rb"""[}*"']\.cu["']""", code))
        for file in loose if compiler is not Compiler.EXTENSION else ():
            is_near = by_pattern and paths.is_within(file, paths.parent(path))
            is_named = is_near or paths.last_part(file) in names
            if is_named and project.fact(Layouts).of(file) is Layout.HIP:
                found |= dict.fromkeys(project.fact(IncludeGraph).closure(file), compiler)
    return found
