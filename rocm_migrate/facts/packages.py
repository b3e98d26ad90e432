"""Which Python packages are tied to NVIDIA, and what to use on ROCm."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Literal

from rocm_migrate.facts import load_table
from rocm_migrate.facts.wheels import TorchBuild, version_key


@dataclass(frozen=True)
class NvidiaPackage:
    """A row of `packages.toml`, which explains the fields."""

    names: Sequence[str]
    action: Literal["drop", "adapter", "replace", "raise", "review", "manual"]
    advice: str
    modules: Sequence[str] = ()
    extras: Mapping[str, str] = field(default_factory=dict)
    replacement: str = ""
    overwrites: Sequence[str] = ()
    version: str = ""
    index: str = ""
    needs: str = ""
    starts_with: str = ""
    raises: str = ""
    provides: str = ""


@dataclass(frozen=True)
class PackageBuild:
    """A build in `package_builds.toml`, which explains the fields."""

    name: str
    oldest: str
    rocm: Sequence[str]
    newest: str = ""
    below: str = ""
    torch: str = ""
    pythons: Sequence[str] = ()
    numpy: str = ""
    index: str = ""
    url: str = ""
    tag: str = ""
    environment: str = ""
    build_requires: Sequence[str] = ()
    caveat: str = ""

    @property
    def last(self) -> str:
        """The newest version, or "" if every later release has this build."""
        return self.oldest if self.url else self.newest

    @property
    def is_compiled_by_pip(self) -> bool:
        return bool(self.environment or self.build_requires)


@cache
def package_builds(name: str) -> tuple[PackageBuild, ...]:
    """The ROCm builds of a package that depend on the ROCm or PyTorch version, best first."""
    defaults = dict(load_table("package_builds").get(name, {}))
    builds = defaults.pop("builds", ())
    return tuple(PackageBuild(**defaults | build) for build in builds)


def matches_any(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


@cache
def nvidia_packages() -> tuple[NvidiaPackage, ...]:
    return tuple(NvidiaPackage(**row) for row in load_table("packages")["package"])


def package_named(name: str, extras: Iterable[str] = ()) -> NvidiaPackage | None:
    """The row for a normalised distribution name."""
    for row in _rows_named(name):
        needed = row.extras.get(name)
        if needed is None or any(fnmatchcase(extra, needed) for extra in extras):
            return row
    return None


@cache
def _rows_named(name: str) -> tuple[NvidiaPackage, ...]:
    return tuple(row for row in nvidia_packages() if matches_any(name, row.names))


def package_importing(dotted: str) -> tuple[str, NvidiaPackage] | None:
    """The import name and the row of the package that contains this module."""
    for row in nvidia_packages():
        for module in row.modules:
            if f"{dotted}.".startswith(f"{module}."):
                return module, row
    return None


def has_wheels_for(build: TorchBuild, python: str) -> bool:
    """Whether the build installs on a Python such as "3.10"."""
    oldest, newest = map(version_key, python_range(build))
    return oldest <= version_key(python) <= newest


def python_range(build: TorchBuild) -> tuple[str, str]:
    """The oldest and the newest Python that the build installs on."""
    ranges = load_table("packages")["torch_pythons"]
    since = max((r for r in ranges if version_key(r) <= version_key(build.torch)), key=version_key)
    pythons = build.pythons or ranges[since]
    return pythons[0], pythons[-1]
