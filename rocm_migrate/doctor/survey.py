"""Finding the GPUs, by the best means that the machine has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from rocm_migrate.doctor import listings
from rocm_migrate.doctor.listings import Adapter
from rocm_migrate.doctor.machine import Machine
from rocm_migrate.doctor.report import Gpu
from rocm_migrate.system.process import Outcome, Runner

RUNTIME_SOURCES = ("rocminfo", "hipInfo", "PyTorch")
_NAME_SOURCES = ("lspci", "Windows")
_LIST_ADAPTERS = (
    "Get-CimInstance Win32_VideoController | "
    "Select-Object Name,DriverVersion,PNPDeviceID,ConfigManagerErrorCode | ConvertTo-Json"
)


@dataclass(frozen=True)
class Survey:
    gpus: list[Gpu] = field(default_factory=list)
    source: str = ""
    # rocminfo or hipInfo, which start the runtime, and so show its faults.
    runtime_tool: str = ""
    runtime_outcome: Outcome | None = None
    adapters: list[Adapter] | None = None  # None if Windows was not asked, or did not answer

    @property
    def runtime_sees_gpu(self) -> bool:
        return self.source in RUNTIME_SOURCES

    @property
    def driver_sees_gpu(self) -> bool:
        return bool(self.gpus) and self.source not in _NAME_SOURCES

    def runtime_said(self, text: str) -> bool:
        return bool(self.runtime_outcome and text.lower() in self.runtime_outcome.output.lower())

    def with_torch_devices(self, devices: list[Gpu]) -> "Survey":
        if devices and not self.driver_sees_gpu:
            return replace(self, gpus=devices, source="PyTorch")
        return self


def survey_gpus(
    machine: Machine, runner: Runner, limit: float, first: Sequence[str] = ()
) -> Survey:
    """Ask the runtime, then the driver, then whatever knows a card's name."""

    def ask(program: str, *arguments: str) -> Outcome | None:
        path = machine.find(program, first)
        return runner.run([path, *arguments], limit) if path else None

    survey = Survey()
    if machine.system != "linux":
        answer = ask("powershell", "-NoProfile", "-NonInteractive", "-Command", _LIST_ADAPTERS)
        if answer and answer.succeeded:
            survey = replace(survey, adapters=listings.parse_adapters(answer.stdout))

    tools = [("rocminfo", listings.parse_rocminfo), ("hipInfo", listings.parse_hipinfo)]
    for tool, parse in reversed(tools) if machine.system == "windows" else tools:
        if outcome := ask(tool):
            gpus = parse(outcome.stdout)
            if gpus or survey.runtime_outcome is None:
                survey = replace(survey, runtime_tool=tool, runtime_outcome=outcome)
            if gpus:
                return replace(survey, gpus=_undo_override(gpus, machine), source=tool)

    for source, gpus in _other_listings(machine, ask, survey.adapters or []):
        if gpus:
            return replace(survey, gpus=gpus, source=source)
    return survey


def _other_listings(
    machine: Machine, ask: Callable[..., Outcome | None], adapters: list[Adapter]
) -> Iterator[tuple[str, list[Gpu]]]:
    def output(*command: str) -> str:
        outcome = ask(*command)
        return outcome.stdout if outcome else ""

    yield "sysfs", _kfd_gpus(machine)
    yield "amd-smi", listings.parse_amd_smi(output("amd-smi", "static", "--asic", "--json"))
    yield "rocm-smi", listings.parse_rocm_smi(output("rocm-smi", "--showproductname", "--json"))
    yield "Windows", [listings.make_gpu(adapter.name) for adapter in adapters]
    yield "lspci", listings.parse_lspci(output("lspci"))


def _kfd_gpus(machine: Machine) -> list[Gpu]:
    nodes = machine.glob("sys/class/kfd/kfd/topology/nodes/*/properties")
    return [gpu for node in nodes if (gpu := listings.parse_kfd_node(machine.read(node)))]


def _undo_override(gpus: list[Gpu], machine: Machine) -> list[Gpu]:
    """Under an override the runtime shows the pretended target; sysfs and the name do not."""
    if not any(name.startswith("HSA_OVERRIDE_GFX_VERSION") for name in machine.env):
        return gpus
    real = _kfd_gpus(machine)
    if len(real) != len(gpus):
        real = [listings.make_gpu(gpu.name) for gpu in gpus]
    return [
        replace(gpu, gfx=actual.gfx or gpu.gfx, integrated=gpu.integrated or actual.integrated)
        for gpu, actual in zip(gpus, real, strict=True)
    ]
