"""The settings of a program: command-line options, environment variables and their defaults."""

import ast
import re

from rocm_migrate.api import Project, PythonSource, dotted_name
from rocm_migrate.languages.python.flow import items_of
from rocm_migrate.languages.python.guards import Condition

_OPTION = re.compile(r"(?i)(?:^|\.)_?(?:args?|opts?|options|flags|cfg|conf|config|hparams)\.(\w+)$")
_WANTS_A_GPU = re.compile(r"(?i)cuda|gpu|device|distributed|train|rank|world")
_NAMES_A_FEATURE = re.compile(r"(?i)kernel|fused|graph|(?<![a-z])(?:ext|extension|ops?)(?![a-z])")
_ADD_ARGUMENT = re.compile(
    rb"""add_argument\(\s*(?:["']-\w["'],\s*)?["']--(?P<name>[\w-]+)["']"""
    rb"(?P<rest>(?:(?!add_argument|\n\s*\n).){0,400})",
    re.DOTALL,
)
_UNKNOWN = object()
_DEEPEST_FOLLOW = 3


def is_an_option(condition: Condition, source: PythonSource) -> bool:
    """Whether only a setting that is off by default leads here."""
    test, outcome, _ = condition
    if condition.is_demanded:
        return False
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return is_an_option(Condition(test.operand, not outcome), source)
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        return any(is_an_option(Condition(value, outcome), source) for value in test.values)
    wanted: object = True
    if isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq):
        wanted, test = getattr(test.comparators[0], "value", None), test.left
    name, default = _setting(test, source)
    if not (outcome and name and wanted):
        return False
    if _WANTS_A_GPU.search(f"{name} {wanted}") and not _NAMES_A_FEATURE.search(name):
        return False  # anyone with a GPU sets `--cuda`, but not `use_cuda_kernel`
    return default is not _UNKNOWN and (not default if wanted is True else default != wanted)


def holds_by_default(condition: Condition, source: PythonSource) -> bool:
    """Whether the test is known to have this outcome when nobody changes a setting."""
    test, outcome, _ = condition
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        return holds_by_default(Condition(test.operand, not outcome), source)
    if isinstance(test, ast.BoolOp):
        parts = (holds_by_default(Condition(value, outcome), source) for value in test.values)
        return all(parts) if isinstance(test.op, ast.And) == outcome else any(parts)
    if not isinstance(test, ast.Compare):
        value = _default_of(test, source)
        return value is not _UNKNOWN and bool(value) == outcome
    operator, right = test.ops[0], test.comparators[0]
    choices = [getattr(each, "value", _UNKNOWN) for each in items_of(right) or [right]]
    value = _default_of(test.left, source)
    if value is _UNKNOWN or not all(isinstance(choice, str) for choice in choices):
        return False
    is_positive = isinstance(operator, ast.Eq | ast.In)
    is_known = is_positive or isinstance(operator, ast.NotEq | ast.NotIn)
    return is_known and ((value in choices) == is_positive) == outcome


def _default_of(node: ast.expr | None, source: PythonSource, depth: int = 0) -> object:
    """The default of a setting or a parameter, also through variables that are assigned once."""
    if node is None or isinstance(node, ast.Constant):
        return getattr(node, "value", _UNKNOWN)
    if dotted_name(node) == "__name__":
        return "__main__"
    stores = source.names.stores(node) if isinstance(node, ast.Name | ast.Attribute) else []
    if not stores:
        return _setting(node, source)[1]
    if len(stores) > 1 or depth == _DEEPEST_FOLLOW:
        return _UNKNOWN
    given = (each for each in source.flow.passed_to(node) if source.flow.holder(each) is stores[0])
    return _default_of(next(given, source.names.value_bound_to(stores[0])), source, depth + 1)


def _setting(test: ast.expr, source: PythonSource) -> tuple[str, object]:
    """The name and the default of a command-line option, a variable or a configuration key."""
    if isinstance(test, ast.Call) and source.called(test) in ("os.getenv", "os.environ.get"):
        name, default = [*(getattr(each, "value", _UNKNOWN) for each in test.args), None, None][:2]
        return str(name), default
    if isinstance(test, ast.Call) and (key := _key_that_is_off(test)):
        return key, False
    option = _OPTION.search(dotted_name(test) or "")
    if not option:
        return "", _UNKNOWN
    return option[1], source.project.fact(_option_defaults).get(option[1], _UNKNOWN)


def _key_that_is_off(call: ast.Call) -> str:
    """The key in `config.get("key", False)` or `getattr(config, "key", False)`."""
    is_lookup = (dotted_name(call.func) or "").rpartition(".")[2] in ("get", "getattr")
    key, default = [None, None, *(getattr(each, "value", None) for each in call.args)][-2:]
    return key if is_lookup and isinstance(key, str) and default is False else ""


def option_defaults_to(project: Project, name: str, words: tuple[str, ...]) -> bool:
    """Whether a command-line option of this name has one of these strings in its default."""
    default = r"""(?i)\bdefault\s*=\s*["'](?:""" + "|".join(words) + """)[:"']"""
    return any(
        re.search(default, arguments) and not re.search(r"version\.hip|(?i:rocm)", arguments)
        for arguments in project.fact(_options).get(name, ())
    )


def _options(project: Project) -> dict[str, list[str]]:
    """For each argparse option, the text of the other arguments wherever it is added."""
    options: dict[str, list[str]] = {}
    for path in project.glob("*.py"):
        for call in _ADD_ARGUMENT.finditer(project.read(path, keep=False) or b""):
            name = call["name"].decode().replace("-", "_")
            options.setdefault(name, []).append(call["rest"].decode(errors="replace"))
    return options


def _option_defaults(project: Project) -> dict[str, object]:
    """The defaults of the project's argparse options, where all that share a name agree."""
    defaults: dict[str, object] = {}
    for name, declarations in project.fact(_options).items():
        for default in map(_default_in, declarations):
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
