"""Picks the ROCm build of a package such as CuPy or xformers that matches the project's PyTorch."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from packaging.version import Version

from rocm_migrate.facts.packages import PackageBuild, package_builds, package_named
from rocm_migrate.facts.wheels import TorchBuild, version_key
from rocm_migrate.languages.packaging.requirements import Dependency


class Choice(NamedTuple):
    """The build that replaces a dependency."""

    dependency: Dependency
    build: PackageBuild
    rocm: str  # the release that it is installed with
    rank: int  # 0 for the best build of the package

    @property
    def keeps_the_pin(self) -> bool:
        """Whether the build has a version that the project accepts."""
        build, dependency = self.build, self.dependency
        if not build.last:
            return dependency.allows_from(build.oldest)
        named = (
            version
            for version in dependency.versions
            if Version(build.oldest) <= Version(version) <= Version(build.last)
        )
        return any(map(dependency.allows, [build.oldest, build.last, *named]))

    @property
    def is_unchanged(self) -> bool:
        """Whether the project's own line installs this build already."""
        build, dependency = self.build, self.dependency
        is_same = build.name == dependency.name and not (build.url or build.below or build.index)
        is_plain = not dependency.local_tag and "://" not in dependency.text
        return is_same and is_plain and self.keeps_the_pin

    def requirements(self) -> list[str]:
        build, dependency = self.build, self.dependency
        if self.is_unchanged:
            return [dependency.text]
        if build.url:
            return self._wheel_urls()
        limits = []
        if build.index:  # the same name on PyPI is a placeholder
            limits.append(f">={build.oldest}")
        elif not self.keeps_the_pin:
            limits += [f">={build.oldest}"] if build.name == dependency.name else []
        elif build.name == dependency.name or not dependency.allows(build.last or "9999"):
            limits += [dependency.public_specifier] if dependency.specifier else []
        limits += [f"<{build.below}"] if build.below else []
        return [dependency.under_marker(build.name + ",".join(limits))]

    def _wheel_urls(self) -> list[str]:
        """One line, or one for each Python where the wheels differ."""
        build, own_marker = self.build, self.dependency.marker

        def line(python: str) -> str:
            tag = build.tag.format(python=python.replace(".", ""))
            url = build.url.format(rocm=self.rocm, version=build.oldest, tag=tag)
            markers = [f"({own_marker})" if python else own_marker] if own_marker else []
            markers += [f'python_version == "{python}"'] if python else []
            return f"{build.name} @ {url}" + (f" ; {' and '.join(markers)}" if markers else "")

        if "{python}" not in build.tag:
            return [line("")]
        oldest, newest = (version_key(python)[1] for python in build.pythons)
        return [line(f"3.{minor}") for minor in range(oldest, newest + 1)]


def builds_of(dependency: Dependency) -> Sequence[PackageBuild]:
    """There are none for a checkout of the package, whose version is not known."""
    row = package_named(dependency.name, dependency.extras)
    is_checkout = "://" in dependency.text and not dependency.specifier
    return package_builds(row.names[0]) if row and not is_checkout else ()


class BuildChooser:
    """Chooses among builds, for one list of dependencies and the Python that installs it."""

    def __init__(self, dependencies: Iterable[Dependency], python: str | None) -> None:
        self._dependencies = list(dependencies)
        self._python = python

    def choose(self, dependency: Dependency, torch: str | None, rocm: str | None) -> Choice | None:
        """The best build for this PyTorch and ROCm. None for `rocm` means that any will do."""
        choices = [
            Choice(dependency, build, rocm or build.rocm[0], rank)
            for rank, build in enumerate(builds_of(dependency))
            if build.torch in ("", torch) and self._installs(build)
            if rocm is None or any(f"{rocm}.".startswith(f"{each}.") for each in build.rocm)
        ]
        return min(choices, key=lambda choice: not choice.keeps_the_pin, default=None)

    def best_first(self, torch_builds: list[TorchBuild]) -> list[TorchBuild]:
        """Orders PyTorch's builds by how well the other packages can be installed with each."""
        matched = [each for each in self._dependencies if builds_of(each)]

        def cost(torch: TorchBuild) -> tuple[int, int, int]:
            choices = [self.choose(each, torch.torch, torch.rocm) for each in matched]
            found = [choice for choice in choices if choice]
            moved = sum(not choice.keeps_the_pin for choice in found)
            return len(choices) - len(found), moved, sum(choice.rank for choice in found)

        return sorted(torch_builds, key=cost) if matched else torch_builds

    def _installs(self, build: PackageBuild) -> bool:
        if self._python and build.pythons:
            oldest, newest = map(version_key, build.pythons)
            if not oldest <= version_key(self._python) <= newest:
                return False
        pins = (each for each in self._dependencies if each.name == "numpy" and not each.marker)
        return not build.numpy or all(pin.allows_from(build.numpy) for pin in pins)
