"""The interpreter, its PyTorch, and whether that computes correctly on the GPU."""

from collections.abc import Iterator, Sequence

from rocm_migrate.doctor import fixes
from rocm_migrate.doctor.checks.gpus import describe, no_gpu_fix
from rocm_migrate.doctor.checks.variables import OVERRIDE, check_visibility, pretended_target
from rocm_migrate.doctor.evidence import Evidence
from rocm_migrate.doctor.logs import find_errors
from rocm_migrate.doctor.report import Check, fail, ok, warn
from rocm_migrate.facts import gpus as gpu_facts
from rocm_migrate.facts import load_table

_SMOKE_STEPS = {"tensor": "a matrix product", "model": "a small model"}


def built_for(evidence: Evidence) -> list[str]:
    """The targets that the installed PyTorch was compiled for, with generic ones spelt out."""
    generic = load_table("gpus")["generic"]
    names = [name.split(":")[0] for name in evidence.torch_answers.value("targets") or []]
    return [gfx for name in names for gfx in generic.get(name, [name])]


def check_python(evidence: Evidence) -> Iterator[Check]:
    python, installer = evidence.python, evidence.installer
    if python.trouble:
        yield fail("python", f"{python.path} {python.trouble}", installer.pytorch())
        return
    message = f"Python {python.version} at {python.path}"
    if installer.obstacle and not (evidence.torch and evidence.torch.hip):
        yield warn("python", f"{message}: {installer.obstacle}. The fixes make a new environment.")
    else:
        yield ok("python", message)


def check_build(evidence: Evidence) -> Iterator[Check]:
    torch, installer = evidence.torch, evidence.installer
    if evidence.python.trouble:
        yield warn("torch", "Not checked, since the interpreter does not run.")
    elif trouble := evidence.torch_answers.trouble("import"):
        yield fail("torch", f"Importing PyTorch {trouble}", _broken_fix(evidence))
    elif torch is None:
        yield fail("torch", "PyTorch is not installed.", installer.pytorch())
    elif torch.hip:
        release = f"ROCm {torch.rocm_release}, " if torch.rocm_release else ""
        yield ok("torch", f"PyTorch {torch.version} is a ROCm build ({release}HIP {torch.hip}).")
    else:
        kind = f"a CUDA build (CUDA {torch.cuda})" if torch.cuda else "a CPU build"
        message = f"PyTorch {torch.version} is {kind}, which cannot use an AMD GPU."
        yield fail("torch", message, installer.pytorch())


def check_kernels(evidence: Evidence) -> Iterator[Check]:
    """Whether PyTorch was built for this GPU. An integrated one beside a discrete one is idle."""
    gpus = evidence.survey.gpus
    if not (evidence.torch and evidence.torch.hip):
        return
    used = [gpu for gpu in [g for g in gpus if not g.integrated] or gpus if gpu.gfx]
    compiled, packages = built_for(evidence), evidence.torch_answers.value("device-packages")
    if not used or (not compiled and packages is None):
        unknown = "PyTorch did not list its targets" if used else "no GPU's target is known"
        yield warn("torch-kernels", f"Not checked, since {unknown}.")
        return
    linux = evidence.machine.system != "windows"
    pretended = pretended_target(evidence.machine.env) if linux else None
    available = [gfx for gfx in compiled or packages if packages is None or gfx in packages]
    lacking = [gpu for gpu in used if (pretended or gpu.gfx) not in available]
    if not lacking:
        targets = ", ".join(dict.fromkeys(pretended or gpu.gfx or "" for gpu in used))
        yield ok("torch-kernels", f"PyTorch has kernels for {targets}.")
        return
    wanted = f"{pretended}, which {OVERRIDE} asks for" if pretended else describe(lacking)
    message = f"PyTorch has no kernels for {wanted}; it has {', '.join(available) or 'none'}."
    fix = [*(evidence.shell.unset(OVERRIDE) if pretended else []), *evidence.installer.pytorch()]
    if linux and not pretended:
        fix += _last_resort(evidence, lacking[0].gfx or "", available)
    yield fail("torch-kernels", message, fix)


def check_runs(evidence: Evidence) -> Iterator[Check]:
    answers, devices = evidence.torch_answers, evidence.torch_devices
    if not (evidence.torch and evidence.torch.hip):
        yield warn("smoke-test", "Not run: it needs a working ROCm build of PyTorch.")
        return
    if trouble := answers.trouble("devices"):
        yield fail("torch-gpu", f"Asked for its GPUs, PyTorch {trouble}", _broken_fix(evidence))
    elif not devices:
        message = "PyTorch sees no GPU: torch.cuda.is_available() is False."
        yield fail("torch-gpu", message, no_gpu_fix(evidence))
    else:
        yield ok("torch-gpu", f"PyTorch sees {describe(devices)}.")
    yield _smoke_test(evidence) if devices else warn("smoke-test", "Not run: it needs a GPU.")


def _smoke_test(evidence: Evidence) -> Check:
    answers = evidence.torch_answers
    timings = []
    for step, work in _SMOKE_STEPS.items():
        if trouble := answers.trouble(step):
            return fail(
                "smoke-test", f"On the GPU, {work} {trouble}", _broken_fix(evidence, trouble)
            )
        result = answers.value(step)
        if not result["equal"]:
            message = f"On the GPU, {work} gives a result that differs from the CPU's."
            return fail("smoke-test", message, _broken_fix(evidence))
        timings.append(f"{work} in {result['gpu_ms']:.2f} ms (CPU {result['cpu_ms']:.2f} ms)")
    return ok("smoke-test", f"The GPU's results equal the CPU's: {', '.join(timings)}.")


def _broken_fix(evidence: Evidence, trouble: str = "") -> list[str]:
    """For a PyTorch that hangs, crashes or miscalculates: the usual causes, cheapest first."""
    installer, env = evidence.installer, evidence.machine.env
    fix = fixes.unset(evidence.shell, [OVERRIDE] if env.get(OVERRIDE) else [])
    fix += [line for check in check_visibility(evidence) for line in check.fix]
    if "missing-kernels" in find_errors(trouble):
        return [*fix, *installer.pytorch()]
    fix += installer.pytorch(reinstall=True)
    if not evidence.torch_answers.outcome.succeeded or evidence.torch:
        fix += fixes.newer_driver(installer)
    return fix


def _last_resort(evidence: Evidence, gfx: str, available: Sequence[str]) -> list[str]:
    target = gpu_facts.targets().get(gfx)
    if target and target.override and pretended_target({OVERRIDE: target.override}) in available:
        command = evidence.shell.set(OVERRIDE, target.override)[0]
        return [evidence.shell.comment(f"or, as a last resort with this PyTorch: {command}")]
    return []
