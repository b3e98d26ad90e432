"""Whether a value decides anything, or is only shown."""

import ast
import re

from rocm_migrate.api import PythonSource, dotted_name

_RUNNER = r"(?i)^subprocess\.|^os\.(?:system|popen)|popen|(?:^|[._])(?:run|exec|shell|cmd|command)"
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
            item = above.targets[0] if isinstance(above, ast.Assign) else None
            is_stored = (
                isinstance(item, ast.Subscript) and source.qualified(item.value) != "os.environ"
            )
            return isinstance(above, ast.Raise) or (is_stored and source.parent(node) is above)
        if isinstance(above, ast.Dict):
            return source.parent(node) is above
    return False


def is_only_shown(value: ast.expr, source: PythonSource) -> bool:
    uses = source.flow.uses(value, derived=True)
    ends = [use for use in uses if not _goes_on(use, uses, source)]
    return all(is_shown(use, source) for use in ends)


def _goes_on(use: ast.expr, uses: list[ast.expr], source: PythonSource) -> bool:
    above = source.parent(use)
    if isinstance(above, ast.Return) and (function := source.syntax.function_of(above)):
        return any(source.flow.calls_of(function.name))
    return above in uses or any(source.flow.reads(use))


def read_of_variable(name: ast.Constant, source: PythonSource) -> ast.expr | None:
    """The expression that reads the environment variable of this name."""
    above = source.parent(name)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Load):
        return above if source.qualified(above.value) == "os.environ" else None
    if isinstance(above, ast.Call) and source.called(above) in ("os.getenv", "os.environ.get"):
        return above if above.args[:1] == [name] else None
    return None


def runner_of(program: ast.expr, source: PythonSource) -> ast.Call | None:
    """The call that runs a command, which may be built up and kept in variables first."""
    commands = [program]
    for command in commands:
        for use in source.flow.uses(command, derived=True):
            above = source.parent(use)
            above = source.parent(above) if isinstance(above, ast.keyword) else above
            if not isinstance(above, ast.expr) or above in commands:
                continue
            is_call = isinstance(above, ast.Call)
            name = source.called(above) or dotted_name(getattr(above, "func", above)) or ""
            if isinstance(above, ast.Call) and re.search(_RUNNER, name):
                return above
            is_built_up = isinstance(above, ast.List | ast.JoinedStr | ast.FormattedValue)
            if is_built_up or (is_call and name in ("shlex.split", "os.path.join")):
                commands.append(above)
    return None
