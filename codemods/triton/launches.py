"""The calls that give a Triton kernel its options: launches, and autotuner configurations."""

import ast
from collections.abc import Iterator

from rocm_migrate.api import Edit, PythonSource
from rocm_migrate.codemods.pytorch.hip_test import hip_test
from rocm_migrate.codemods.pytorch.on_rocm import origins_on_rocm

_CONFIGS = ("triton.Config", "triton.runtime.Config", "triton.runtime.autotuner.Config")


def is_launch(node: ast.AST | None) -> bool:
    """`kernel[grid](...)`."""
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Subscript)


def is_config(node: ast.AST | None, source: PythonSource) -> bool:
    return source.called(node) in _CONFIGS


def values_on_rocm(node: ast.expr, source: PythonSource) -> Iterator[ast.expr]:
    """The expressions that a value may be, through variables, choices, loops and functions."""

    def inputs(each: ast.expr) -> list[ast.expr]:
        if isinstance(each, ast.BinOp):
            return []
        flow = source.flow
        return flow.inputs(each) + flow.passed_to(each) + flow.looped_over(each)

    return (each for each in origins_on_rocm(node, source, inputs) if not inputs(each))


def numbers_on_rocm(node: ast.expr, source: PythonSource) -> list[ast.Constant]:
    values = values_on_rocm(node, source)
    return [each for each in values if isinstance(each, ast.Constant) and type(each.value) is int]


def dropped_on_rocm(item: ast.expr, source: PythonSource) -> list[Edit]:
    """The edits that remove an item from its list when PyTorch is a ROCm build."""
    test = hip_test(source, item)
    start, end = source.span(item)
    opening = source.insert(start, f"*([] if {test.text} else [")
    return [*test.edits, opening, source.insert(end, "])")]
