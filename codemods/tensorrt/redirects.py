"""Sends each form of import statement through rocm_compat."""

import ast
import re
from collections.abc import Iterator

from rocm_migrate.api import (
    Finding,
    PythonSource,
    Requirement,
    UnreadableSource,
    imported_by,
)
from rocm_migrate.codemods.tensorrt.coverage import (
    PACKAGES,
    full_name,
    is_nvidias,
    look_up,
    original_name,
)
from rocm_migrate.languages.python.modules import importers, module_name

Import = ast.Import | ast.ImportFrom

_NUMPY = Requirement("numpy", "holds rocm_compat's buffers")
_TENSORRT_NEEDS = (
    _NUMPY,
    Requirement("onnx", "holds the networks that TensorRT's API builds"),
    Requirement("onnxruntime", "runs them where MIGraphX is not installed"),
)
_MESSAGES = {
    "tensorrt": "TensorRT runs only on NVIDIA GPUs; rocm_compat runs its API on MIGraphX too.",
    "pycuda": "PyCUDA needs NVIDIA's driver; rocm_compat offers its buffers and streams on HIP.",
    "cuda": "cuda-python needs NVIDIA's driver; rocm_compat offers its buffers and streams on HIP.",
}


def modules_for(package: str, is_optional: bool, source: PythonSource) -> list[str]:
    modules = [package, "optional"] if is_optional else [package]
    if package == "tensorrt" and _may_load_engine_files(source.code):
        modules.append("trtexec")  # an engine that is refused says to rebuild it with that
    return modules


def _may_load_engine_files(code: bytes) -> bool:
    """False for a program that only runs what it has just built."""
    reads_or_is_given = re.search(rb"\.read|\bopen\(|fromfile", code) or b"Builder" not in code
    return b"deserialize_cuda_engine" in code and bool(reads_or_is_given)


def requirements_for(package: str) -> tuple[Requirement, ...]:
    return _TENSORRT_NEEDS if package == "tensorrt" else (_NUMPY,)


def redirect(statement: Import, source: PythonSource, package: str) -> Iterator[Finding]:
    """A statement that names several of the packages belongs to the first of them."""
    names = [full_name(item) for item in imported_by(statement)]
    moves = [is_nvidias(name, source) and not look_up(name)[1] for name in names]
    packages = list(dict.fromkeys(n.split(".")[0] for n, m in zip(names, moves, strict=True) if m))
    if packages[:1] != [package]:
        return
    is_test = source.is_import_guarded(statement) and not _is_retried(statement, source)
    is_optional = is_test or _module_is_optional(statement, source)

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
        [need for name in packages for need in requirements_for(name)],
    )
    note = " The import is a feature test, so it still fails without a GPU." * is_optional
    yield source.mechanical(statement, _MESSAGES[package] + note, fix)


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
    return [f"from {helper} import {package}"] * is_used + [line]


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
    module = module_name(source.path)
    guards = []
    for path in source.project.fact(importers).get(module, ()):
        other = source.project.source(path, PythonSource)
        if other is None or path == source.path:
            continue
        try:
            imports = other.names.imports
        except UnreadableSource:
            continue
        for item in imports:
            parts = full_name(item).split(".")
            if module in parts and parts[0] not in PACKAGES and "rocm_compat" not in parts:
                guards.append(other.is_import_guarded(item.statement))
                if not guards[-1]:
                    return False
    return bool(guards)
