"""Says what to run where a machine has an AMD GPU, and a model would run on the CPU."""

from __future__ import annotations

import functools
import glob
import os
import shlex
import sys

from ._rocm import KFD, load_hip, sdk

_INDEX = "--index-url https://stable.repo.amd.com/rocm/migraphx/whl-next/"
_OLD_INDEX = "https://rocm.frameworks.amd.com/whl-multi-arch/"
# pip's arguments for MIGraphX, by the release of ROCm that pip installed.
MIGRAPHX_WHEELS = {
    "10.2.0": f"{_INDEX} migraphx==2.19.0+rocm10.2.0 migraphx-libs==2.19.0+rocm10.2.0",
    "10.1.0": f"{_INDEX} migraphx==2.18.0+rocm10.1.0 migraphx-libs==2.18.0+rocm10.1.0",
    "10.0.0": f"{_INDEX} migraphx==2.17.0+rocm10.0.0",
    "7.14.1": f"--index-url {_OLD_INDEX} migraphx==2.16.0+rocm7.14.1 {_OLD_INDEX}"
    "migraphx/migraphx_libs-2.16.0%2Brocm7.14.1-py3-none-manylinux_2_28_x86_64.whl",
}
PLUGIN_INDEX = "https://stable.repo.amd.com/rocm/onnxruntime/whl-next/"
PLUGIN_RELEASES = ("10.0.0", "10.1.0", "10.2.0")
_VISIBILITY = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")


def to_use_gpu(hip_works: bool, for_onnxruntime: bool = False) -> str:
    if os.path.exists(KFD) and not os.access(KFD, os.R_OK | os.W_OK):
        command = "run `sudo usermod -a -G render,video $LOGNAME`, and log in again"
    elif hidden := [name for name in _VISIBILITY if os.environ.get(name) in ("", "-1")]:
        command = f"run `unset {' '.join(hidden)}`"
    elif hip_works or not _finds_hip():
        command = f"run `{_install_command(for_onnxruntime)}`"
    else:
        return "`rocm-migrate doctor` says why HIP sees no GPU."
    return f"To use the GPU, {command}. `rocm-migrate doctor` checks the whole machine."


def _finds_hip() -> bool:
    try:
        return bool(load_hip({}))
    except OSError:
        return False


def _install_command(for_onnxruntime: bool) -> str:
    pip = f"{shlex.quote(sys.executable)} -m pip install"
    release = getattr(sdk(), "__version__", "")
    if release in MIGRAPHX_WHEELS and for_onnxruntime and release in PLUGIN_RELEASES:
        plugin = f"onnxruntime-ep-migraphx==1.0.0+rocm{release}"
        return (
            f"{pip} {MIGRAPHX_WHEELS[release]} && {pip} --extra-index-url {PLUGIN_INDEX} {plugin}"
        )
    if release in MIGRAPHX_WHEELS:
        command = f"{pip} {MIGRAPHX_WHEELS[release]}"
    else:
        is_10 = glob.glob("/opt/rocm/core-10*")
        command = f"sudo apt install {'amdrocm10-migraphx' if is_10 else 'migraphx'}"
    if for_onnxruntime:  # the packages write one folder, so the others must go first
        others = pip[: -len("install")] + "uninstall -y onnxruntime onnxruntime-gpu"
        command += f" && {others} && {pip} --force-reinstall onnxruntime-migraphx"
    return command


@functools.lru_cache(maxsize=None)
def tell_once(message: str) -> None:
    if sys.stderr is not None:
        print(f"rocm_compat: {message}", file=sys.stderr)
