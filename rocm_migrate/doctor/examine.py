"""The doctor's three jobs: this machine, a machine elsewhere, and a log."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from rocm_migrate.doctor import fixes, logs
from rocm_migrate.doctor.checks import driver, gpus, pytorch, tools, variables
from rocm_migrate.doctor.evidence import Evidence, gather, gather_for_gpus, listing_limit
from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.interpreter import describe_python
from rocm_migrate.doctor.listings import make_gpu
from rocm_migrate.doctor.machine import Machine
from rocm_migrate.doctor.report import Check, Gpu, Report, warn
from rocm_migrate.doctor.shell import Shell, System, current_shell, usual_shell
from rocm_migrate.doctor.survey import survey_gpus
from rocm_migrate.errors import MigrateError
from rocm_migrate.facts import gpus as gpu_facts
from rocm_migrate.system.process import Runner


def examine(machine: Machine, python: str, limit: float) -> Report:
    """Check every layer, the lowest first. A failure never stops the later checks."""
    evidence = gather(machine, python, limit)
    if evidence.survey.runtime_said("WSL environment detected"):
        evidence = replace(evidence, machine=replace(machine, system="wsl"))
    checks = [
        *driver.check_driver(evidence),
        *gpus.check_gpus(evidence),
        *gpus.check_support(evidence.installer, pytorch.built_for(evidence)),
        *variables.check_visibility(evidence),
        *variables.check_override(evidence),
        *_check_interpreter(evidence),
        *pytorch.check_runs(evidence),
        *tools.check_compilers(evidence),
        *tools.check_windows_builds(evidence),
        *tools.check_back_ends(evidence),
        *tools.check_sdk(evidence),
    ]
    return _report(evidence.installer, checks)


def plan(
    machine: Machine, system: System, named: list[Gpu], python: str | None, limit: float
) -> Report:
    """What a machine with these GPUs needs. Only an interpreter that was asked for is run."""
    installer = Installer(system, _shell_for(system, machine), named)
    interpreter_checks: list[Check] = []
    if python:
        evidence = gather_for_gpus(replace(machine, system=system), python, limit, named)
        installer, interpreter_checks = evidence.installer, list(_check_interpreter(evidence))
    checks = list(gpus.check_support(installer))
    if installer.possible:
        checks += _prerequisites(installer)
    return _report(installer, checks + interpreter_checks)


def explain_log(
    machine: Machine,
    system: System | None,
    named: list[Gpu],
    log: str,
    python: str | None,
    limit: float,
) -> Report:
    """The GPU is the one named, else the log's, else this machine's if it could have written it."""
    written_on = logs.system_of(log)
    if written_on == "linux" and machine.system == "wsl":
        written_on = "wsl"
    system = system or written_on or machine.system
    found = named or logs.gpus_in(log)
    with closing(Runner(machine.env)) as runner:
        interpreter = describe_python(runner, python, limit) if python else None
        if not found and system == machine.system:
            found = survey_gpus(machine, runner, listing_limit(limit)).gpus
    shell = (system == "windows" and logs.shell_of(log)) or _shell_for(system, machine)
    installer = Installer(system, shell, found, interpreter)
    explained = logs.explain(log, installer)
    if not logs.find_errors(log):  # nothing says that the GPU or the installation is at fault
        return Report(list(found), explained, [])
    checks = [*gpus.check_support(installer), *explained]
    return _report(installer, checks) if found else Report([], checks, [])


def gpus_named(names: Sequence[str]) -> list[Gpu]:
    """The GPUs that `--gpu` means: for each name, one for each target that it can stand for."""
    found: list[Gpu] = []
    for name in names:
        products = gpu_facts.products_named(name)
        if not products:
            similar = gpu_facts.similar_names(name)
            raise MigrateError(
                f"--gpu {name!r} is not a known AMD GPU. "
                + (f"Did you mean {' or '.join(similar)}? " if similar else "")
                + 'Give a model, such as "RX 7900 XTX" or MI300X, or a target, such as gfx1100.'
            )
        first_of_target = {product.gfx: product.name for product in reversed(products)}
        found += [make_gpu(first_of_target[gfx], gfx) for gfx in sorted(first_of_target)]
    return found


def _check_interpreter(evidence: Evidence) -> Iterator[Check]:
    yield from pytorch.check_python(evidence)
    yield from pytorch.check_build(evidence)
    yield from pytorch.check_kernels(evidence)


def _prerequisites(installer: Installer) -> Iterator[Check]:
    """What pip cannot install, and cannot be checked from here."""
    if installer.python is None:
        first, *_, last = installer.build.pythons
        yield warn("python", f"Not checked from here. AMD's wheels need Python {first} to {last}.")
    if installer.system == "linux":
        message = (
            "Not checked from here. The machine needs the amdgpu driver, and a user in the groups "
            "of its devices, who then logs in again:"
        )
        yield warn("driver", message, fixes.join_groups())
        return
    message = "Not checked from here. Windows needs AMD's newest Adrenalin driver:"
    yield warn("driver", message, fixes.windows_driver(installer))
    if installer.system == "wsl":
        message = "WSL reaches the GPU through /dev/dxg and librocdxg:"
        yield warn("device-access", message, fixes.wsl_bridge(installer.shell))
    elif all(gpu.integrated for gpu in installer.gpus):
        message = "If this is the only AMD GPU and HIP reports error 100 (no device), select it:"
        yield warn("visible-devices", message, fixes.select_gpu(installer, "0"))


def _shell_for(system: System, machine: Machine) -> Shell:
    same_family = (system == "windows") == (machine.system == "windows")
    return current_shell(system, machine.env) if same_family else usual_shell(system)


def _report(installer: Installer, checks: list[Check]) -> Report:
    return Report(list(installer.gpus), checks, installer.pytorch() if installer.possible else [])
