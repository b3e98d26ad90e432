"""`setup.py` runs nvcc or reads `torch.version.cuda`, and on ROCm there is neither.

```diff
setup.py:
  import torch
  from torch.utils.cpp_extension import CUDAExtension
  flags = ["-O3"]
- if float(torch.version.cuda) >= 11.8:
+ if not torch.version.hip and float(torch.version.cuda) >= 11.8:
      flags += ["-gencode", "arch=compute_90,code=sm_90"]
  CUDAExtension("ops", ["ops.cu"], extra_compile_args={"nvcc": flags})
```

An `if` with no `else` is skipped on ROCm. That is safe where it only adds NVIDIA's architectures or
raises an error, and unsafe elsewhere. Any other use needs a manual fix, as does a `setup.py` that
drives nvcc without PyTorch.
"""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, PythonSource, file_rule
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.hip_test import hip_test
from rocm_migrate.codemods.pytorch.on_rocm import (
    CUDA_HOME,
    CUDA_VERSION,
    is_skipped,
    truth_on_rocm,
)
from rocm_migrate.codemods.pytorch.toolkit import (
    guards_probe,
    is_printed,
    is_probe,
    is_tested,
    uses_of,
)


@file_rule("setup.py", model=PythonSource, trigger=("CUDA_", "CUDAHOME", "nvcc", "version.cuda"))
def extension_cuda_probe(source: PythonSource) -> Iterator[Finding]:
    uses_torch = source.imports_module("torch")
    advice = "Skip this when torch.version.hip is set." if uses_torch else "Add a branch for hipcc."
    reported = set()
    for node, message in _probes(source):
        statement = source.syntax.statement_of(node)
        if statement in reported:
            continue
        reported.add(statement)
        if is_skipped(node, source, stays_unset=guards_probe):
            yield source.works(node, "The ROCm build does not run this code.")
        elif _is_survived(source, node):
            yield source.manual(
                node,
                f"{message} The script catches the error: check that it still builds the GPU code.",
                blocking=False,
            )
        elif isinstance(statement, ast.If) and not statement.orelse and uses_torch:
            yield fails_to_build(node, source, message, _skipping(source, statement))
        else:
            yield fails_to_build(node, source, f"{message} {advice}")


def _probes(source: PythonSource) -> Iterator[tuple[ast.expr, str]]:
    for use in uses_of(source, CUDA_HOME, source.tree):
        if is_probe(source, use):
            yield use, "CUDA_HOME is None on ROCm."
        elif is_tested(source, use) and guards_probe(source, use):
            yield from _results_used_later(source, use)
    for use in uses_of(source, CUDA_VERSION, source.tree):
        if not is_printed(source, use) and not _handles_rocm(source, use):
            yield use, "torch.version.cuda is None on ROCm."
    for node in ast.walk(source.tree):
        text = node.value if isinstance(node, ast.Constant) else None
        if isinstance(node, ast.Constant) and isinstance(text, str) and _is_used(source, node):
            if re.fullmatch(r"(?:\S*/)?nvcc(?:\.exe)?(?: +-.*)?", text):
                yield node, "A ROCm machine has no nvcc."
            elif text in ("CUDA_HOME", "CUDA_PATH", "CUDAHOME"):
                yield node, f"{text} is not set on a ROCm machine."


def _is_survived(source: PythonSource, probe: ast.expr) -> bool:
    """Whether a missing nvcc only leads to a printed warning."""
    handler = source.guards.catcher(probe, "OSError", "FileNotFoundError")
    return isinstance(handler, ast.ExceptHandler) and all(
        re.match(r"pass$|print\(|[\w.]*warn\w*\(", ast.unparse(line)) for line in handler.body
    )


def _is_used(source: PythonSource, text: ast.Constant) -> bool:
    """Whether the string is a program or a variable, and not the key of an extension's flags."""
    above = source.parent(text)
    method = getattr(above.func, "attr", "") if isinstance(above, ast.Call) else ""
    is_looked_up = isinstance(above, ast.Dict | ast.Subscript | ast.Compare)
    is_key = text.value == "nvcc" and (is_looked_up or method in ("get", "setdefault", "pop"))
    return not is_key and not isinstance(above, ast.Expr)


def _handles_rocm(source: PythonSource, use: ast.expr) -> bool:
    """A plain test of the version is right on ROCm too, unless it gates the extension."""
    statement = source.syntax.statement_of(use)
    if not is_tested(source, use):
        return False
    if (
        isinstance(statement, ast.If)
        and truth_on_rocm(statement.test, source, guards_probe) is False
    ):
        return "CUDAExtension" not in ast.unparse(statement) or "hip" in ast.unparse(statement)
    return True


def _results_used_later(source: PythonSource, test: ast.expr) -> Iterator[tuple[ast.expr, str]]:
    """The names that only a guarded probe binds, where they are read outside the guard."""
    guard = source.syntax.statement_of(test)
    inside = set(ast.walk(guard)) if isinstance(guard, ast.If) else set()
    for name in sorted({node.id for node in inside if isinstance(node, ast.Name)}):
        bindings = source.names.bindings(name, guard)
        branch = {n for s in getattr(guard, "body", ()) for n in ast.walk(s)}
        if bindings and branch.issuperset(bindings):
            for use in source.names.mentions(name):
                if not isinstance(use, ast.Name) or use in inside:
                    continue
                if source.names.bindings(name, use) is bindings:
                    yield use, f"{name} is set only with a CUDA toolkit, so on ROCm this raises."


def _skipping(source: PythonSource, statement: ast.If) -> Fix:
    test = hip_test(source, statement)
    start, end = source.span(statement.test)
    is_loose = isinstance(statement.test, ast.BoolOp | ast.IfExp | ast.NamedExpr)
    edits = [*test.edits, source.insert(start, f"not {test.text} and {'(' * is_loose}")]
    edits += [source.insert(end, ")")] * is_loose
    is_safe = all(
        isinstance(inner, ast.Raise) or re.search(r"gencode|compute_\d|sm_\d", ast.unparse(inner))
        for inner in statement.body
    )
    return Fix(edits, unsafe_because=None if is_safe else "ROCm may need what this block does")
