"""Runs inside the interpreter under examination, where rocm-migrate may not be installed.

It prints one record as each step ends, so the step at which it hangs or crashes is known. It needs
Python 3.7 and its standard library.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and sys.path[0] == "":
    del sys.path[0]  # a torch.py or json.py in the current folder must not be run

import json
import os
import time
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any, Callable  # noqa: UP035

ROCM_SOURCE = ""  # the doctor puts the text of rocm_compat/_rocm.py here
MARK = "rocm-migrate-probe "
SIZE = 512
TOLERANCE = 1e-3


def step(name: str, action: Callable[[], Any]) -> Any:
    record: dict[str, Any] = {"step": name}
    try:
        record["value"] = action()
    except Exception as error:
        lines = str(error).strip().splitlines() or [""]
        record["error"] = f"{type(error).__name__}: {lines[0][:300]}"
    print(f"\n{MARK}{json.dumps(record)}", flush=True)
    return record.get("value")


def installed(module: str) -> bool:
    return find_spec(module) is not None


def describe_python() -> dict[str, Any]:
    import sysconfig

    marker = os.path.join(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED")
    return {
        "version": ".".join(map(str, sys.version_info[:3])),
        "scripts": sysconfig.get_path("scripts"),
        "missing": [name for name in ("pip", "numpy", "onnx") if not installed(name)],
        "managed": sys.prefix == sys.base_prefix and os.path.exists(marker),
    }


def describe_torch() -> dict[str, Any] | None:
    if not installed("torch"):
        return None
    torch = import_module("torch")
    versions = {name: getattr(torch.version, name, None) for name in ("hip", "cuda", "rocm")}
    return {"version": str(torch.__version__), **{k: str(v or "") for k, v in versions.items()}}


def device_packages() -> list[str] | None:
    """The targets whose kernels are installed, if this PyTorch takes them as separate packages."""
    from importlib import metadata

    prefix = "amd-torch-device-"
    names = [str(d.metadata["Name"]).lower().replace("_", "-") for d in metadata.distributions()]
    present = [name[len(prefix) :] for name in names if name.startswith(prefix)]
    wanted = (metadata.requires("torch") if "torch" in names else None) or []
    return present if present or any(prefix in line for line in wanted) else None


def list_devices() -> list[dict[str, Any]]:
    cuda = import_module("torch").cuda
    if not cuda.is_available():
        return []
    devices = []
    for index in range(cuda.device_count()):
        device = {"name": "", "target": "", "integrated": False}
        with suppress(Exception):
            device["name"] = str(cuda.get_device_name(index))
        with suppress(Exception):  # old releases lack these fields
            properties = cuda.get_device_properties(index)
            device["target"] = str(properties.gcnArchName)
            device["integrated"] = properties.is_integrated == 1
        devices.append(device)
    return devices


def compare_with_cpu(prepare: Callable[[str], Callable[[], Any]]) -> dict[str, Any]:
    """Run the same work on both, timing the second run, as the first loads the kernels."""
    torch = import_module("torch")
    results, milliseconds = {}, {}
    for device in ("cpu", "cuda"):
        work = prepare(device)
        for _ in range(2):
            start = time.perf_counter()
            result = work()
            if device == "cuda":
                torch.cuda.synchronize()
            milliseconds[device] = (time.perf_counter() - start) * 1000
        results[device] = result.cpu()
    equal = torch.allclose(results["cuda"], results["cpu"], rtol=TOLERANCE, atol=TOLERANCE)
    return {"equal": bool(equal), "gpu_ms": milliseconds["cuda"], "cpu_ms": milliseconds["cpu"]}


def try_tensor() -> dict[str, Any]:
    torch = import_module("torch")
    torch.manual_seed(0)
    # Small values keep the error of TF32, should it be switched on, within the tolerance.
    matrix = torch.randn(SIZE, SIZE) * 0.1

    def prepare(device: str) -> Callable[[], Any]:
        moved = matrix.to(device)
        return lambda: moved @ moved + moved

    return compare_with_cpu(prepare)


def try_model() -> dict[str, Any]:
    torch = import_module("torch")
    nn = torch.nn
    model = nn.Sequential(nn.Linear(SIZE, SIZE), nn.ReLU(), nn.Linear(SIZE, 10))
    batch = torch.randn(64, SIZE)

    def prepare(device: str) -> Callable[[], Any]:
        moved_model, moved_batch = model.to(device), batch.to(device)
        return lambda: moved_model(moved_batch)

    with torch.no_grad():
        return compare_with_cpu(prepare)


def probe_torch() -> None:
    build = step("import", describe_torch)
    if not build or not build["hip"]:
        return
    step("device-packages", device_packages)
    devices = step("devices", list_devices)
    step("targets", lambda: [str(name) for name in import_module("torch").cuda.get_arch_list()])
    if devices and step("tensor", try_tensor):
        step("model", try_model)


def adapter_libraries() -> Any:
    """The adapter's own search for ROCm, so that the doctor finds exactly what it would."""
    module = ModuleType("_rocm")
    exec(ROCM_SOURCE, vars(module))
    return module


def migraphx_module() -> str | None:
    module = adapter_libraries().migraphx_module()
    if module is None and installed("migraphx"):
        raise ImportError("this migraphx is the placeholder from PyPI, not AMD's")
    return module and f"Python module {getattr(module, '__version__', '')}".strip()


def migraphx_library() -> str | None:
    with suppress(OSError):
        return str(adapter_libraries().load_migraphx({})._name)
    return None


def onnxruntime_providers() -> list[str] | None:
    if not installed("onnxruntime"):
        return None
    adapter_libraries().register_provider()
    return [str(provider) for provider in import_module("onnxruntime").get_available_providers()]


def main(topic: str) -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a crash must leave no core file
    if topic == "torch":
        probe_torch()
    elif topic == "migraphx":
        if step("migraphx", migraphx_module) is None:
            step("libmigraphx", migraphx_library)
    elif topic == "onnxruntime":
        step("onnxruntime", onnxruntime_providers)
    else:
        step("python", describe_python)
    os._exit(0)  # a GPU runtime can hang in its exit handlers


if __name__ == "__main__":
    main(sys.argv[1])
