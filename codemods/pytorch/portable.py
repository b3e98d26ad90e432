"""Decides for all device rules whether a rewrite is useful, and whether it is safe."""

import ast
from collections.abc import Sequence

from rocm_migrate.api import Edit, Finding, PythonSource
from rocm_migrate.codemods.pytorch.gpu_guards import Guard, guard_of
from rocm_migrate.codemods.pytorch.gpu_only import why_left_alone, why_needless
from rocm_migrate.codemods.pytorch.on_rocm import is_rocm_only
from rocm_migrate.codemods.pytorch.own_support import has_own_support
from rocm_migrate.codemods.pytorch.visibility import runs_before_visibility_is_set
from rocm_migrate.languages.python import ranks

_LONGEST_PROBE = 3  # statements


def portable(
    node: ast.expr,
    source: PythonSource,
    what: str,
    edits: Sequence[Edit],
    *,
    touches_gpu: bool = True,
    unsafe_because: str | None = None,
) -> Finding:
    """The finding for `what`, which works on ROCm and which `edits` would make run anywhere.

    `touches_gpu` is false where the original only names a device.
    """
    guard = guard_of(node, source)
    if guard is Guard.GPU:
        return source.works(node, f"{what} works on ROCm, and runs only when there is a GPU.")
    if is_rocm_only(node, source):
        return source.works(node, f"{what} works on ROCm, and runs only there.")
    if reason := why_left_alone(node, source):
        return source.works(node, f"{what} works on ROCm. It is left alone, because {reason}.")
    if guard is Guard.REQUESTED:
        unsafe_because = "the user asked for a GPU here, and the CPU would hide that there is none"
    elif has_own_support(source.project):
        unsafe_because = "the project supports ROCm by itself, and does not need the helper"
    elif reason := why_needless(node, source):
        unsafe_because = reason
    elif _is_a_probe(node, source):
        unsafe_because = "its failure is caught, perhaps to find out whether there is a GPU"
    elif not touches_gpu and not unsafe_because and runs_before_visibility_is_set(node, source):
        unsafe_because = "it would look for a GPU before the program sets *_VISIBLE_DEVICES"
    fix = source.runtime.fix(node, edits, unsafe_because=unsafe_because)
    return source.works(node, f"{what} works on ROCm, and fails with no GPU.", fix)


def advice(node: ast.expr, source: PythonSource, what: str, what_to_do: str) -> Finding:
    """The finding for `what`, which works on ROCm and has no rewrite for the CPU."""
    return source.works(node, f"{what} works on ROCm, and fails with no GPU. {what_to_do}")


def is_helper_call(call: ast.Call, source: PythonSource) -> bool:
    return "rocm_compat." in (source.called(call) or "")


def wrap_receiver(call: ast.Call, source: PythonSource, helper: str) -> list[Edit] | None:
    """The edits from `x.method(a)` to `helper(x, a)`; None if they would drop a comment."""
    assert isinstance(call.func, ast.Attribute)
    start, end = source.span(call)
    name_start = source.attribute_span(call.func)[0]
    dot = source.code.rfind(b".", start, name_start)
    opened = source.after_open_parenthesis(call)
    if b"#" in source.code[dot:opened] or source.code[dot + 1 : name_start].strip():
        return None
    comma = ", " if call.args or call.keywords else ""
    opening = source.insert(start, f"{source.runtime.name}.{helper}(", ranks.opening((start, end)))
    return [source.edit((dot, opened), comma), opening]


def _is_a_probe(node: ast.AST, source: PythonSource) -> bool:
    """Whether it is in a short `try` whose purpose may be to detect a missing GPU."""
    catcher = source.guards.catcher(node, "AssertionError", "RuntimeError")
    if catcher is None or any(isinstance(inner, ast.Raise) for inner in ast.walk(catcher)):
        return False
    attempt = source.parent(catcher) if isinstance(catcher, ast.ExceptHandler) else catcher
    body = getattr(attempt, "body", [])
    return len(body) <= _LONGEST_PROBE and source.syntax.statement_of(node) in body
