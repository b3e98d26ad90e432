"""What pip installs on ROCm instead of a conda package."""

from __future__ import annotations

from rocm_migrate.codemods.environments.dependency import needs_torch
from rocm_migrate.codemods.environments.wheels import Outcome, Porter
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import matches_any
from rocm_migrate.languages.packaging.conda import name_and_specifier
from rocm_migrate.languages.packaging.requirements import Dependency, parse_dependency


def port_spec(spec: str, porter: Porter) -> Outcome | None:
    """What pip installs instead of it. None if conda still installs it."""
    dependency, table = pip_equivalent(spec), load_table("packages")
    if dependency is None:
        return None
    if matches_any(dependency.name, table["conda_toolkit"]):
        return Outcome(dependency, (), f"`{spec}` is part of CUDA, which ROCm does not use.")
    outcome = porter.port(dependency)
    if outcome or not porter.build:
        return outcome
    message = f"From conda, `{dependency.name}` would bring conda's own PyTorch."
    if dependency.name in table["conda_extensions"]:
        return Outcome(dependency, (), f"{message} Build it from source.", by_hand=True)
    if needs_torch(dependency) or dependency.name in table["conda_on_pypi"].values():
        return Outcome(dependency, [dependency.name + dependency.specifier], message)
    return None


def pip_equivalent(spec: str) -> Dependency | None:
    found = name_and_specifier(spec)
    if not found:
        return None
    name, version = found
    name = load_table("packages")["conda_on_pypi"].get(name, name)
    dependency = parse_dependency(name + version) or parse_dependency(name)
    return dependency and dependency._replace(text=spec)
