"""Environment variables that hide a GPU, pick the wrong one, or disguise its target."""

import re
from collections.abc import Iterator, Mapping

from rocm_migrate.doctor import fixes
from rocm_migrate.doctor.evidence import Evidence
from rocm_migrate.doctor.install import has_wheels
from rocm_migrate.doctor.listings import make_gpu
from rocm_migrate.doctor.report import Check, fail, ok, warn

OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_ROCR, _HIP, _CUDA = fixes.VISIBILITY_VARIABLES
_UNFILTERED_SOURCES = ("sysfs", "amd-smi", "rocm-smi", "Windows", "lspci")


def pretended_target(env: Mapping[str, str]) -> str | None:
    version = re.fullmatch(r"([0-9]{1,2})\.([0-9]{1,2})\.([0-9]{1,2})", env.get(OVERRIDE, ""))
    return "gfx{}{:x}{:x}".format(*map(int, version.groups())) if version else None


def hiding_variables(evidence: Evidence) -> list[str]:
    """The variables that leave no GPU visible."""
    survey = evidence.survey
    hip_sees_gpu = bool(evidence.torch_devices) or survey.source == "hipInfo"
    hiding = []
    for name, entries in _filters(evidence).items():
        # rocminfo shows what ROCR_VISIBLE_DEVICES leaves, which is what the other two count in.
        counted = survey.source in _UNFILTERED_SOURCES or (survey.gpus and name != _ROCR)
        first = entries[0]
        if first.isdecimal() and len(first) < 9:
            hides = counted and int(first) >= len(survey.gpus)
        else:
            hides = not first.upper().startswith("GPU-")
        if first.startswith("-") or (hides and not hip_sees_gpu):
            hiding.append(name)
    return hiding


def check_visibility(evidence: Evidence) -> Iterator[Check]:
    env, filters = evidence.machine.env, _filters(evidence)
    settings = " ".join(f"{name}={env[name]}" for name in filters)
    if hiding := hiding_variables(evidence):
        message = " ".join(f"{name}={env[name]} hides every AMD GPU." for name in hiding)
        yield fail("visible-devices", message, fixes.unset(evidence.shell, hiding))
    elif _ROCR in filters and len(filters.get(_HIP, [])) > len(filters[_ROCR]):
        message = f"{settings}: the second numbers only the GPUs that the first shows. Keep one."
        yield fail("visible-devices", message, evidence.shell.unset(_HIP))
    elif check := _integrated_in_the_way(evidence, filters):
        yield check
    else:
        yield ok("visible-devices", f"{settings}." if filters else "No variable hides a GPU.")


def check_override(evidence: Evidence) -> Iterator[Check]:
    env, system = evidence.machine.env, evidence.machine.system
    for name in sorted(name for name in env if name.startswith(OVERRIDE) and env[name]):
        setting, fix = f"{name}={env[name]}", evidence.shell.unset(name)
        pretended = pretended_target({OVERRIDE: env[name]})
        disguised = [gpu for gpu in evidence.survey.gpus if gpu.gfx and gpu.gfx != pretended]
        native = [gpu for gpu in disguised if has_wheels(gpu.gfx, system)]
        if system == "windows":
            yield warn("gfx-override", f"{setting} has no effect on Windows.", fix)
        elif pretended is None:
            message = f"{setting} stops the runtime from starting: the form is x.y.z, as in 10.3.0."
            yield fail("gfx-override", message, fix)
        elif native:
            message = (
                f"{setting} disguises {native[0]} as {pretended}, which can hang it or give wrong "
                "results. There are wheels for its own target."
            )
            yield warn("gfx-override", message, [*fix, *evidence.installer.pytorch()])
        else:
            yield ok("gfx-override", f"{setting} makes the runtime use kernels for {pretended}.")


def _filters(evidence: Evidence) -> dict[str, list[str]]:
    """The variables in force, each with its entries. HIP's, if not empty, replaces CUDA's."""
    env = evidence.machine.env
    names = [_HIP] if env.get(_HIP) else [_HIP, _CUDA]
    if evidence.machine.system != "windows":
        names.insert(0, _ROCR)
    return {name: [e.strip() for e in env[name].split(",")] for name in names if name in env}


def _integrated_in_the_way(evidence: Evidence, filters: Mapping[str, list[str]]) -> Check | None:
    survey = evidence.survey
    chosen = filters.get(_CUDA) or filters.get(_HIP)
    if survey.source == "rocminfo" or (survey.source == "sysfs" and _ROCR not in filters):
        numbered = {str(index): gpu for index, gpu in enumerate(survey.gpus)}
    elif survey.source in ("hipInfo", "PyTorch"):
        # These list only the chosen GPUs, in the order chosen.
        numbered = dict(zip(chosen or map(str, range(len(survey.gpus))), survey.gpus, strict=False))
    else:
        return None
    integrated = [gpu for n, gpu in numbered.items() if gpu.integrated and n in (chosen or [n])]
    if not integrated:
        return None
    system = evidence.machine.system
    discrete = [
        n for n, gpu in numbered.items() if not gpu.integrated and has_wheels(gpu.gfx, system)
    ]
    if discrete:
        message = (
            f"The integrated {integrated[0]} is visible, so PyTorch may choose it, or crash "
            f"because of it. Show only the discrete {numbered[discrete[0]]}:"
        )
        return warn(
            "visible-devices", message, fixes.select_gpu(evidence.installer, ",".join(discrete))
        )
    hidden = [gpu for a in survey.adapters or [] if not (gpu := make_gpu(a.name)).integrated]
    if chosen and hidden:
        message = f"Only the integrated GPU is visible, not {hidden[0]}. Clear this and ask again:"
        return warn("visible-devices", message, fixes.unset(evidence.shell, filters))
    return None
