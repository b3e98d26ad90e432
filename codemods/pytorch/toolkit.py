"""How code uses CUDA_HOME, which is None with a ROCm build of PyTorch."""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import Edit, PythonSource
from rocm_migrate.codemods.pytorch.on_rocm import CUDA_HOME, compares_with_none


def uses_of(source: PythonSource, qualified: str, inside: ast.AST) -> Iterator[ast.expr]:
    last = qualified.rpartition(".")[2]
    names = {last, *(item.name for item in source.names.imports if item.target == qualified)}
    for node in ast.walk(inside):
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            written = node.id if isinstance(node, ast.Name) else node.attr
            if written in names and source.qualified(node) == qualified:
                yield node


def is_tested(source: PythonSource, use: ast.expr) -> bool:
    """Whether the code only tests if it is set."""
    above = source.parent(use)
    if isinstance(above, ast.Compare):
        return compares_with_none(above)
    if isinstance(above, ast.If | ast.IfExp | ast.Assert):
        return above.test is use
    return isinstance(above, ast.UnaryOp | ast.BoolOp) or source.called(above) == "bool"


def is_printed(source: PythonSource, use: ast.expr) -> bool:
    calls = (above for above in source.syntax.ancestors(use) if isinstance(above, ast.Call))
    is_text = isinstance(source.parent(use), ast.FormattedValue | ast.Call | ast.Tuple)
    return is_text and any(source.called(call) == "print" for call in calls)


def names_shared_folder(source: PythonSource, use: ast.expr) -> bool:
    """`include` and `lib` exist in ROCm's folder too."""
    above = source.parent(use)
    is_joined = isinstance(above, ast.Call | ast.BinOp)
    return is_joined and bool(re.search(r"""["'/](?:include|lib)["'/]""", source.text(above)))  # type: ignore[arg-type]


def is_probe(source: PythonSource, use: ast.expr) -> bool:
    """Whether this use needs NVIDIA's own toolkit, as running its nvcc does."""
    return not (
        is_tested(source, use) or is_printed(source, use) or names_shared_folder(source, use)
    )


def guards_probe(source: PythonSource, use: ast.expr) -> bool:
    """Whether this test only keeps the script from probing a toolkit that is not there."""
    statement = source.syntax.statement_of(use)
    scope: ast.AST = statement
    if isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Return):
        scope = source.syntax.function_of(use) or statement
    builds = any(isinstance(n, ast.Name) and n.id == "CUDAExtension" for n in ast.walk(scope))
    return not builds and any(is_probe(source, u) for u in uses_of(source, CUDA_HOME, scope))


def or_rocm_home(source: PythonSource, use: ast.expr) -> list[Edit]:
    """The edits from `CUDA_HOME` to `CUDA_HOME or ROCM_HOME`."""
    start, end = source.span(use)
    rocm = f"{source.text(use.value)}.ROCM_HOME" if isinstance(use, ast.Attribute) else "ROCM_HOME"
    if isinstance(source.parent(use), ast.If | ast.Assert | ast.Call):
        edits = [source.insert(end, f" or {rocm}")]
    else:
        edits = [source.insert(start, "("), source.insert(end, f" or {rocm})")]
    if isinstance(use, ast.Name) and not source.names.bindings("ROCM_HOME", use):
        statements = (item.statement for item in source.names.imports if item.target == CUDA_HOME)
        aliases = (a for each in statements for a in each.names if a.name == "CUDA_HOME")
        edits += (_import_beside(source, alias) for alias in aliases)
    return edits


def _import_beside(source: PythonSource, alias: ast.alias) -> Edit:
    start, end = source.span(alias)
    line = source.text(source.line_span(source.line_at(start)))
    is_alone = line.strip().rstrip(",") == source.text(alias)
    gap = "\n" + source.indent_at(start) if is_alone and "," in line else " "
    return source.insert(end, f",{gap}ROCM_HOME")
