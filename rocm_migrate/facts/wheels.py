"""Which ROCm builds of PyTorch exist, and on which index."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

from rocm_migrate.facts import load_table

TORCH_PACKAGES = ("torch", "torchvision", "torchaudio")


@dataclass(frozen=True)
class TorchBuild:
    """One PyTorch release on one ROCm index, with the companions that match it."""

    publisher: Literal["pytorch", "amd"]
    rocm: str
    index_url: str
    versions: Mapping[str, str]  # by package; torchaudio may be absent
    windows: bool = False
    pythons: tuple[str, ...] = ()  # empty: the same as the release on PyPI

    @property
    def torch(self) -> str:
        return self.versions["torch"]

    def requirement(self, package: str, targets: Sequence[str] = ()) -> str:
        """An exact pin, such as `torch[device-gfx1100]==2.15.0+rocm10.2.0`."""
        per_gpu = self.publisher == "amd" and package != "torchaudio"
        extras = f"[{device_extras(targets)}]" if per_gpu else ""
        return f"{package}{extras}=={self.versions[package]}+rocm{self.rocm}"


@dataclass(frozen=True)
class MigraphxWheels:
    """AMD's MIGraphX wheels for one ROCm release. Linux only."""

    index_url: str
    requirements: tuple[str, ...]
    pythons: tuple[str, ...]


def version_key(version: str) -> tuple[int, ...]:
    """The release numbers, for ordering: 7.2 < 7.14 < 10.0, and 2.1 equals 2.1.0+cu118."""
    release = re.match(r"\d{1,9}(?:\.\d{1,9})*", version)
    numbers = [int(part) for part in release[0].split(".")] if release else []
    while numbers and numbers[-1] == 0:
        numbers.pop()
    return tuple(numbers)


def device_extras(targets: Sequence[str]) -> str:
    """The extras of AMD's wheels for these gfx targets; with none, for every GPU."""
    return ",".join(f"device-{target}" for target in dict.fromkeys(targets or ["all"]))


@cache
def torch_builds() -> tuple[TorchBuild, ...]:
    """Every known build: the newest PyTorch first, and within it the newest ROCm first."""
    return tuple(
        sorted(
            _read_builds(load_table("wheels")),
            key=lambda build: (version_key(build.torch), version_key(build.rocm)),
            reverse=True,
        )
    )


def builds_matching(pins: Mapping[str, str]) -> list[TorchBuild]:
    """The builds, best first, that meet each specifier in, say, `{"torch": "==2.1.0+cu118"}`.

    Local tags are ignored. A specifier that is not valid matches nothing.
    """
    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = {name: SpecifierSet(re.sub(r"\+[\w.-]+", "", pin)) for name, pin in pins.items()}
    except InvalidSpecifier:
        return []
    return [
        build
        for build in torch_builds()
        if all(
            name in build.versions and specifier.contains(build.versions[name])
            for name, specifier in wanted.items()
        )
    ]


def migraphx_wheels(rocm: str) -> MigraphxWheels | None:
    """The wheels that go with AMD's PyTorch for this ROCm release, if any are documented."""
    for release in load_table("wheels")["amd"]["releases"]:
        if release["rocm"] in (rocm, f"{rocm}.0"):  # an image's tag may leave out the last part
            row = release["migraphx"]
            return MigraphxWheels(row["index"], tuple(row["requirements"]), tuple(row["pythons"]))
    return None


def is_frozen_index(text: str) -> bool:
    """Whether the text names an index that gets no new wheels and may be deleted."""
    patterns = load_table("wheels")["frozen_indexes"]
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)


def is_placeholder(package: str) -> bool:
    """Whether the bare name would fetch a placeholder or a stale upload from PyPI."""
    name = re.sub(r"[-_.]+", "-", package).lower()
    return any(fnmatchcase(name, pattern) for pattern in load_table("wheels")["placeholders"])


def _read_builds(table: Mapping[str, Any]) -> Iterator[TorchBuild]:
    def versions(row: Mapping[str, Any]) -> dict[str, str]:
        return {name: row[name] for name in TORCH_PACKAGES if name in row}

    upstream, amd = table["upstream"], table["amd"]
    for row in upstream["builds"]:
        for rocm in row["rocm"]:
            yield TorchBuild("pytorch", rocm, upstream["index"].format(rocm=rocm), versions(row))
    for release in amd["releases"]:
        for row in release["builds"]:
            yield TorchBuild(
                "amd",
                release["rocm"],
                release["index"],
                versions(row),
                windows=row.get("windows", False),
                pythons=tuple(amd["pythons"]),
            )
