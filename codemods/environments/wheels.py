"""Decides what a set of dependencies becomes on ROCm, whatever kind of file lists them."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rocm_migrate.codemods.environments.comments import comment, reminder
from rocm_migrate.codemods.environments.dependency import (
    CUDA_INDEX,
    OTHER_INDEX,
    ROCM_INDEX,
    are_met_by,
    is_torch,
)
from rocm_migrate.codemods.environments.package_builds import BuildChooser, Choice, builds_of
from rocm_migrate.codemods.environments.torch_choice import ANY_TORCH, TorchChooser
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import (
    NvidiaPackage,
    has_wheels_for,
    nvidia_packages,
    package_named,
    python_range,
)
from rocm_migrate.facts.wheels import TorchBuild, is_frozen_index, migraphx_wheels
from rocm_migrate.languages.packaging.requirements import Dependency
from rocm_migrate.languages.text import one_line

CUDA_INDEX_MESSAGE = "This index has wheels for CUDA, which cannot use an AMD GPU."


def index_message(url: str) -> str:
    return (
        "This index gets no new wheels, and may be deleted."
        if is_frozen_index(url)
        else CUDA_INDEX_MESSAGE
    )


class Outcome(NamedTuple):
    """The requirements that replace a dependency, and the reason."""

    dependency: Dependency
    requirements: Sequence[str]
    message: str
    by_hand: bool = False
    blocks: bool = True

    @property
    def subject(self) -> str:
        return self.dependency.text if self.by_hand else ""

    @property
    def is_kept(self) -> bool:
        return self.by_hand and bool(self.requirements)

    def reminder(self, indent: str = "") -> str:
        return reminder(self.subject, self.message, indent) if self.by_hand else ""


class Porter:
    """Call `port` for each dependency; then `indexes` and `additions` complete the list."""

    def __init__(
        self,
        dependencies: Iterable[Dependency],
        *,
        indexes: Sequence[str] = (),
        python: str | None = None,
        locked_torch: str | None = None,
        installed_torch: str | None = None,
        installed_rocm: str | None = None,
        implies_torch: bool = False,
        on_windows: bool = False,
        can_compile: bool = False,
        uses_numba_cuda: bool = False,
    ) -> None:
        """`can_compile` is for a file that can tell its reader which command to install it with."""
        self._dependencies = [each for each in dependencies if each.applies_on_linux]
        self._python = python
        self._on_windows = on_windows
        self._installed_rocm = installed_rocm
        self._can_compile = can_compile
        self._uses_numba_cuda = uses_numba_cuda
        self._torch_chooser = TorchChooser(self._dependencies, python, on_windows)
        self._build_chooser = BuildChooser(self._dependencies, python)
        self._compiled: list[Choice] = []
        # Facts from other files. The ROCm file is generated again when they change.
        self.context = [each for each in (python, locked_torch) if each]
        self._indexes: dict[str, None] = {}
        self._additions: dict[str, None] = {}
        self._caveats: dict[str, None] = {}
        self.breaks_a_pin = False
        self._needs_adapter = False
        self._has_onnxruntime = False
        self.unsafe_because: str | None = None

        family = [each for each in self._dependencies if is_torch(each)]
        indexes = [url for url in indexes if not is_frozen_index(url)]
        elsewhere = any(OTHER_INDEX.search(url) or ROCM_INDEX.search(url) for url in indexes)
        elsewhere &= not any(re.search(r"/cu\d", url) for url in indexes)
        tags = {each.local_tag for each in family} - {""}
        is_cuda = any(tag.startswith("cu") for tag in tags) or not (tags or elsewhere)
        self.build: TorchBuild | None = None
        is_installed = installed_torch and are_met_by(installed_torch, family)
        if is_cuda and (family or implies_torch) and not is_installed:
            self.build = self._torch_chooser.meeting_most(family, installed_torch or locked_torch)
            if self.build is None:
                self.build = self._torch_chooser.nearest(family)
                self.unsafe_because = f"it moves the project to PyTorch {self.build.torch}"
            if all(each.name != "torch" for each in family):
                self._additions[self._pin(ANY_TORCH, self.build)] = None

    def port(self, dependency: Dependency) -> Outcome | None:
        """None if the dependency stays as it is."""
        is_cuda_wheel = dependency.local_tag.startswith("cu")
        if not dependency.applies_on_linux:
            return None
        if is_torch(dependency):
            return self._port_torch(dependency, self.build) if self.build else None
        if dependency.name == "numba":
            return self._port_numba(dependency)
        row = package_named(dependency.name, dependency.extras)
        if row is None and (winner := self._overwriting(dependency)):
            message = f"`{dependency.name}` writes the same files as `{winner}`, so it is left out."
            return Outcome(dependency, (), message)
        if row and not ROCM_INDEX.search(dependency.text):
            return self._port_listed(dependency, row)
        if is_cuda_wheel:
            message = f"`{dependency.name}` is pinned to a wheel for CUDA, which fails on AMD. "
            message += "Build it from source."
            return Outcome(dependency, (), message, by_hand=True)
        return None

    def _overwriting(self, dependency: Dependency) -> str | None:
        """The replacement of another dependency, if it installs into this one's folder."""
        if not any(dependency.name in row.overwrites for row in nvidia_packages()):
            return None  # the loop below is too slow to run for every dependency
        for other in self._dependencies:
            row = package_named(other.name, other.extras)
            is_replaced = row and not (row.version and not other.allows(row.version))
            if row and is_replaced and dependency.name in row.overwrites:
                uses_plugin = other.name == "onnxruntime-gpu" and self._onnxruntime_plugin
                if not (uses_plugin and dependency.name == "onnxruntime"):
                    return "onnxruntime" if uses_plugin else row.replacement
        return None

    def drops_index(self, url: str) -> bool:
        if "torch_stable" in url or re.search(r"download\.pytorch\.org/whl/(?:$|[$%{])", url):
            return self.build is not None  # this index may have wheels for every platform
        return is_frozen_index(url) or bool(
            CUDA_INDEX.search(url) or re.search(r"pytorch\.org/whl/cu[$%{]", url)
        )

    def _pin(self, dependency: Dependency, build: TorchBuild) -> str:
        self._indexes[build.index_url] = None
        return dependency.under_marker(build.requirement(dependency.name))

    def _port_torch(self, dependency: Dependency, build: TorchBuild) -> Outcome:
        name, shown = dependency.name, f"`{dependency.name}{dependency.specifier}`"

        def is_met() -> bool:
            return name in build.versions and dependency.allows(build.versions[name])

        if dependency.marker and not is_met():
            build = self._torch_chooser.best([dependency]) or build
        if name not in build.versions:
            message = (
                f"No ROCm build of {shown} is known for PyTorch {build.torch}. "
                "Build it from source, or choose another PyTorch version."
            )
            return Outcome(dependency, (), message, by_hand=True)
        pin = build.requirement(name)
        where = " for Windows" * self._on_windows
        if is_met():
            message = f"{shown} installs the CUDA build. The ROCm build is `{pin}`."
        else:
            message = f"No ROCm build of {shown} is known{where}. The nearest is `{pin}`."
            if self._torch_chooser.best([dependency]):
                message = f"{shown} conflicts with the other pins on ROCm. `{pin}` does not."
            self._caveats[message] = None
            self.breaks_a_pin = True
        pins = self._pins_by_marker(dependency) or [self._pin(dependency, build)]
        return Outcome(dependency, pins, message)

    def _pins_by_marker(self, companion: Dependency) -> list[str]:
        """If markers choose between PyTorch versions, torchvision and torchaudio get them too."""
        if companion.name == "torch" or companion.marker:
            return []
        choices = [each for each in self._dependencies if each.name == "torch" and each.marker]
        builds = [self._torch_chooser.best([torch, companion]) for torch in choices]
        if None in builds or all(build == builds[0] for build in builds):
            return []
        return [
            self._pin(companion._replace(marker=torch.marker), build)
            for torch, build in zip(choices, builds, strict=True)
            if build
        ]

    def _port_listed(self, dependency: Dependency, row: NvidiaPackage) -> Outcome | None:
        message = f"`{dependency.name}` {row.advice}"
        if builds_of(dependency) and not self._on_windows:
            build = self.build
            torch, rocm = (build.torch, build.rocm) if build else (None, self._installed_rocm)
            choice = self._build_chooser.choose(dependency, torch, rocm)
            if choice and (self._can_compile or not choice.build.is_compiled_by_pip):
                return self._port_to_build(choice)
            return Outcome(dependency, (), message, by_hand=True)
        if row.action == "raise":
            if dependency.allows_from(row.version):
                return None
        elif row.action == "review":
            # It installs, and the rule for its import judges what the code does with it.
            return Outcome(dependency, [dependency.text], message, True, blocks=not row.modules)
        elif row.action == "manual" or (row.version and not dependency.allows(row.version)):
            return Outcome(dependency, (), message, by_hand=True)
        if row.action == "raise":
            self._changes_version(dependency, f"{row.version} or later")
        self._needs_adapter |= row.action == "adapter"
        if not row.replacement:
            return Outcome(dependency, (), message)
        if dependency.name == "onnxruntime-gpu":
            self._has_onnxruntime = True
            if self._add_onnxruntime_plugin():
                is_listed = any(
                    d.name == "onnxruntime" and not d.marker for d in self._dependencies
                )
                plain = [] if is_listed else [dependency.under_marker("onnxruntime")]
                return Outcome(dependency, plain, message)
        if row.index:
            self._indexes[row.index] = None
        if row.needs:
            self._caveats[f"`{row.replacement}` needs {row.needs}."] = None
        return Outcome(dependency, [dependency.under_marker(row.replacement)], message)

    def _port_to_build(self, choice: Choice) -> Outcome | None:
        dependency, build = choice.dependency, choice.build
        if choice.is_unchanged and not build.is_compiled_by_pip:
            return None
        if not choice.keeps_the_pin:
            self._changes_version(dependency, build.last or f"{build.oldest} or later")
        if build.index:
            self._indexes[build.index] = None
        if build.caveat:
            self._caveats[build.caveat.format(rocm=choice.rocm)] = None
        if build.is_compiled_by_pip:
            self._compiled.append(choice)
            message = (
                f"`{dependency.name}` has no wheel for ROCm {choice.rocm} on PyPI, so pip must "
                "compile it. The ROCm file starts with the command to run."
            )
        else:
            shown = f"{build.name} {build.oldest}" if build.url else choice.requirements()[0]
            message = (
                f"`{dependency.name}{dependency.specifier}` installs a build that cannot use an "
                f"AMD GPU. The build for ROCm {choice.rocm} is `{shown}`."
            )
        return Outcome(dependency, choice.requirements(), message)

    def _port_numba(self, numba: Dependency) -> Outcome | None:
        """The plain `numba` has `numba.cuda` too, which needs numba-hip on an AMD GPU."""
        row, table = package_named("numba-cuda"), load_table("packages")["numba_hip"]
        present = {each.name for each in self._dependencies}
        if not (row and self._uses_numba_cuda) or not present.isdisjoint([row.replacement]):
            return None
        versions = [v for v in numba.versions if ".".join(v.split(".")[:2]) in table["series"]]
        is_accepted = any(map(numba.allows, [*table["series"], *versions]))
        if not is_accepted:
            self._changes_version(numba, " to ".join([table["series"][0], table["series"][-1]]))
        lines = [numba.text if is_accepted else numba.under_marker(table["requirement"])]
        if present.isdisjoint(row.names):
            lines.append(numba.under_marker(row.replacement))
            self._caveats[f"`{row.replacement}` needs {row.needs}."] = None
        return Outcome(numba, lines, f"`numba.cuda` {row.advice}")

    def _changes_version(self, dependency: Dependency, version: str) -> None:
        self.unsafe_because = self.unsafe_because or f"it moves `{dependency.name}` to {version}"

    @property
    def _onnxruntime_plugin(self) -> str | None:
        plugins: dict[str, str] = load_table("packages")["onnxruntime_plugin"]["requirements"]
        return plugins.get(self.build.rocm) if self.build else None

    def _add_onnxruntime_plugin(self) -> bool:
        table, plugin = load_table("packages")["onnxruntime_plugin"], self._onnxruntime_plugin
        if plugin:
            self._indexes[table["index"]] = None
            self._add_migraphx(plugin)
            self._caveats[table["caveat"]] = None
        return bool(plugin)

    def _add_migraphx(self, *others: str) -> bool:
        is_amd = self.build is not None and self.build.publisher == "amd"
        wheels = migraphx_wheels(self.build.rocm) if self.build and is_amd else None
        if wheels is None:
            return False
        self._indexes[wheels.index_url] = None
        pythons = " ".join(wheels.pythons)
        test = f'== "{pythons}"' if len(wheels.pythons) == 1 else f'in "{pythons}"'
        for requirement in (*wheels.requirements, *others):
            gap = " " if "://" in requirement else ""
            marker = f'sys_platform == "linux" and python_version {test}'
            self._additions[f"{requirement}{gap}; {marker}"] = None
        self._caveats[f"MIGraphX has wheels only for Linux and Python {pythons}."] = None
        return True

    def add_adapter(self, *, is_imported: bool = False) -> None:
        """Add what the TensorRT adapter needs, if TensorRT was listed or the code imports it."""
        if not (self._needs_adapter or is_imported):
            return
        present = {each.name for each in self._dependencies}
        if self._has_onnxruntime or any(name.startswith("onnxruntime-") for name in present):
            present.add("onnxruntime")
        for name in load_table("packages")["adapter"]["requirements"]:
            if name not in present:
                self._additions[name] = None
        if not self._add_migraphx():
            where = load_table("packages")["adapter"]["system_migraphx"]
            self._caveats[f"The TensorRT adapter needs MIGraphX, which {where}."] = None

    def pip_command(self) -> str:
        """The command that installs the ported list, up to its `-r`."""
        builds = [choice.build for choice in self._compiled]
        variables = "".join(f"{build.environment} " for build in builds if build.environment)
        first = list(dict.fromkeys(name for build in builds for name in build.build_requires))
        if not first:
            return f"{variables}pip install"
        sdk = []
        if self.build:
            first[:0] = [self.build.requirement("torch"), *self._sdk()]
            first += ["--extra-index-url", self.build.index_url]
            sdk = ["rocm-sdk init"] if self._sdk() else []
        last = f"{variables}pip install --no-build-isolation"
        return " && ".join([f"pip install {shlex.join(first)}", *sdk, last])

    def _sdk(self) -> list[str]:
        """AMD's PyTorch brings ROCm without most of its headers."""
        is_amds = self.build and self.build.publisher == "amd"
        return [f"rocm[libraries,devel]=={self.build.rocm}"] if self.build and is_amds else []

    def add_sdk(self) -> None:
        """Adds ROCm's headers, for a project with CUDA C++."""
        for requirement in self._sdk():
            self._additions[requirement] = None
            self._caveats["Before building the CUDA C++ sources, run `rocm-sdk init`."] = None

    @property
    def indexes(self) -> list[str]:
        return list(self._indexes)

    @property
    def additions(self) -> list[str]:
        return list(self._additions)

    def caveats(self) -> str:
        """Comment lines on what the wheels need, and on pins that could not be kept."""
        lines = list(self._caveats)
        if self.build and self.build.pythons:
            first, last = python_range(self.build)
            lines.insert(
                0,
                f"AMD's wheels need Python {first} to {last}. To download less, replace "
                "`device-all` with your GPU's target, such as `device-gfx1100`.",
            )
        if self.build and self._python and not has_wheels_for(self.build, self._python):
            lines.append(f"PyTorch {self.build.torch} has no wheels for Python {self._python}.")
        return "".join(comment(one_line(line)) for line in lines)
