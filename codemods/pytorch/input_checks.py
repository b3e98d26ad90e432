"""Assertions that a TensorRT wrapper's tensors are on the GPU.

Anywhere else, such an assertion shows that the code after it needs a GPU. Here it does not,
because the adapter also reads tensors on the CPU.
"""

import ast

from rocm_migrate.api import PythonSource


def cuda_checks_in(test: ast.expr, source: PythonSource) -> list[ast.expr]:
    """Each `x.is_cuda`, and each "cuda" that is compared with `x.device.type`, in an assertion."""
    if not isinstance(source.parent(test), ast.Assert) or not source.fact(_imports_tensorrt):
        return []
    is_and = isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And)
    parts = getattr(test, "values", []) if is_and else [test]
    return [found for part in parts if (found := _cuda_check(part, source))]


def _imports_tensorrt(source: PythonSource) -> bool:
    targets = (item.target for item in source.names.imports)
    return b"tensorrt" in source.code and any(
        target == "tensorrt" or ("rocm_compat." in target and target.endswith(".tensorrt"))
        for target in targets
    )


def _cuda_check(test: ast.expr, source: PythonSource) -> ast.expr | None:
    if isinstance(test, ast.Attribute) and test.attr == "is_cuda":
        return test
    if isinstance(test, ast.Compare) and [*map(type, test.ops)] in ([ast.Eq], [ast.In]):
        sides = test.left, test.comparators[0]
        for literal, other in (sides, sides[::-1]):
            is_cuda = isinstance(literal, ast.Constant) and literal.value == "cuda"
            if is_cuda and source.text(other).endswith(".device.type"):
                return literal
    return None
