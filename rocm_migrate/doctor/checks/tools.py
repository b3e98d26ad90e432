"""What only some projects need: compilers, hipify and the TensorRT adapter's back ends.

A missing tool is a warning. One that is installed but broken is a failure.
"""

import re
from collections.abc import Iterator

from rocm_migrate.doctor import fixes
from rocm_migrate.doctor.evidence import Evidence, Tool
from rocm_migrate.doctor.report import Check, fail, ok, warn

_AMD_PROVIDERS = ("MIGraphXExecutionProvider", "ROCMExecutionProvider")


def check_compilers(evidence: Evidence) -> Iterator[Check]:
    installer = evidence.installer
    hipcc, hipify = evidence.tools.get("hipcc"), evidence.tools.get("hipify-perl")
    if hipcc is None:
        message = "hipcc is not installed. Only projects with CUDA C++ need it."
        yield warn("hipcc", message, installer.sdk())
    elif hipcc.outcome is None:
        yield _not_unpacked("hipcc", evidence)
    elif hipcc.outcome.succeeded:
        version = re.search(r"HIP version: *(\S+)", hipcc.outcome.output)
        yield ok("hipcc", f"hipcc{f' (HIP {version[1]})' if version else ''} at {hipcc.path}")
    else:
        yield fail("hipcc", f"{hipcc.path} {hipcc.outcome.complaint}", installer.sdk())
    yield _hipify(hipify, evidence)


def _hipify(tool: Tool | None, evidence: Evidence) -> Check:
    if tool and (tool.outcome is None or tool.outcome.succeeded):
        return ok("hipify", f"hipify-perl at {tool.path}")
    if tool and tool.outcome:
        message = f"{tool.path} {tool.outcome.complaint}. The built-in translator can replace it:"
        return warn("hipify", message, ["rocm-migrate apply --hipify builtin"])
    stand_in = "PyTorch's hipify or its own translator" if evidence.torch else "its own translator"
    return ok("hipify", f"hipify-perl is not installed, nor needed: rocm-migrate uses {stand_in}.")


def check_windows_builds(evidence: Evidence) -> Iterator[Check]:
    machine, shell = evidence.machine, evidence.shell
    if machine.system != "windows":
        return
    if machine.find("cl") and all(machine.env.get(name) for name in ("INCLUDE", "LIB")):
        yield ok("msvc", "This shell has the MSVC environment.")
    else:
        message = "This shell lacks the MSVC environment. Only building C++ or HIP code needs it."
        yield warn("msvc", message, fixes.msvc_environment(shell))

    flags = {name: machine.env.get(name, "") for name in ("CFLAGS", "CXXFLAGS")}
    if quoted := {name: value for name, value in flags.items() if value.lstrip().startswith('"')}:
        message = f"The quotes in {' and '.join(quoted)} are part of the value, and break builds."
        yield fail("build-flags", message, fixes.set_flags(shell, quoted))

    registry = evidence.tools.get("reg")
    if registry and registry.outcome and re.search(r"REG_DWORD\s+0x0\b", registry.outcome.stdout):
        message = "Long paths are off, which can break installs and builds. As an administrator:"
        yield warn("long-paths", message, fixes.long_paths())


def check_back_ends(evidence: Evidence) -> Iterator[Check]:
    answers, installer = evidence.back_ends, evidence.installer
    if not answers:
        yield warn("tensorrt-backend", "Not checked, since the interpreter does not run.")
        return
    providers = answers["onnxruntime"].value("onnxruntime") or []
    found = [f"ONNX Runtime's {name}" for name in _AMD_PROVIDERS if name in providers]
    asked = answers["migraphx"]
    if migraphx := asked.value("migraphx") or asked.value("libmigraphx"):
        found.insert(0, f"MIGraphX ({migraphx})")
    troubles = "".join(
        f" Loading {name} {trouble.rstrip('.')}."
        for name, answer in answers.items()
        if (trouble := answer.trouble(name))
    )
    if found:
        message = f"Ported TensorRT code can use {', '.join(found)}.{troubles}"
        if missing := [name for name in evidence.python.missing if name != "pip"]:
            python = evidence.shell.program(evidence.python.path)
            message += f" It also needs {' and '.join(missing)}."
            yield warn(
                "tensorrt-backend", message, [f"{python} -m pip install {' '.join(missing)}"]
            )
        else:
            yield ok("tensorrt-backend", message)
        return
    if providers:
        message = "Ported TensorRT code would run on the CPU, through ONNX Runtime."
    else:
        message = "Ported TensorRT code has no back end. Other projects need none."
    if evidence.machine.system == "windows":
        fix = [] if providers else installer.from_pypi("onnx", "onnxruntime")
        yield warn("tensorrt-backend", f"{message} MIGraphX is for Linux only.{troubles}", fix)
    else:
        pythons = " or ".join(installer.migraphx_wheels.pythons)
        advice = f"For the GPU, install MIGraphX, whose wheels need Python {pythons}:"
        yield warn("tensorrt-backend", f"{message}{troubles} {advice}", installer.migraphx())


def check_sdk(evidence: Evidence) -> Iterator[Check]:
    tool = evidence.tools.get("rocm-sdk")
    if tool is None:
        return
    if tool.outcome is None:
        yield _not_unpacked("rocm-sdk", evidence)
    elif tool.outcome.timed_out_after:
        message = f"rocm-sdk test {tool.outcome.ending}. It can be slow, so run it with no limit:"
        yield warn("rocm-sdk", message, [f"{evidence.shell.program(tool.path)} test"])
    elif tool.outcome.succeeded and not re.search(r"(?m)^FAILED", tool.outcome.output):
        yield ok("rocm-sdk", "rocm-sdk test passes.")
    else:
        failed = re.findall(r"(?m)^(?:FAIL|ERROR): (test\w+)", tool.outcome.output)
        detail = f"failed in {', '.join(failed[:5])}." if failed else tool.outcome.complaint
        yield fail("rocm-sdk", f"rocm-sdk test {detail}", evidence.installer.sdk())


def _not_unpacked(name: str, evidence: Evidence) -> Check:
    message = f"{name} was not run, since its first run unpacks the SDK on disk. To do that:"
    program = evidence.tools.get("rocm-sdk")
    command = evidence.shell.program(program.path) if program else "rocm-sdk"
    return warn(name, message, [f"{command} init"])
