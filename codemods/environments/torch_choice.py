"""Chooses the ROCm build of PyTorch that fits a project's pins, Python and other packages."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rocm_migrate.codemods.environments.package_builds import BuildChooser
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import has_wheels_for, python_range
from rocm_migrate.facts.wheels import TorchBuild, builds_matching, version_key
from rocm_migrate.languages.packaging.requirements import Dependency

ANY_TORCH = Dependency("torch", "torch")


class TorchChooser:
    """A `family` is a project's requirements on torch, torchvision and torchaudio."""

    def __init__(
        self, dependencies: Sequence[Dependency], python: str | None, on_windows: bool
    ) -> None:
        self._dependencies = dependencies
        self._python = python
        self._on_windows = on_windows

    def best(self, family: Iterable[Dependency]) -> TorchBuild | None:
        """The best build that meets all of these pins."""
        pins: dict[str, str] = {}
        for each in family:
            pins[each.name] = ",".join(filter(None, [pins.get(each.name), each.specifier]))
        others = BuildChooser(self._dependencies, self._python)
        return next(iter(others.best_first(self._installable(pins))), None)

    def meeting_most(self, family: list[Dependency], locked: str | None) -> TorchBuild | None:
        """The build that meets most pins. It prefers `locked`, the version that is in use."""
        torch = [each for each in family if each.name == "torch"]
        in_use = [_pinned_to(self.nearest([_pinned_to(locked)]).torch)] if locked else []
        unpinned = [each._replace(specifier="") for each in family]
        attempts = [family + in_use, family]
        attempts += [torch + unpinned, torch] if any(each.specifier for each in torch) else []
        attempts += [[each] for each in torch if each.marker and each.specifier]
        return next(filter(None, map(self.best, attempts)), None)

    def nearest(self, family: list[Dependency]) -> TorchBuild:
        """The pinned version if it has a build, or else the first later series that has one."""
        torch_first = sorted(family, key=lambda each: each.name != "torch")
        wanted = next((each for each in torch_first if each.specifier), ANY_TORCH)
        builds = self._installable({wanted.name: ""})
        numbers = list(map(version_key, wanted.versions))
        later = [b for b in builds if version_key(b.versions[wanted.name]) >= max([(), *numbers])]
        exact = [b for b in later if version_key(b.versions[wanted.name]) in numbers]
        if exact or not later:
            return (exact or builds)[0]
        series = min(later, key=lambda build: version_key(build.torch)).torch.rpartition(".")[0]
        return next(build for build in later if build.torch.startswith(f"{series}."))

    def _installable(self, pins: dict[str, str]) -> list[TorchBuild]:
        """The builds that meet the pins. Those for the project's Python, if there are any."""
        builds = [build for build in builds_matching(pins) if build.windows or not self._on_windows]
        if self._python:
            return [build for build in builds if has_wheels_for(build, self._python)] or builds
        newest = version_key(self._newest_python_of_numpy())
        return [b for b in builds if version_key(python_range(b)[0]) <= newest] or builds

    def _newest_python_of_numpy(self) -> str:
        """An old NumPy has no wheels for the Pythons that a new PyTorch needs."""
        pins = [each for each in self._dependencies if each.name == "numpy" and not each.marker]
        rows = load_table("packages")["numpy_pythons"].items()
        allowed = [python for since, python in rows if all(pin.allows_from(since) for pin in pins)]
        return str((allowed or [python for _, python in rows])[-1])


def _pinned_to(version: str) -> Dependency:
    return ANY_TORCH._replace(specifier=f"=={version}")
