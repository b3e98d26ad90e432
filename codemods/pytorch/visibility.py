"""Whether a node may run before the program sets `*_VISIBLE_DEVICES`.

`torch.device("cuda")` does not touch a GPU. `rocm_compat.device()` does, so if it ran too early,
it would see the GPUs that the program is about to hide.
"""

import ast
import math
import re
from collections import defaultdict

from rocm_migrate.api import Project, PythonSource, modules_in
from rocm_migrate.codemods.pytorch.survey import (
    survey,
    visibility_settings,
)
from rocm_migrate.languages.python.modules import files_by_module, importers, module_name

Function = ast.FunctionDef | ast.AsyncFunctionDef


def runs_before_visibility_is_set(node: ast.AST, source: PythonSource) -> bool:
    project = source.project
    function = source.syntax.function_of(node)
    if source.fact(_last_line_before_setting, function) > getattr(node, "lineno", 0):
        return True
    setters = project.fact(survey).visibility_setters
    if not setters or module_name(source.path) not in project.fact(importers):
        return False
    name = _called_as(function, source) if function else None
    return any(other != source.path for other in project.fact(_called_first).get(name, ()))


def _called_as(function: Function, source: PythonSource) -> str:
    owner = source.parent(function)
    is_constructor = function.name == "__init__" and isinstance(owner, ast.ClassDef)
    return getattr(owner if is_constructor else function, "name", "")


def _last_settings(source: PythonSource) -> dict[Function | None, int]:
    """The last line that sets it in each function, and at module level."""
    lines = [source.line_at(offset) for offset in visibility_settings(source.code)]
    settings = source.syntax.statements_on(lines) if lines else []
    return {source.syntax.function_of(s): getattr(s, "lineno", 0) for s in settings}


def _last_line_before_setting(source: PythonSource, function: Function | None) -> float:
    """Lines of this function before the returned line may run before this file sets it."""
    settings = source.fact(_last_settings)
    if function is None:  # module level runs before any function's setting
        return math.inf if settings.keys() - {None} else settings.get(None, 0)
    for caller in source.names.mentions(_called_as(function, source)) if settings else ():
        within = source.syntax.function_of(caller)
        if isinstance(caller, ast.expr) and within is not function:
            if within is None and settings.keys() - {None, function}:
                return math.inf
            if caller.lineno < settings.get(within, 0):
                return math.inf
    return settings.get(function, 0)


def _called_first(project: Project) -> dict[str | None, list[str]]:
    """For each name, the files that import project code and call it above their last setting.

    None stands for the module level of what they import.
    """
    callers = defaultdict(list)
    for setter in project.fact(survey).visibility_setters:
        code = project.read(setter) or b""
        above = code[: visibility_settings(code)[-1]]
        words = {word for module in modules_in(above) for word in module.split(".")}
        if not words.isdisjoint(project.fact(files_by_module)):
            called = re.findall(r"(?<!def )\b(\w+)\(", above.decode(errors="replace"))
            for name in {None, *called}:
                callers[name].append(setter)
    return dict(callers)
