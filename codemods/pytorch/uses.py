"""Whether a value decides anything, or is only shown."""

import ast
import re

from rocm_migrate.api import PythonSource, dotted_name

_SHOWS = re.compile(r"(?i)print|(?:^|[._])(?:log\w*|info|debug|warn\w*|error|write|echo)(?:$|[._])")


def is_build_script(source: PythonSource) -> bool:
    """The build rules report what `setup.py` asks about the CUDA toolkit."""
    return source.name.lower() == "setup.py"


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
    uses = source.flow.uses(value, derived=True)
    ends = [
        use for use in uses if source.parent(use) not in uses and not any(source.flow.reads(use))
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
