"""Whether Python code that fails on an AMD GPU stops the project, or only something optional."""

import ast
import re

from rocm_migrate.api import Finding, Fix, Project, PythonSource, dotted_name, paths
from rocm_migrate.codemods.pytorch.on_rocm import is_rocm_only, is_skipped
from rocm_migrate.codemods.pytorch.own_support import LEFT_TO_NVIDIA, is_left_to_nvidia
from rocm_migrate.facts.packages import package_importing
from rocm_migrate.languages.python.guards import Condition
from rocm_migrate.languages.python.modules import imports_of_file, modules_always_imported_by
from rocm_migrate.languages.python.source import PythonCode

_AUXILIARY = re.compile(
    r"(?:^|/)(?:(?:tests?|docs?|\.?ci|\.github)/|(?:test_[^/]*|conftest)\.py$)", re.IGNORECASE
)
_OPTION = re.compile(r"(?i)(?:^|\.)_?(?:args?|opts?|options|flags|cfg|conf|config|hparams)\.(\w+)$")
_WANTS_A_GPU = re.compile(r"(?i)cuda|gpu|device|distributed|train|rank|world")
_ADD_ARGUMENT = re.compile(
    rb"""add_argument\(\s*(?:["']-\w["'],\s*)?["']--(?P<name>[\w-]+)["']"""
    rb"(?P<rest>(?:(?!add_argument|\n\s*\n).){0,400})",
    re.DOTALL,
)
_UNKNOWN = object()


def fails_on_amd(
    node: ast.expr | ast.stmt | ast.keyword,
    source: PythonSource,
    message: str,
    fix: Fix | None = None,
    *,
    blocking: bool = True,
) -> Finding:
    """The finding for a place that fails on ROCm. It says so if the project runs all the same."""
    if fix and is_rocm_only(node, source):
        message, fix = f"{message} Only ROCm gets here, so this is left to its authors.", None
    if blocking and (fix is None or fix.unsafe_because) and (why := _why_optional(node, source)):
        message, blocking = f"{message} {why}", False
    if fix:
        return source.mechanical(node, message, fix, blocking=blocking)
    return source.manual(node, message, blocking=blocking)


def as_far_as_it_runs(finding: Finding, node: ast.AST, source: PythonSource) -> Finding:
    """Likewise for a finding that is made elsewhere, about the text of this node."""
    why = _why_optional(node, source) if finding.blocking else None
    return finding._replace(message=f"{finding.message} {why}", blocking=False) if why else finding


def fails_to_build(
    node: ast.expr | ast.keyword, source: PythonSource, message: str, fix: Fix | None = None
) -> Finding:
    """Likewise for an extension's build. One that the project leaves to NVIDIA is not edited."""
    if source.name == "setup.py" and is_left_to_nvidia(source.project, source.path):
        message = f"{message} The project's own ROCm build leaves this extension out."
        return source.manual(node, message, blocking=False)
    return fails_on_amd(node, source, message, fix)


def _why_optional(node: ast.AST, source: PythonSource) -> str | None:
    project = source.project
    if _is_auxiliary(source):
        return "Only a test, a CI job or the documentation needs it."
    if is_left_to_nvidia(project, source.path):
        return LEFT_TO_NVIDIA
    if source.guards.is_behind(node, _is_an_option, source):
        return "It runs only when an option is set."
    if source.fact(_is_imported_only_by_choice):
        return "The project imports this file only behind an option or a test, or inside `try`."
    return None


def _is_auxiliary(source: PythonCode) -> bool:
    return bool(_AUXILIARY.search(paths.relative(source.path, source.project.base)))


def _is_imported_only_by_choice(source: PythonSource) -> bool:
    if b"__main__" in source.code or not source.name.endswith(".py"):
        return False
    is_imported = False
    for other, item in imports_of_file(source):
        if isinstance(other, PythonSource) and not _is_auxiliary(other):
            statement, is_imported = item.statement, True
            is_a_choice = other.guards.is_behind(statement, _is_an_option, other)
            # `try` helps only with what fails on import, which such a file's own imports do.
            is_caught = other.is_import_guarded(statement) and _fails_on_import(source)
            if not (is_a_choice or is_caught or is_skipped(statement, other)):
                return False
    return is_imported


def _fails_on_import(source: PythonSource) -> bool:
    modules = modules_always_imported_by(source.project, source.path)
    rows = (found[1] for found in map(package_importing, modules) if found)
    return any(row.action == "manual" for row in rows)


def _is_an_option(condition: Condition, source: PythonSource) -> bool:
    """Whether only a setting that is off by default leads here."""
    test, outcome, _ = condition
    if condition.is_demanded:
        return False
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return _is_an_option(Condition(test.operand, not outcome), source)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        return any(_is_an_option(Condition(value, outcome), source) for value in test.values)
    wanted: object = True
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
        wanted, test = getattr(test.comparators[0], "value", None), test.left
    name, default = _setting(test, source)
    if not (outcome and name and wanted) or _WANTS_A_GPU.search(f"{name} {wanted}"):
        return False
    return default is not _UNKNOWN and (not default if wanted is True else default != wanted)


def _setting(test: ast.expr, source: PythonSource) -> tuple[str, object]:
    """The name and the default of a command-line option or an environment variable."""
    if isinstance(test, ast.Call) and source.called(test) in ("os.getenv", "os.environ.get"):
        name, default = [*(getattr(each, "value", _UNKNOWN) for each in test.args), None, None][:2]
        return str(name), default
    option = _OPTION.search(dotted_name(test) or "")
    if not option:
        return "", _UNKNOWN
    return option[1], source.project.fact(_option_defaults).get(option[1], _UNKNOWN)


def _option_defaults(project: Project) -> dict[str, object]:
    """The defaults of the project's argparse options, where all that share a name agree."""
    defaults: dict[str, object] = {}
    for path in project.glob("*.py"):
        for call in _ADD_ARGUMENT.finditer(project.read(path, keep=False) or b""):
            name = call["name"].decode().replace("-", "_")
            default = _default_in(call["rest"].decode(errors="replace"))
            defaults[name] = default if defaults.get(name, default) == default else _UNKNOWN
    return defaults


def _default_in(arguments: str) -> object:
    given = re.search(r"\bdefault\s*=\s*([^,)]+)", arguments)
    if not given:
        return _UNKNOWN if re.search("store_false|required", arguments) else None
    try:
        return ast.literal_eval(given[1].strip())
    except (ValueError, SyntaxError):
        return _UNKNOWN
