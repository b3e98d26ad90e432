"""The code that cannot run without GPUs whatever is rewritten, as it trains across them."""

import ast

from rocm_migrate.api import PythonSource, Trigger, dotted_name

_SIGNS = Trigger.of(["nccl", "FullyShardedDataParallel", "device_ids"])


def starts_nccl(call: ast.Call) -> bool:
    backends = [*call.args[:1], *(k.value for k in call.keywords if k.arg == "backend")]
    return (dotted_name(call.func) or "").endswith("init_process_group") and any(
        isinstance(backend, ast.Constant) and backend.value == "nccl" for backend in backends
    )


def _spans_gpus(call: ast.Call, source: PythonSource) -> bool:
    wrapper = (source.called(call) or "").rpartition(".")[2]
    if wrapper == "DistributedDataParallel":
        return any(k.arg == "device_ids" and isinstance(k.value, ast.List) for k in call.keywords)
    return wrapper == "FullyShardedDataParallel" or starts_nccl(call)


def trains_across_gpus(node: ast.AST, source: PythonSource) -> bool:
    regions = source.fact(_regions)
    return bool(regions) and not regions.isdisjoint(source.syntax.ancestors(node))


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
    return regions
