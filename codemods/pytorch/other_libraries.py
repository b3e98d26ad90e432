"""The devices that a file hands to libraries whose GPU code is for NVIDIA alone."""

import ast
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from rocm_migrate.api import PythonSource, Trigger
from rocm_migrate.codemods.pytorch.device_flow import option_name
from rocm_migrate.codemods.pytorch.device_text import device_text
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped, origins_on_rocm
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import matches_any

_MOST_ORIGINS = 200


class Handover(NamedTuple):
    call: ast.Call
    row: dict[str, Any]
    literals: list[ast.expr]  # the names of a GPU that reach the call on ROCm


@cache
def packages_in(table: str) -> tuple[str, ...]:
    rows = load_table("libraries")[table]
    return tuple(sorted({name.partition(".")[0] for row in rows for name in row["names"]}))


def handovers(source: PythonSource) -> list[Handover]:
    """Ask through `source.fact`."""
    found = []
    for call in source.nodes(ast.Call, Trigger.of(packages_in("device"), r"\bimport\b")):
        name = source.called(call) or ""
        for row in load_table("libraries")["device"]:
            value = _argument(call, row) if matches_any(name, row["names"]) else None
            if value and not is_skipped(call, source):
                literals = list(_gpu_names(value, tuple(row["words"]), source))
                found += [Handover(call, row, literals)] if literals else []
    return found


def goes_to_nvidia_library(node: ast.expr, source: PythonSource) -> bool:
    return any(node in each.literals for each in source.fact(handovers))


def _argument(call: ast.Call, row: dict[str, Any]) -> ast.expr | None:
    named = [keyword.value for keyword in call.keywords if keyword.arg == row["keyword"]]
    placed = call.args[row["position"] :] if "position" in row else []
    return next(iter(named + placed), None)


def _gpu_names(value: ast.expr, words: tuple[str, ...], source: PythonSource) -> Iterator[ast.expr]:
    def inputs(node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.Attribute) and node.attr == "type":  # of a `torch.device`
            return [node.value]
        if source.called(node) == "torch.device":
            return getattr(node, "args", [])[:1]
        flow = source.flow
        defaults = source.fact(_option_defaults).get(getattr(node, "attr", ""), [])
        return flow.inputs(node) + flow.call_inputs(node) + flow.passed_to(node) + defaults

    for origin in islice(origins_on_rocm(value, source, inputs), _MOST_ORIGINS):
        text = origin.value if isinstance(origin, ast.Constant) else None
        is_gpu = isinstance(text, str) and text.lower().partition(":")[0] in words
        if is_gpu or device_text(origin):
            yield origin


def _option_defaults(source: PythonSource) -> dict[str, list[ast.expr]]:
    keywords = source.nodes(ast.keyword, Trigger.of("default"))
    values = (keyword.value for keyword in keywords if keyword.arg == "default")
    return {name: [value] for value in values if (name := option_name(value, source))}
