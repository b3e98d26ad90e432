"""Whether a place may run before the program sets `*_VISIBLE_DEVICES`.

Naming a device touches no GPU, and asking the selector does: it would look at the wrong ones.
"""

import ast
import re

from rocm_migrate.api import Project, PythonSource, modules_in

from ._survey import files_by_module, importers, module_name, survey, visibility_settings


def runs_before_visibility_is_set(node: ast.AST, source: PythonSource) -> bool:
    project = source.project
    function = source.syntax.function_of(node)
    if b"_VISIBLE_DEVICES" in source.code:
        offsets = visibility_settings(source.code)
        settings = source.syntax.statements_on([source.line_at(offset) for offset in offsets])
        if any(_may_precede(node, function, setting, source) for setting in settings):
            return True
    others = [path for path in project.fact(survey).visibility_setters if path != source.path]
    if not others or module_name(source.path) not in project.fact(importers):
        return False
    name = _called_as(function, source) if function else None
    return any(project.fact(_runs_first, other, name) for other in others)


def _called_as(function: ast.FunctionDef | ast.AsyncFunctionDef, source: PythonSource) -> str:
    owner = source.parent(function)
    is_constructor = function.name == "__init__" and isinstance(owner, ast.ClassDef)
    return getattr(owner if is_constructor else function, "name", "")


def _may_precede(
    node: ast.AST,
    function: ast.FunctionDef | ast.AsyncFunctionDef | None,
    setting: ast.AST,
    source: PythonSource,
) -> bool:
    scope = source.syntax.function_of(setting)
    line = getattr(setting, "lineno", 0)
    if function is scope:
        return getattr(node, "lineno", 0) < line
    if function is None:
        return True  # module level runs first, unless it calls the setting's function above here
    callers = (n for n in source.names.mentions(_called_as(function, source)) if n is not function)
    return any(
        _may_precede(caller, within, setting, source)
        for caller in callers
        if isinstance(caller, ast.expr)
        and (within := source.syntax.function_of(caller)) in (scope, None)
    )


def _runs_first(project: Project, setter: str, function: str | None) -> bool:
    """Whether `setter` imports project code, and calls `function`, above its last setting."""
    code = project.read(setter) or b""
    above = code[: visibility_settings(code)[-1]]
    words = {word for module in modules_in(above) for word in module.split(".")}
    if words.isdisjoint(project.fact(files_by_module)):
        return False
    return not function or bool(re.search(rb"(?<!def )\b%b\(" % function.encode(), above))
