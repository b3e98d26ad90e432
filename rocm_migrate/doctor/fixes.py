"""The commands that fix a problem, shared by the live checks and the reader of logs."""

from collections.abc import Iterable

from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.shell import Shell
from rocm_migrate.facts import load_table

VISIBILITY_VARIABLES = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")


def _command(name: str) -> str:
    return str(load_table("setup")["commands"][name])


def _page(name: str) -> str:
    return str(load_table("setup")["pages"][name])


def linux_driver(shell: Shell) -> list[str]:
    return [
        "sudo modprobe amdgpu",
        "sudo dmesg | grep -i amdgpu",
        shell.comment(f"if the module is missing or too old for the GPU: {_page('amdgpu')}"),
    ]


def windows_driver(installer: Installer) -> list[str]:
    opener = "explorer.exe" if installer.system == "wsl" else "start"
    return [f"{opener} {_page('adrenalin')}"]


def newer_driver(installer: Installer) -> list[str]:
    return (
        linux_driver(installer.shell) if installer.system == "linux" else windows_driver(installer)
    )


def join_groups(groups: Iterable[str] = ()) -> list[str]:
    names = ",".join(dict.fromkeys(["render", "video", *groups]))
    return [f"sudo usermod -a -G {names} $LOGNAME"]


def pass_devices(groups: Iterable[str] = ()) -> list[str]:
    added = " ".join(f"--group-add {group}" for group in dict.fromkeys(["video", *groups]))
    return [f"docker run --device /dev/kfd --device /dev/dri {added} IMAGE"]


def pass_wsl_device() -> list[str]:
    return [_command("docker_under_wsl")]


def wsl_bridge(shell: Shell) -> list[str]:
    return [
        *shell.set("HSA_ENABLE_DXG_DETECTION", "1"),
        shell.comment(f"if librocdxg is not installed: {_page('librocdxg')}"),
    ]


def select_gpu(installer: Installer, indexes: str) -> list[str]:
    """Set HIP_VISIBLE_DEVICES; on Windows for later shells too."""
    lines = installer.shell.set("HIP_VISIBLE_DEVICES", indexes)
    if installer.system == "windows":
        lines.append(f'setx HIP_VISIBLE_DEVICES "{indexes}"')
    return lines


def unset(shell: Shell, names: Iterable[str]) -> list[str]:
    return [line for name in names for line in shell.unset(name)]


def find_device(installer: Installer) -> list[str]:
    """For a runtime that sees no GPU, though no variable is known to hide one."""
    if installer.system == "wsl":
        return [*wsl_bridge(installer.shell), *windows_driver(installer)]
    if installer.system == "linux":
        return [*join_groups(), *linux_driver(installer.shell)]
    # Windows can ignore a single integrated GPU unless it is asked for by number.
    lone = len(installer.gpus) < 2 and all(gpu.integrated for gpu in installer.gpus)
    return [*(select_gpu(installer, "0") if lone else []), *windows_driver(installer)]


def rebuild_kernels(installer: Installer) -> list[str]:
    """Install the kernels for these GPUs, and have extensions built for them too."""
    if not installer.targets:
        return installer.pytorch()
    architectures = ";".join(installer.targets)
    return [*installer.pytorch(), *installer.shell.set("PYTORCH_ROCM_ARCH", architectures)]


def msvc_environment(shell: Shell) -> list[str]:
    return [
        _command("install_msvc"),
        *shell.either(_command("enter_msvc_powershell"), _command("enter_msvc_cmd")),
        *shell.set("DISTUTILS_USE_SDK", "1"),
    ]


def set_flags(shell: Shell, flags: dict[str, str]) -> list[str]:
    """Set compiler flags without the quotes that cmd keeps, and drop the build that saw them."""
    lines = [
        line for name, value in flags.items() for line in shell.set(name, value.replace('"', ""))
    ]
    if shell.kind in ("powershell", "cmd"):
        return [*lines, *shell.either("Remove-Item -Recurse build", "rmdir /s build")]
    return [*lines, "rm -r build"]


def long_paths() -> list[str]:
    return [_command("enable_long_paths"), "git config --global core.longpaths true"]
