"""nvcc's flags that reach an extension by a way that cannot be followed, such as a parameter."""

import ast
from collections.abc import Iterator, Sequence

from rocm_migrate.api import Finding, Fix, PythonSource
from rocm_migrate.hipify.build.extension.lists import Translate, either, ported, word_of
from rocm_migrate.hipify.build.extension.platform import hip_test, is_skipped_on_rocm
from rocm_migrate.hipify.catalog import flags

_MESSAGE = "The ROCm build cannot use this flag."


def stray_flags(
    source: PythonSource, translate: Translate, seen: set[ast.AST]
) -> Iterator[Finding]:
    """For the flags that only nvcc has, in the places that `seen` lacks."""
    for node in ast.walk(source.tree):
        if isinstance(node, ast.ListComp) and _are_nvccs([node.elt]):
            yield from _comprehension(source, node)
        elif node in seen:
            continue
        elif isinstance(node, ast.List) and _are_nvccs(node.elts):
            if not isinstance(source.parent(node), ast.Compare):
                yield from ported(source, node, translate, seen)
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") in ("append", "insert"):
            if _are_nvccs(node.args[-1:]):
                yield from _by_hand(source, node, [node])
        elif isinstance(node, ast.Assign) and _are_nvccs([node.value]):
            names = (getattr(target, "id", "") for target in node.targets)
            uses = (use for name in names for use in source.names.mentions(name))
            items = [use for use in uses if isinstance(source.parent(use), ast.List)]
            yield from _by_hand(source, node.value, items)


def _are_nvccs(items: Sequence[ast.expr]) -> bool:
    """A list that starts with a program is a command, and libraries have a rule of their own."""
    words = [word_of(item, index) for index, item in enumerate(items)]
    if not words or not words[0].startswith("-"):
        return False
    swaps = flags.swaps(words, flags.Reading(for_nvcc=False))
    return any(swap.option not in ("l", "I") for swap in swaps)


def _comprehension(source: PythonSource, node: ast.ListComp) -> Iterator[Finding]:
    swaps = flags.swaps([word_of(node.elt, 0)], flags.Reading())
    if is_skipped_on_rocm(source, node):
        yield source.works(node, "Ported already: only the CUDA build gets these.")
    elif all(swap.is_architecture for swap in swaps):
        test = hip_test(source, node)
        edits = [*test.edits, *either(source, node, f"[] if {test.text} else ")]
        yield source.mechanical(node, "The ROCm build cannot use NVIDIA's GPUs.", Fix(edits))
    else:
        yield from _by_hand(source, node, [node])


def _by_hand(source: PythonSource, place: ast.expr, uses: Sequence[ast.AST]) -> Iterator[Finding]:
    if not all(is_skipped_on_rocm(source, use) for use in uses):
        yield source.manual(place, f"{_MESSAGE} Leave it out when torch.version.hip is set.")
