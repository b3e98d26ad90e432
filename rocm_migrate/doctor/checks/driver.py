"""The lowest layers: the driver, and the right to use the device."""

from collections.abc import Iterator

from rocm_migrate.doctor import fixes
from rocm_migrate.doctor.evidence import Evidence
from rocm_migrate.doctor.listings import is_amd_gpu
from rocm_migrate.doctor.machine import Machine
from rocm_migrate.doctor.report import Check, fail, ok, warn
from rocm_migrate.facts.gpus import targets
from rocm_migrate.facts.wheels import version_key


def check_driver(evidence: Evidence) -> Iterator[Check]:
    system = evidence.machine.system
    if evidence.machine.platform == "darwin" and not evidence.gpu_is_reachable:
        message = "ROCm has no driver for macOS. To get the commands for another machine:"
        yield fail("driver", message, ['rocm-migrate doctor --gpu "RX 7900 XTX" --os linux'])
    elif system == "windows":
        yield _windows_driver(evidence)
    elif system == "wsl":
        yield _windows_driver(evidence)
        yield _wsl_access(evidence)
    else:
        yield _linux_driver(evidence)
        yield from _old_kernel(evidence)
        yield _linux_access(evidence)


def _linux_driver(evidence: Evidence) -> Check:
    machine, survey = evidence.machine, evidence.survey
    loaded = (
        machine.read("sys/module/amdgpu/initstate") == "live"
        or machine.has("dev/kfd")
        or survey.driver_sees_gpu
        or survey.runtime_said("is loaded")
    )
    if evidence.gpu_is_reachable or (loaded and not survey.runtime_said("ROCk module is NOT")):
        version = machine.read("sys/module/amdgpu/version")
        return ok("driver", f"The amdgpu driver{version and f' {version}'} is loaded.")
    message = "The amdgpu driver is not loaded"
    if _pci_bus_lacks_amd_gpu(machine) and not survey.gpus:
        message += ", and no AMD GPU is on the PCI bus"
    message += "."
    if machine.in_container:
        message += " This is a container: the driver belongs on its host."
    return fail("driver", message, fixes.linux_driver(evidence.shell))


def _old_kernel(evidence: Evidence) -> Iterator[Check]:
    kernel = evidence.machine.read("proc/sys/kernel/osrelease")
    for gpu in dict.fromkeys(evidence.survey.gpus):
        target = targets().get(gpu.gfx or "")
        if kernel and target and version_key(kernel) < version_key(target.oldest_kernel):
            yield warn(
                "kernel",
                f"{gpu} can be unstable on Linux {kernel}, unless the distribution has added the "
                f"fixes of {target.oldest_kernel}. Upgrade the kernel if it hangs.",
            )


def _pci_bus_lacks_amd_gpu(machine: Machine) -> bool:
    devices = machine.glob("sys/bus/pci/devices/*")
    return bool(devices) and not any(
        is_amd_gpu(machine.read(device / "vendor"), machine.read(device / "class"))
        for device in devices
    )


def _linux_access(evidence: Evidence) -> Check:
    machine = evidence.machine
    if evidence.gpu_is_reachable:
        return ok("device-access", "The runtime can open /dev/kfd.")
    kfd, renderers = machine.glob("dev/kfd"), machine.glob("dev/dri/renderD*")
    forbidden = [device for device in kfd if not machine.may_use(device)]
    if not any(machine.may_use(device) for device in renderers):
        forbidden += renderers[:1]

    if forbidden or evidence.survey.runtime_said("read-write: Permission denied"):
        device = (
            f"/{forbidden[0].relative_to(machine.root).as_posix()}" if forbidden else "/dev/kfd"
        )
        groups = [group for group in map(machine.group_of, forbidden) if group != "root"]
        if machine.in_container and forbidden:
            # Group names differ between a container and its host; numbers do not.
            numbers = [str(each.stat().st_gid) for each in forbidden]
            message = f"Permission denied on {device}. Start the container with the device's group:"
            selinux = evidence.shell.comment(
                "under SELinux: sudo setsebool container_use_devices=1"
            )
            return fail("device-access", message, [*fixes.pass_devices(numbers), selinux])
        message = f"Permission denied on {device}. Join the group that owns it, then log in again:"
        return fail("device-access", message, fixes.join_groups(groups))

    if kfd and renderers:
        return ok("device-access", "/dev/kfd and /dev/dri can be read and written.")
    missing = " or ".join(
        name for name, found in (("/dev/kfd", kfd), ("/dev/dri", renderers)) if not found
    )
    if machine.in_container:
        message = f"This container has no {missing}. Start it with the devices:"
        return fail("device-access", message, fixes.pass_devices())
    message = f"There is no {missing}: the driver has not initialised a GPU."
    # Not every container can be told from a host.
    otherwise = evidence.shell.comment(f"in a container: {fixes.pass_devices()[0]}")
    return fail("device-access", message, [*fixes.linux_driver(evidence.shell), otherwise])


def _windows_driver(evidence: Evidence) -> Check:
    adapters = evidence.survey.adapters
    fix = fixes.windows_driver(evidence.installer)
    if working := [adapter for adapter in adapters or [] if adapter.working]:
        return ok("driver", f"AMD's Windows driver {working[0].driver_version} is installed.")
    if evidence.gpu_is_reachable:
        return ok("driver", "AMD's Windows driver is installed.")
    if adapters is None:
        return warn("driver", "Windows could not be asked about its display driver.", fix)
    found = "an AMD GPU with no working driver" if adapters else "no AMD GPU"
    return fail("driver", f"Windows lists {found}. Install AMD's Adrenalin driver:", fix)


def _wsl_access(evidence: Evidence) -> Check:
    if evidence.gpu_is_reachable or evidence.machine.has("dev/dxg"):
        return ok("device-access", "WSL reaches the GPU through /dev/dxg; it needs no /dev/kfd.")
    if evidence.machine.in_container:
        message = "This container under WSL has no /dev/dxg. Start it with the device:"
        return fail("device-access", message, fixes.pass_wsl_device())
    message = "There is no /dev/dxg, which needs a current WSL 2. This restarts WSL:"
    return fail("device-access", message, ["wsl.exe --update", "wsl.exe --shutdown"])
