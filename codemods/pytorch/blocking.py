"""Whether Python code that fails on an AMD GPU stops the project, or only something optional."""

import ast
import re

from rocm_migrate.api import Finding, Fix, Imported, PythonSource, paths
from rocm_migrate.codemods.pytorch.archives import is_archived
from rocm_migrate.codemods.pytorch.on_rocm import is_rocm_only, is_skipped
from rocm_migrate.codemods.pytorch.options import is_an_option
from rocm_migrate.codemods.pytorch.own_support import (
    LEFT_TO_NVIDIA,
    is_left_to_nvidia,
    unless_archived,
)
from rocm_migrate.facts.packages import package_importing
from rocm_migrate.languages.python.modules import (
    imports_of_file,
    module_name,
    modules_always_imported_by,
    top_level_packages,
)
from rocm_migrate.languages.python.source import PythonCode

_AUXILIARY = re.compile(r"(?:^|/)(?:(?:tests?|docs?|\.?ci|\.github)/|conftest\.py$)", re.IGNORECASE)
_BENCHMARKS = re.compile(r"bench(?:marks?)?/", re.IGNORECASE)
_LONGEST_CHAIN = 3  # of files that import each other


def fails_on_amd(
    node: ast.expr | ast.stmt | ast.keyword,
    source: PythonSource,
    message: str,
    fix: Fix | None = None,
    *,
    blocking: bool = True,
) -> Finding:
    """The finding for code that fails on ROCm. It says so if the project can run without it."""
    if fix and is_rocm_only(node, source):
        message, fix = f"{message} This code runs only on ROCm, so it is not edited.", None
    is_fixed = fix is not None and not fix.unsafe_because
    if blocking and not is_fixed and (why := _why_optional(node, source)):
        message, blocking = f"{message} {why}", False
    if fix:
        finding = source.mechanical(node, message, fix, blocking=blocking)
    else:
        finding = source.manual(node, message, blocking=blocking)
    return unless_archived(finding, source.project)


def as_far_as_it_runs(finding: Finding, node: ast.AST, source: PythonSource) -> Finding:
    """Applies the judgement of `fails_on_amd` to a finding about the text inside this node."""
    if finding.blocking and (why := _why_optional(node, source)):
        finding = finding._replace(message=f"{finding.message} {why}", blocking=False)
    return unless_archived(finding, source.project)


def fails_to_build(
    node: ast.expr | ast.keyword, source: PythonSource, message: str, fix: Fix | None = None
) -> Finding:
    """`fails_on_amd` for an extension's build, which is not edited if it is left to NVIDIA."""
    if source.name == "setup.py" and is_left_to_nvidia(source.project, source.path):
        message = f"{message} The project's own ROCm build leaves this extension out."
        return source.manual(node, message, blocking=False)
    return fails_on_amd(node, source, message, fix)


def _why_optional(node: ast.AST, source: PythonSource) -> str | None:
    if _is_auxiliary(source):
        return "Only a test, a benchmark, a CI job or the documentation needs it."
    if is_left_to_nvidia(source.project, source.path):
        return LEFT_TO_NVIDIA
    if source.guards.is_behind(node, is_an_option, source):
        return "It runs only when an option is set."
    if source.fact(_is_imported_only_by_choice, 0):
        return "The project imports this file only behind an option or a test, or inside `try`."
    return None


def _is_auxiliary(source: PythonCode) -> bool:
    """Benchmarks count only beside a package. Without one, they are the project's programs."""
    project = source.project
    path = paths.relative(source.path, project.base)
    is_benchmark = _BENCHMARKS.match(path) and project.fact(top_level_packages)
    return bool(is_benchmark or _AUXILIARY.search(path)) or _is_named_as_a_test(source)


def _is_named_as_a_test(source: PythonCode) -> bool:
    """A `test_net.py` with options of its own is the program that runs a trained model."""
    name, code = source.name.lower(), source.code
    if not (name.startswith("test_") and name.endswith(".py")):
        return False
    return b"add_argument" not in code or b"pytest" in code or b"unittest" in code


def _is_imported_only_by_choice(source: PythonSource, depth: int) -> bool:
    if b"__main__" in source.code or not source.name.endswith(".py"):
        return False
    is_imported = False
    for other, item in imports_of_file(source):
        if not isinstance(other, PythonSource) or not _may_name(item, source.path):
            continue
        if _is_auxiliary(other) or is_archived(other.project, other.path):
            continue
        statement, is_imported = item.statement, True
        is_a_choice = other.guards.is_behind(statement, is_an_option, other)
        # `try` helps only with what fails on import, which such a file's own imports do.
        is_caught = other.is_import_guarded(statement) and _fails_on_import(source)
        if is_a_choice or is_caught or is_skipped(statement, other):
            continue
        if depth == _LONGEST_CHAIN or not other.fact(_is_imported_only_by_choice, depth + 1):
            return False
    return is_imported


def _may_name(item: Imported, path: str) -> bool:
    """`from torch.utils.cpp_extension import load` does not mean the project's `load.py`."""
    words = max(item.target, item.module, key=len).split(".")
    above = words[: words.index(module_name(path))]
    folders = paths.parent(path.removesuffix("/__init__.py")).split("/")
    return not any(above[-1:]) or above[-1] == folders[-1] or not folders[-1]


def _fails_on_import(source: PythonSource) -> bool:
    modules = modules_always_imported_by(source.project, source.path)
    rows = (found[1] for found in map(package_importing, modules) if found)
    return any(row.action == "manual" for row in rows)
