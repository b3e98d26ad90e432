"""Where a value goes, within one file."""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import PythonSource, dotted_name

_SHOWS = re.compile(r"(?i)print|(?:^|[._])(?:log\w*|info|debug|warn\w*|error|write|echo)(?:$|[._])")
_MOST_USES = 200


def is_build_script(source: PythonSource) -> bool:
    """The build rules report what `setup.py` asks about the CUDA toolkit."""
    return source.name.lower() == "setup.py"


def uses_of(value: ast.expr, source: PythonSource, *, derived: bool = False) -> list[ast.expr]:
    """The value, the reads of each variable that it is put in, and the calls that return it.

    With `derived`, also what is made from it: items, attributes, sums and results of methods.
    """
    uses = [value]
    for use in uses:
        following = _reads_of_targets(use, source)
        above = source.parent(use)
        if derived and _derives(use, above):
            assert isinstance(above, ast.expr)
            following = iter([above])
        elif isinstance(above, ast.Return):
            following = _calls_of(above, source)
        uses += [each for each in following if each not in uses and len(uses) < _MOST_USES]
    return uses


def _derives(use: ast.expr, above: ast.AST | None) -> bool:
    if isinstance(above, ast.Call):
        return above.func is use or dotted_name(above.func) in ("str", "int", "float", "tuple")
    return isinstance(above, ast.Attribute | ast.Subscript | ast.BinOp | ast.Tuple | ast.Starred)


def _reads_of_targets(value: ast.expr, source: PythonSource) -> Iterator[ast.expr]:
    above = source.parent(value)
    if not isinstance(above, ast.Assign | ast.AnnAssign | ast.NamedExpr):
        return
    for whole in above.targets if isinstance(above, ast.Assign) else [above.target]:
        for target in getattr(whole, "elts", [whole]):
            if isinstance(target, ast.Name | ast.Attribute):
                yield from source.names.reads(source.names.variable(target))


def _calls_of(statement: ast.Return, source: PythonSource) -> Iterator[ast.Call]:
    """Where this file calls the function that holds the statement."""
    function = source.syntax.function_of(statement)
    for mention in source.names.mentions(function.name) if function else ():
        call = source.parent(mention)
        if isinstance(call, ast.Call) and call.func is mention:
            yield call


def is_shown(node: ast.expr, source: PythonSource) -> bool:
    """Whether it only ends up in a message or a record."""
    for above in source.syntax.ancestors(node):
        if isinstance(above, ast.Call) and _SHOWS.search(dotted_name(above.func) or ""):
            return True
        if isinstance(above, ast.stmt):
            is_stored = isinstance(above, ast.Assign) and isinstance(
                above.targets[0], ast.Subscript
            )
            return isinstance(above, ast.Raise) or (is_stored and source.parent(node) is above)
        if isinstance(above, ast.Dict):
            return source.parent(node) is above
    return False


def is_only_shown(value: ast.expr, source: PythonSource) -> bool:
    uses = uses_of(value, source, derived=True)
    ends = [
        use
        for use in uses
        if source.parent(use) not in uses and not any(_reads_of_targets(use, source))
    ]
    return all(is_shown(use, source) for use in ends)


def read_of_variable(name: ast.Constant, source: PythonSource) -> ast.expr | None:
    """The expression that reads the environment variable of this name."""
    above = source.parent(name)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load):
        return above if source.qualified(above.value) == "os.environ" else None
    if isinstance(above, ast.Call) and source.called(above) in ("os.getenv", "os.environ.get"):
        return above if above.args[:1] == [name] else None
    return None
