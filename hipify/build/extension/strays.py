"""nvcc's flags whose way into an extension cannot be followed, as through a parameter."""

import ast
from collections.abc import Iterator, Sequence

from rocm_migrate.api import Finding, Fix, PythonSource
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.hip_test import on_rocm
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped_by_build
from rocm_migrate.hipify.build.extension.lists import Translate, ported, word_of
from rocm_migrate.hipify.catalog import flags

_MESSAGE = "The ROCm build cannot use this flag."


def stray_flags(
    source: PythonSource, translate: Translate, seen: set[ast.AST]
) -> Iterator[Finding]:
    """Findings for the flags that only nvcc has, in nodes that are not in `seen`."""
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ListComp) and _are_nvcc_flags([node.elt]):
            yield from _comprehension(source, node)
        elif node in seen:
            continue
        elif isinstance(node, ast.List) and _are_nvcc_flags(node.elts):
            if not isinstance(source.parent(node), ast.Compare):
                yield from ported(source, node, translate, seen)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("append", "insert"):
            if _are_nvcc_flags(node.args[-1:]):
                yield from _by_hand(source, node, [node])
        elif isinstance(node, ast.Assign) and _are_nvcc_flags([node.value]):
            names = (getattr(target, "id", "") for target in node.targets)
            uses = (use for name in names for use in source.names.mentions(name))
            items = [use for use in uses if isinstance(source.parent(use), ast.List)]
            yield from _by_hand(source, node.value, items)


def _are_nvcc_flags(items: Sequence[ast.expr]) -> bool:
    """A list that starts with a program is a command, and libraries have a rule of their own."""
    words = [word_of(item, index) for index, item in enumerate(items)]
    if not words or not words[0].startswith("-"):
        return False
    swaps = flags.swaps(words, flags.Reading(for_nvcc=False))
    return any(swap.option not in ("l", "I") for swap in swaps)


def _comprehension(source: PythonSource, node: ast.ListComp) -> Iterator[Finding]:
    swaps = flags.swaps([word_of(node.elt, 0)], flags.Reading())
    if is_skipped_by_build(node, source):
        yield source.works(node, "Ported already: only the CUDA build gets these.")
    elif all(swap.is_architecture for swap in swaps):
        edits = on_rocm(source, node, "[]")
        yield fails_to_build(
            node, source, "These flags name NVIDIA GPUs, and hipcc rejects them.", Fix(edits)
        )
    else:
        yield from _by_hand(source, node, [node])


def _by_hand(source: PythonSource, flag: ast.expr, uses: Sequence[ast.AST]) -> Iterator[Finding]:
    if not all(is_skipped_by_build(use, source) for use in uses):
        yield fails_to_build(
            flag, source, f"{_MESSAGE} Leave it out when torch.version.hip is set."
        )
