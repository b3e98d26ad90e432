"""Sends each form of import statement through rocm_compat."""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import (
    Finding,
    Fix,
    Need,
    PythonSource,
    Source,
    imported_by,
)
from rocm_migrate.codemods.pytorch.own_support import as_far_as_supported
from rocm_migrate.codemods.tensorrt.coverage import (
    PACKAGES,
    full_name,
    is_nvidias,
    look_up,
    original_name,
)
from rocm_migrate.codemods.tensorrt.needs import NUMPY, adapter_packages, with_version
from rocm_migrate.languages.python.modules import imports_of_file

Import = ast.Import | ast.ImportFrom

_MESSAGES = {
    "tensorrt": "TensorRT runs only on NVIDIA GPUs, so this fails on AMD. "
    "Import it from rocm_compat, which runs the same API on MIGraphX.",
    "pycuda": "PyCUDA needs NVIDIA's driver, so this fails on AMD. "
    "Import it from rocm_compat, which runs the same calls on HIP.",
    "cuda": "cuda-python needs NVIDIA's driver, so this fails on AMD. "
    "Import it from rocm_compat, which runs the same calls on HIP.",
}


def modules_for(package: str, is_optional: bool, source: PythonSource) -> list[str]:
    modules = [package, "optional"] if is_optional else [package]
    if package == "tensorrt" and _may_load_engine_files(source.code):
        modules.append("trtexec")  # the error for NVIDIA's engine files says to run this
    return modules


def _may_load_engine_files(code: bytes) -> bool:
    """False for a program that only runs what it has just built."""
    reads_or_is_given = re.search(rb"\.read|\bopen\(|fromfile", code) or b"Builder" not in code
    return b"deserialize_cuda_engine" in code and bool(reads_or_is_given)


def requirements_for(package: str, source: Source) -> list[Need]:
    return adapter_packages(source) if package == "tensorrt" else [NUMPY]


def import_hook(
    hook: str, statement: Import, source: PythonSource, is_optional: bool = False
) -> Fix:
    """A fix that imports one of the helper's hooks, just before this statement."""
    start, end = source.span(statement)
    indent = source.text((source.line_span(statement.lineno)[0], start))
    rest = source.text((end, source.line_span(source.line_at(end))[1])).strip()
    is_alone = not indent.strip() and not rest.startswith(";")

    def lines(helper: str) -> list[str]:
        return [
            f"from {helper}{'.optional' * is_optional} import {hook}" + "  # noqa: F401" * is_alone
        ]

    fix = source.runtime.replace_import(statement, lines, [hook])
    gap = source.insert(start, "\n" + indent if is_alone else "; ")
    return fix._replace(edits=[gap._replace(text=edit.text + gap.text) for edit in fix.edits])


def has_hook(hook: str, source: PythonSource) -> bool:
    return any(original_name(item.target) == hook for item in source.names.imports)


def is_feature_test(statement: Import, source: PythonSource) -> bool:
    is_test = source.is_import_guarded(statement) and not _is_retried(statement, source)
    return is_test or _module_is_optional(statement, source)


def redirect(statement: Import, source: PythonSource, package: str) -> Iterator[Finding]:
    """A statement that names several of the packages belongs to the first of them."""
    names = [full_name(item) for item in imported_by(statement)]
    moves = [is_nvidias(name, source) and not look_up(name)[1] for name in names]
    packages = list(dict.fromkeys(n.split(".")[0] for n, m in zip(names, moves, strict=True) if m))
    if packages[:1] != [package]:
        return
    is_optional = is_feature_test(statement, source)

    def lines(helper: str) -> list[str]:
        helper += ".optional" * is_optional
        if isinstance(statement, ast.ImportFrom):
            return [re.sub(r"^from[\s\\]+", f"from {helper}.", source.text(statement))]
        pairs = zip(statement.names, moves, strict=True)
        forms = (_forms(a, helper, source) if m else [f"import {ast.unparse(a)}"] for a, m in pairs)
        return list(dict.fromkeys(line for form in forms for line in form))

    fix = source.runtime.replace_import(
        statement,
        lines,
        [module for name in packages for module in modules_for(name, is_optional, source)],
        [need for name in packages for need in requirements_for(name, source)],
    )
    fix = with_version(fix, source) if "tensorrt" in packages else fix
    note = " The import is a feature test, so it still fails without a GPU." * is_optional
    finding = source.mechanical(statement, _MESSAGES[package] + note, fix)
    yield as_far_as_supported(finding, source.project)


def _forms(alias: ast.alias, helper: str, source: PythonSource) -> list[str]:
    """The helper's name may be relative, so `import a.b` has to become a `from` import."""
    parent, dot, last = alias.name.rpartition(".")
    line = f"from {helper}{dot}{parent} import {last}"
    if alias.asname or not parent:
        return [line + (f" as {alias.asname}" if alias.asname else "")]
    package = parent.partition(".")[0]
    if any(not isinstance(node, ast.Attribute) for node in source.names.mentions(last)):
        line += f" as _{alias.name.replace('.', '_')}"
    is_used = any(isinstance(node, ast.Name) for node in source.names.mentions(package))
    is_needed = is_used and not _is_bound_earlier(alias, source)
    return [f"from {helper} import {package}"] * is_needed + [line]


def _is_bound_earlier(alias: ast.alias, source: PythonSource) -> bool:
    """Whether an import above, at the top level, already gives the package its name."""
    statement, package = source.syntax.statement_of(alias), alias.name.partition(".")[0]
    return source.parent(statement) is source.tree and any(
        isinstance(item.statement, ast.Import)
        and item.name == package
        and item.statement.lineno < statement.lineno
        and source.parent(item.statement) is source.tree
        and item.module.startswith(package)
        and not look_up(item.module)[1]
        for item in source.names.imports
    )


def _is_retried(statement: Import, source: PythonSource) -> bool:
    """Whether the handler imports the same package again, so that there is no path without it."""
    block = source.parent(statement)
    if not isinstance(block, ast.Try) or block.body != [statement]:
        return False
    wanted = {full_name(item).partition(".")[0] for item in imported_by(statement)}
    retries = [line for handler in block.handlers for line in handler.body]
    return not source.is_import_guarded(block) and any(
        original_name(full_name(item)).partition(".")[0] in wanted
        for line in retries
        if isinstance(line, Import)
        for item in imported_by(line)
    )


def _module_is_optional(statement: Import, source: PythonSource) -> bool:
    """Whether this file is a back end that the project only ever imports inside a `try`."""
    if source.syntax.function_of(statement) or b"__main__" in source.code:
        return False
    guards = []
    for other, item in imports_of_file(source):
        parts = full_name(item).split(".")
        if parts[0] not in PACKAGES and "rocm_compat" not in parts:
            guards.append(other.is_import_guarded(item.statement))
            if not guards[-1]:
                return False
    return bool(guards)
