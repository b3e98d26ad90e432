"""Which GPUs there are, and whether ROCm supports them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rocm_migrate.doctor import fixes
from rocm_migrate.doctor.checks.driver import check_driver
from rocm_migrate.doctor.checks.variables import hiding_variables
from rocm_migrate.doctor.evidence import Evidence
from rocm_migrate.doctor.install import Installer, has_wheels
from rocm_migrate.doctor.report import Check, Gpu, fail, ok, warn
from rocm_migrate.facts import gpus as gpu_facts
from rocm_migrate.facts import load_table

SYSTEM_NAMES = {"linux": "Linux", "windows": "Windows", "wsl": "WSL"}


def describe(gpus: Sequence[Gpu]) -> str:
    counts = Counter(str(gpu) for gpu in gpus)
    return ", ".join(name if count == 1 else f"{count} x {name}" for name, count in counts.items())


def check_gpus(evidence: Evidence) -> Iterator[Check]:
    survey = evidence.survey
    outcome = survey.runtime_outcome
    found = (
        f"{describe(survey.gpus)}, from {survey.source}."
        if survey.gpus
        else "No AMD GPU was found."
    )
    if outcome is None or (outcome.succeeded and survey.source == survey.runtime_tool):
        yield ok("gpus", found) if survey.gpus else fail("gpus", found, no_gpu_fix(evidence))
        return
    trouble = "lists no GPU" if outcome.succeeded else outcome.complaint
    message = f"{found} {survey.runtime_tool} {trouble.rstrip('.')}."
    if evidence.torch_devices:
        yield warn("gpus", f"{message} PyTorch's own runtime does see a GPU.")
    elif "error while loading shared libraries" in outcome.output or outcome.status in (126, 127):
        yield fail("gpus", message, evidence.installer.pytorch())
    elif outcome.status is None or outcome.status < 0:
        yield fail("gpus", message, fixes.newer_driver(evidence.installer))
    else:
        yield fail("gpus", message, no_gpu_fix(evidence))


def no_gpu_fix(evidence: Evidence) -> list[str]:
    """The fix for the likeliest reason that no GPU is seen."""
    if hiding := hiding_variables(evidence):
        return fixes.unset(evidence.shell, hiding)
    if evidence.machine.system == "linux":
        for check in check_driver(evidence):
            if check.id == "device-access" and check.fix:
                return list(check.fix)
        if evidence.gpu_is_reachable:
            return evidence.installer.pytorch(reinstall=True)
        return fixes.linux_driver(evidence.shell)
    return fixes.find_device(evidence.installer)


def check_support(installer: Installer, built_for: Sequence[str] = ()) -> Iterator[Check]:
    """One check for each kind of GPU. `built_for` lists the targets of the installed PyTorch."""
    for gpu in dict.fromkeys(installer.gpus):
        if gpu.gfx is None:
            message = f"The name {gpu.name} does not give the gfx target. Install, then ask again."
            yield warn("gpu-support", message)
        elif has_wheels(gpu.gfx, installer.system):
            yield _supported(gpu, gpu_facts.targets()[gpu.gfx], installer)
        elif gpu.gfx in built_for:
            yield warn(
                "gpu-support", f"{gpu} has no known wheels, but this PyTorch is built for it."
            )
        else:
            yield _unsupported(gpu, installer)


def _supported(gpu: Gpu, target: gpu_facts.Target, installer: Installer) -> Check:
    system = SYSTEM_NAMES[installer.system]
    if target.wheels == "untested":
        return warn(
            "gpu-support", f"{gpu} has wheels for {system}, which AMD builds but does not test."
        )
    products = [product.name.removeprefix("AMD ") for product in gpu_facts.products_named(gpu.name)]
    listed = target.official and not (products and set(products) <= set(target.others))
    if listed and (installer.system == "linux" or target.official_on_windows):
        note = f" {target.note}." if target.note else ""
        return ok("gpu-support", f"{gpu}, {target.architecture}, is supported on {system}.{note}")
    return warn(
        "gpu-support",
        f"{gpu}, {target.architecture}, is not on AMD's official list for {system}, but AMD builds "
        "and tests wheels for its target, so nothing has to be built from source.",
    )


def _unsupported(gpu: Gpu, installer: Installer) -> Check:
    if has_wheels(gpu.gfx, "linux"):
        message = f"{gpu} is not supported on {SYSTEM_NAMES[installer.system]}: it needs Linux."
        fix = [f"rocm-migrate doctor --gpu {gpu.gfx} --os linux"]
    elif gpu.gfx and re.fullmatch(r"gfx1[1-9]..", gpu.gfx):
        message = (
            f"{gpu} is not supported by any ROCm release known on {load_table('gpus')['as_of']}. "
            "AMD's nightly wheels may have it:"
        )
        fix = installer.nightly(gpu.gfx)
    else:
        message = f"{gpu} is not supported by ROCm's wheels. A ported project can run on the CPU:"
        fix = installer.shell.set("ROCM_COMPAT_DEVICE", "cpu")
    if installer.targets:
        return warn("gpu-support", f"{gpu} is not supported, but another GPU here is.")
    return fail("gpu-support", message, fix)
