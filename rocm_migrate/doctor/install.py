"""The commands that install ROCm and PyTorch for given GPUs, system and interpreter."""

from collections.abc import Sequence
from dataclasses import dataclass

from rocm_migrate.doctor.interpreter import Python, Torch
from rocm_migrate.doctor.report import Gpu
from rocm_migrate.doctor.shell import Shell, System
from rocm_migrate.facts import gpus as gpu_facts
from rocm_migrate.facts import load_table, wheels
from rocm_migrate.system.caching import cached_property

NEW_ENVIRONMENT = ".venv-rocm"


def has_wheels(gfx: str | None, system: System) -> bool:
    target = gpu_facts.targets().get(gfx or "")
    return target is not None and target.wheels != "none" and (system == "linux" or target.windows)


@dataclass(frozen=True)
class Installer:
    system: System
    shell: Shell
    gpus: Sequence[Gpu] = ()
    python: Python | None = None  # None on another machine
    torch: Torch | None = None

    @cached_property
    def targets(self) -> list[str]:
        """The targets to install kernels for. None at all stands for every GPU."""
        if any(gpu.gfx is None and not gpu.integrated for gpu in self.gpus):
            return []
        usable = [gpu.gfx for gpu in self.gpus if gpu.gfx and has_wheels(gpu.gfx, self.system)]
        return list(dict.fromkeys(usable))

    @property
    def possible(self) -> bool:
        """False when every GPU is known to have no wheels."""
        return not self.gpus or bool(self.targets) or any(gpu.gfx is None for gpu in self.gpus)

    @cached_property
    def build(self) -> wheels.TorchBuild:
        """The build of AMD's that is installed already, else AMD's newest."""
        builds = [
            build
            for build in wheels.torch_builds()
            if build.publisher == "amd" and (build.windows or self.system != "windows")
        ]
        return next((build for build in builds if self._is_installed(build)), builds[0])

    @property
    def migraphx_wheels(self) -> wheels.MigraphxWheels:
        found = wheels.migraphx_wheels(self.build.rocm)
        assert found, "every release of AMD's in the table has MIGraphX wheels"
        return found

    @property
    def obstacle(self) -> str | None:
        """Why the wheels cannot go into the interpreter under examination."""
        pythons = self.build.pythons
        if self.python is None or self.python.trouble:
            return "there is no working interpreter"
        if self.python.minor_version not in pythons:
            return f"AMD's wheels need Python {pythons[0]} to {pythons[-1]}"
        if self.python.managed:
            return "the system manages this interpreter, so pip will not install into it"
        return None

    def pytorch(self, *, reinstall: bool = False) -> list[str]:
        """PyTorch, which brings the ROCm runtime with it."""
        if not self.possible:
            return [self.shell.comment("no ROCm wheels exist for this GPU: see gpu-support")]
        pins = [self.build.requirement(package, self.targets) for package in self.build.versions]
        flags = "--force-reinstall " if reinstall and not self.obstacle else ""
        return [*self._prepare(), self._pip(f"{flags}--index-url {self.build.index_url}", pins)]

    def sdk(self) -> list[str]:
        """hipcc, hipify and the headers, of the same ROCm release as PyTorch."""
        if not self.possible:
            return []
        pin = f"rocm[libraries,devel,{wheels.device_extras(self.targets)}]=={self.build.rocm}"
        return [
            *self._matching_pytorch(),
            self._pip(f"--index-url {self.build.index_url}", [pin]),
            f"{self.python_command} -m rocm_sdk init",
        ]

    def migraphx(self) -> list[str]:
        """MIGraphX, in a new environment if its wheels do not fit this Python."""
        if not self.possible:
            return []
        found = self.migraphx_wheels
        if self.python and not self.obstacle and self.python.minor_version not in found.pythons:
            return Installer(self.system, self.shell, self.gpus).migraphx()
        pip = self._pip(f"--index-url {found.index_url}", found.requirements)
        return [*self._matching_pytorch(), pip, self.from_pypi("onnx")[-1]]

    def onnxruntime(self) -> list[str]:
        """ONNX Runtime's MIGraphX provider. For AMD's wheels from ROCm 10 on, that is a plugin."""
        if not self.possible:
            return []
        found = self.migraphx_wheels
        if self.python and not self.obstacle and self.python.minor_version not in found.pythons:
            return Installer(self.system, self.shell, self.gpus).onnxruntime()
        plugin = load_table("packages")["onnxruntime_plugin"]
        if pin := plugin["requirements"].get(self.build.rocm):
            return [*self.migraphx(), self._pip(f"--extra-index-url {plugin['index']}", [pin])]
        return [*self.migraphx(), self.from_pypi("onnxruntime-migraphx")[-1]]

    def nightly(self, gfx: str) -> list[str]:
        options = f"--pre --upgrade --index-url {load_table('wheels')['amd']['nightly_index']}"
        return [*self._prepare(), self._pip(options, [f"torch[{wheels.device_extras([gfx])}]"])]

    def from_pypi(self, *packages: str) -> list[str]:
        return [*self._prepare(), f"{self.python_command} -m pip install {' '.join(packages)}"]

    @property
    def python_command(self) -> str:
        if self.python and not self.obstacle:
            return self.shell.program(self.python.path)
        if self.system != "windows":
            return f"{NEW_ENVIRONMENT}/bin/python"
        separator = "/" if self.shell.kind == "posix" else "\\"
        return separator.join([NEW_ENVIRONMENT, "Scripts", "python.exe"])

    def _is_installed(self, build: wheels.TorchBuild) -> bool:
        return self.torch is not None and self.torch.version == f"{build.torch}+rocm{build.rocm}"

    def _matching_pytorch(self) -> list[str]:
        ready = self._is_installed(self.build) and not self.obstacle
        return self._prepare() if ready else self.pytorch()

    def _prepare(self) -> list[str]:
        if self.python and not self.obstacle:
            return [f"{self.python_command} -m ensurepip"] if "pip" in self.python.missing else []
        if self.python and self.python.minor_version in self.build.pythons:
            return [f"{self.shell.program(self.python.path)} -m venv {NEW_ENVIRONMENT}"]
        version = self.migraphx_wheels.pythons[0]  # the one that every wheel is built for
        launcher = f"py -{version}" if self.system == "windows" else f"python{version}"
        return [f"{launcher} -m venv {NEW_ENVIRONMENT}"]

    def _pip(self, options: str, requirements: Sequence[str]) -> str:
        # Double quotes protect the brackets in every shell.
        quoted = " ".join(f'"{requirement}"' for requirement in requirements)
        return f"{self.python_command} -m pip install {options} {quoted}"
