"""The devices that a file hands to libraries whose GPU code is for NVIDIA alone."""

import ast
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from rocm_migrate.api import PythonSource, Trigger
from rocm_migrate.codemods.pytorch.device_flow import is_device_name, name_of, option_name
from rocm_migrate.codemods.pytorch.device_text import device_text
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped, origins_on_rocm
from rocm_migrate.codemods.pytorch.options import option_defaults_to
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import matches_any
from rocm_migrate.languages.python.modules import is_own_module

_MOST_ORIGINS = 200


class Handover(NamedTuple):
    call: ast.Call
    row: dict[str, Any]
    literals: list[ast.expr]  # the names of a GPU that reach the call on ROCm; none for an option


@cache
def packages_in(table: str) -> tuple[str, ...]:
    rows = [row for row in load_table("libraries")[table] if "trigger" not in row]
    return tuple(sorted({name.partition(".")[0] for row in rows for name in row["names"]}))


def handovers(source: PythonSource) -> list[Handover]:
    """The calls that are given an NVIDIA device. Call it through `source.fact`, which caches."""
    found = []
    for call in _calls_into_libraries(source):
        name = library_function(call, source)
        rows = load_table("libraries")["device"]
        row = next((row for row in rows if matches_any(name, row["names"])), None)
        value = _argument(call, row, source) if row else None
        if not row or not value or is_skipped(call, source):
            continue
        words, origins = tuple(row["words"]), _origins(value, source)
        literals = [origin for origin in origins if _names_a_gpu(origin, words)]
        is_gpu = literals or _comes_from_gpu_option(origins, words, source)
        if is_gpu and not is_own_module(source, name.partition(".")[0]):
            found.append(Handover(call, row, literals))
    return found


def _calls_into_libraries(source: PythonSource) -> list[ast.Call]:
    """The calls that name such a library, and those of this file's subclasses of its classes."""
    imports = Trigger.of(packages_in("device"), r"\bimport\b")
    rare = [row["trigger"] for row in load_table("libraries")["device"] if "trigger" in row]
    calls = [*source.nodes(ast.Call, imports), *source.nodes(ast.Call, Trigger.of(rare))]
    for owner in source.nodes(ast.ClassDef, imports):
        calls += [*source.flow.calls_of(owner.name), *source.flow.calls_of("__init__")]
    return list(dict.fromkeys(calls))


def library_function(call: ast.Call, source: PythonSource) -> str:
    """What is called. A class of this file that keeps its base's constructor counts as the base."""
    definitions = source.names.stores(call.func) if isinstance(call.func, ast.Name) else []
    for owner in (each for each in definitions if isinstance(each, ast.ClassDef) and each.bases):
        if all(getattr(member, "name", "") != "__init__" for member in owner.body):
            return source.qualified(owner.bases[0]) or ""
    if getattr(call.func, "attr", "") == "__init__":
        classes = (each for each in source.syntax.ancestors(call) if isinstance(each, ast.ClassDef))
        bases = getattr(next(classes, None), "bases", [])
        return source.qualified(bases[0]) or "" if bases else ""
    return source.called(call) or ""


def _comes_from_gpu_option(
    origins: list[ast.expr], words: tuple[str, ...], source: PythonSource
) -> bool:
    """Whether another file supplies the device, and the project's `--device` defaults to a GPU."""
    if any(isinstance(origin, ast.Constant) for origin in origins):
        return False
    names = {name for origin in origins if is_device_name(name := name_of(origin))}
    return any(option_defaults_to(source.project, name or "", words) for name in names)


def goes_to_nvidia_library(node: ast.expr, source: PythonSource) -> bool:
    return any(node in each.literals for each in source.fact(handovers))


def _argument(call: ast.Call, row: dict[str, Any], source: PythonSource) -> ast.expr | None:
    """The device: a keyword, an item in a dictionary of parameters, or a positional argument."""
    named = [keyword.value for keyword in call.keywords if keyword.arg in row["keywords"]]
    tables = [*call.args[:1], *(k.value for k in call.keywords if k.arg in (None, "params"))]
    for table in (origin for value in tables for origin in source.flow.origins(value)):
        if isinstance(table, ast.Dict):
            pairs = zip(table.keys, table.values, strict=True)
            named += (value for key, value in pairs if getattr(key, "value", 0) in row["keywords"])
        elif isinstance(table, ast.Call) and source.called(table) == "dict":
            named += (k.value for k in table.keywords if k.arg in row["keywords"])
    positional = call.args[row["position"] :] if "position" in row else []
    return next(iter(named + positional), None)


def _origins(value: ast.expr, source: PythonSource) -> list[ast.expr]:
    def inputs(node: ast.expr) -> list[ast.expr]:
        if isinstance(node, ast.Attribute) and node.attr == "type":  # of a `torch.device`
            return [node.value]
        if source.called(node) == "torch.device":
            return getattr(node, "args", [])[:1]
        flow = source.flow
        defaults = source.fact(_option_defaults).get(getattr(node, "attr", ""), [])
        return flow.inputs(node) + flow.call_inputs(node) + flow.passed_to(node) + defaults

    return list(islice(origins_on_rocm(value, source, inputs), _MOST_ORIGINS))


def _names_a_gpu(node: ast.expr, words: tuple[str, ...]) -> bool:
    text = node.value if isinstance(node, ast.Constant) else None
    is_gpu = isinstance(text, str) and text.lower().partition(":")[0] in words
    return is_gpu or device_text(node) is not None


def _option_defaults(source: PythonSource) -> dict[str, list[ast.expr]]:
    keywords = source.nodes(ast.keyword, Trigger.of("default"))
    values = (keyword.value for keyword in keywords if keyword.arg == "default")
    return {name: [value] for value in values if (name := option_name(value, source))}
