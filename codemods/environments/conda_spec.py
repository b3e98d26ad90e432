"""Conda's match specifications, such as `pytorch::pytorch=2.0.0=py3.9_cuda11.7_0`."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rocm_migrate.codemods.environments.dependency import Dependency, parse_dependency
from rocm_migrate.codemods.environments.wheels import Outcome, Porter
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import matches_any

_SPEC = re.compile(r"(?:\S*::)?([\w.-]+)\s*((?:[=<>!~]*\s*\d[\w.*]*,?|=\*)*)")


def port_spec(spec: str, porter: Porter) -> Outcome | None:
    """What pip installs in its place. None if conda still installs it."""
    dependency, table = pip_equivalent(spec), load_table("packages")
    if dependency is None:
        return None
    if matches_any(dependency.name, table["conda_toolkit"]):
        return Outcome(dependency, (), f"`{spec}` is part of CUDA.")
    outcome = porter.port(dependency)
    if outcome or not porter.build:
        return outcome
    message = f"From conda, `{dependency.name}` would bring conda's own PyTorch."
    if dependency.name in table["conda_extensions"]:
        return Outcome(dependency, (), f"{message} Build it from source.", by_hand=True)
    if dependency.pulls_in_torch or dependency.name in table["conda_on_pypi"].values():
        return Outcome(dependency, [dependency.name + dependency.specifier], message)
    return None


def pip_equivalent(spec: str) -> Dependency | None:
    found = _SPEC.match(spec)
    if not found:
        return None
    name, version = found[1].lower(), re.sub(r"\s", "", found[2])
    fuzzy = re.match(r"(==?)?(\d+(?:\.\d+)*)[.*]*(?:=|$)", version)
    if fuzzy:  # to conda, `=2.1` is any 2.1.x
        is_whole = fuzzy[1] == "==" or fuzzy[2].count(".") > 1
        version = f"=={fuzzy[2]}" + ("" if is_whole and "*" not in fuzzy[0] else ".*")
    name = load_table("packages")["conda_on_pypi"].get(name, name)
    dependency = parse_dependency(name + version) or parse_dependency(name)
    return dependency and dependency._replace(text=spec)


def pinned_python(specs: Iterable[str]) -> str | None:
    pins = (re.match(r"(?:\S*::)?python\s*(?:==?|\s)\s*(3\.\d+)", spec) for spec in specs)
    return next((pin[1] for pin in pins if pin), None)
