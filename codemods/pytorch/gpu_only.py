"""Finds code that needs a GPU even after a device rewrite, which makes the rewrite needless."""

import ast
import re
from contextlib import suppress

from rocm_migrate.api import (
    Imported,
    Project,
    PythonSource,
    TextFile,
    Trigger,
    UnreadableSource,
    dotted_name,
    paths,
)
from rocm_migrate.codemods.pytorch.archives import IS_ARCHIVED, is_archived
from rocm_migrate.codemods.pytorch.cuda_calls import fails_without_gpu
from rocm_migrate.codemods.pytorch.gpu_guards import Guard, demands_gpu, guard_of
from rocm_migrate.languages.packaging.dependencies import read_manifest
from rocm_migrate.languages.packaging.requirements import Dependency, read_lines
from rocm_migrate.languages.python.guards import conditions_after
from rocm_migrate.languages.python.modules import (
    always_loaded,
    importers,
    module_name,
    modules_always_imported_by,
    top_level_packages,
)

# These packages cannot run on the CPU. TensorRT and PyCUDA's buffers can, through rocm_compat.
_GPU_ONLY = re.compile(
    r"(triton|flash_attn|flash_attn_interface|flashinfer|cupy|"
    r"cutlass|tilelang|deep_gemm|tinycudann|numba\.(?:cuda|hip)|nvdiffrast|tensorrt_llm|"
    r"cuml|cudf|cugraph|cuvs|sageattention|transformer_engine|diff_gaussian_rasterization)(?:\.|$)"
)
_GPU_TESTS = re.compile(r"(?:^|/)(?:gpu|cuda)_tests?/|(?:^|/)test_(?:gpu|cuda)(?:_\w+)?\.py$")
_COMPILES = Trigger.of(["cuda_sources", "_compile_kernel", "extra_cuda_cflags"])
_ASKS_FOR_GPU = Trigger.of(["cuda"], r"assert|if ")
_SIGNS = Trigger.of(["nccl", "FullyShardedDataParallel", "device_ids"])


def starts_nccl(call: ast.Call) -> bool:
    backends = [*call.args[:1], *(k.value for k in call.keywords if k.arg == "backend")]
    return (dotted_name(call.func) or "").endswith("init_process_group") and any(
        isinstance(backend, ast.Constant) and str(backend.value).startswith(("nccl", "cuda:nccl"))
        for backend in backends
    )


def why_left_alone(node: ast.AST, source: PythonSource) -> str | None:
    """Why this line, function or file certainly needs a GPU, if it does."""
    uses = source.fact(_gpu_only_uses)
    for scope in (source.tree, source.syntax.function_of(node)):
        if scope in uses:
            return f"this code needs a GPU for `{uses[scope]}`"
    statement = source.syntax.statement_of(node)
    if other := source.fact(_unportable_part, statement):
        return f"this line needs a GPU for `{other}`"
    return None


def why_needless(node: ast.AST, source: PythonSource) -> str | None:
    """Why the program around this node most likely needs a GPU, if it does."""
    regions = source.fact(_regions)
    if regions and not regions.isdisjoint(source.syntax.ancestors(node)):
        return "this code always starts NCCL, FSDP or DDP, so it needs GPUs in any case"
    if package := source.fact(_loaded_package):
        return f"this file loads code that uses `{package}`, so it needs a GPU in any case"
    if source.fact(_compiles_kernels):
        return "this file compiles CUDA kernels, so it needs a GPU in any case"
    if source.fact(_main_demands_gpu):
        return "this script stops with an error if there is no GPU"
    if source.project.fact(_requires_flash_attn):
        return "the project requires flash-attn, which can be installed only for a GPU"
    if is_archived(source.project, source.path):
        return IS_ARCHIVED
    if _GPU_TESTS.search(source.path):
        return "these are tests of the GPU, and the CPU would hide that there is none"
    if source.fact(_serves_only_gpu_code):
        return "only code that needs a GPU imports this file"
    return None


def _compiles_kernels(source: PythonSource) -> bool:
    calls = source.nodes(ast.Call, _COMPILES)
    return any(
        _is_a_cuda_build(call, source)
        for call in calls
        if not source.guards.is_caught(call) and guard_of(call, source) is Guard.NONE
    )


def _is_a_cuda_build(call: ast.Call, source: PythonSource) -> bool:
    return source.called(call) == "torch.cuda._compile_kernel" or any(
        keyword.arg in ("cuda_sources", "extra_cuda_cflags") for keyword in call.keywords
    )


def _main_demands_gpu(source: PythonSource) -> bool:
    """Whether the script's entry point asserts that there is a GPU. Its helpers then have one."""
    if b"__main__" not in source.code:
        return False
    for check in source.nodes((ast.Assert, ast.If), _ASKS_FOR_GPU):
        owner = source.parent(check)
        is_entry = getattr(owner, "name", "") == "main" or (
            isinstance(owner, ast.If) and "__main__" in source.text(owner.test)
        )
        if is_entry and any(demands_gpu(each, source) for each in conditions_after(check)):
            return True
    return False


def _requires_flash_attn(project: Project) -> bool:
    """By the main requirements file, or by the dependencies of the package at the root."""
    wanted: list[Dependency] = []
    for name in ("requirements.txt", "pyproject.toml", "setup.cfg", "setup.py"):
        path = paths.join(project.base, name)
        file = project.source(path, TextFile) if project.has(path) else None
        if not file or "flash" not in file.string:
            continue
        if name == "requirements.txt":
            wanted += (line.dependency for line in read_lines(file.string) if line.dependency)
        else:
            with suppress(UnreadableSource):
                wanted += (each.dependency for each in read_manifest(file).listed if not each.extra)
    return any(each.name == "flash-attn" and not each.marker for each in wanted)


def _serves_only_gpu_code(source: PythonSource) -> bool:
    """Only for a module outside any package, because a package may have outside users."""
    project = source.project
    is_in_package = project.has(paths.join(source.folder, "__init__.py"))
    if is_in_package or b"__main__" in source.code or project.fact(top_level_packages):
        return False
    users = project.fact(importers).get(module_name(source.path), ())
    return bool(users) and all(_package_loaded_by(project, user) for user in users)


def _package_in(module: str) -> str | None:
    found = _GPU_ONLY.match(module)
    return found[1] if found else None


def _gpu_only_uses(source: PythonSource) -> dict[ast.AST | None, str]:
    """The module, or the functions, that always import or use such a package."""
    uses: dict[ast.AST | None, str] = {}
    for item in source.names.imports:
        package = _package_in(item.target) or _package_in(item.module)
        for use in _nodes_that_need(item, source) if package else ():
            uses.setdefault(source.syntax.function_of(use) or source.tree, package or "")
    return uses


def _nodes_that_need(item: Imported, source: PythonSource) -> list[ast.AST]:
    nodes = [item.statement, *source.names.mentions(item.name)]
    scopes = (ast.Module, ast.FunctionDef)
    return [
        use
        for use in nodes
        if isinstance(use, ast.Name | ast.Import | ast.ImportFrom)
        and isinstance(source.parent(source.syntax.statement_of(use)), scopes)
        and not any(source.guards.enclosing(use))
        and (use is item.statement or _is_used_in_function(use, source))
    ]


def _is_used_in_function(name: ast.AST, source: PythonSource) -> bool:
    """A test of whether an optional import has worked does not count as a use."""
    is_used = isinstance(source.parent(name), ast.Attribute | ast.Call)
    return is_used and source.syntax.function_of(name) is not None


def _unportable_part(source: PythonSource, statement: ast.stmt) -> str | None:
    for node in source.syntax.own_nodes(statement):
        if isinstance(node, ast.Call) and (what := fails_without_gpu(node, source)):
            return None if guard_of(node, source) is Guard.GPU else what
    return None


def _loaded_package(source: PythonSource) -> str | None:
    return _package_loaded_by(source.project, source.path)


def _package_loaded_by(project: Project, path: str) -> str | None:
    clear = project.fact(_files_that_load_none)
    loaded = []
    for file in always_loaded(project, path, skipping=clear):
        loaded.append(file)
        for module in sorted(modules_always_imported_by(project, file)):
            if package := _package_in(module):
                return package
    clear.update(loaded)
    return None


def _files_that_load_none(project: Project) -> set[str]:
    """A cache of the files that load no such package, so that no file is followed twice."""
    return set()


def _spans_gpus(call: ast.Call, source: PythonSource) -> bool:
    wrapper = (source.called(call) or "").rpartition(".")[2]
    if wrapper == "DistributedDataParallel":
        return any(k.arg == "device_ids" and isinstance(k.value, ast.List) for k in call.keywords)
    return wrapper == "FullyShardedDataParallel" or starts_nccl(call)


def _regions(source: PythonSource) -> set[ast.AST]:
    regions: set[ast.AST] = set()
    starters: list[ast.AST] = [c for c in source.nodes(ast.Call, _SIGNS) if _spans_gpus(c, source)]
    for starter in starters:
        statement: ast.AST = source.syntax.statement_of(starter)
        owner = source.parent(statement) or source.tree
        if isinstance(owner, ast.If) and "__main__" in source.text(owner.test):
            owner = source.tree
        if owner in regions:
            continue
        if isinstance(owner, ast.FunctionDef | ast.Module):
            regions.add(owner)
        elif isinstance(owner, ast.If):
            regions.update(owner.body if statement in owner.body else owner.orelse)
        if isinstance(owner, ast.FunctionDef):
            starters += [n for n in source.names.mentions(owner.name) if isinstance(n, ast.Name)]
            if owner.name == "__init__":  # no method runs without it
                regions.add(source.parent(owner) or owner)
    return regions
