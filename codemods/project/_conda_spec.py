"""Conda's match specifications, such as `pytorch::pytorch=2.0.0=py3.9_cuda11.7_0`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import matches_any

from ._dependency import Dependency, parse_dependency

_SPEC = re.compile(r"(?:\S*::)?([\w.-]+)\s*((?:[=<>!~]*\s*\d[\w.*]*,?|=\*)*)")
_ON_PYPI = {"pytorch": "torch", "pytorch-gpu": "torch", "pytorch-scatter": "torch-scatter"}


def is_toolkit(spec: str) -> bool:
    found = _SPEC.match(spec)
    return bool(found and matches_any(found[1].lower(), load_table("packages")["conda_toolkit"]))


def pip_equivalent(spec: str) -> Dependency | None:
    found = _SPEC.match(spec)
    if not found:
        return None
    name, version = found[1].lower(), re.sub(r"\s", "", found[2])
    fuzzy = re.match(r"(==?)?(\d+(?:\.\d+)*)[.*]*(?:=|$)", version)
    if fuzzy:  # to conda, `=2.1` is any 2.1.x
        is_whole = fuzzy[1] == "==" or fuzzy[2].count(".") > 1
        version = f"=={fuzzy[2]}" + ("" if is_whole and "*" not in fuzzy[0] else ".*")
    name = _ON_PYPI.get(name, name)
    dependency = parse_dependency(name + version) or parse_dependency(name)
    return dependency and dependency._replace(text=spec)


def pinned_python(specs: Iterable[str]) -> str | None:
    pins = (re.match(r"(?:\S*::)?python\s*(?:==?|\s)\s*(3\.\d+)", spec) for spec in specs)
    return next((pin[1] for pin in pins if pin), None)
