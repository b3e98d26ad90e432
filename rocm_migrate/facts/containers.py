"""Which ROCm image replaces an NVIDIA image."""

import re
from typing import Any, NamedTuple

from rocm_migrate.facts import load_table
from rocm_migrate.facts.gpus import targets
from rocm_migrate.facts.packages import has_wheels_for
from rocm_migrate.facts.wheels import TorchBuild, version_key


class RocmImage(NamedTuple):
    name: str
    rocm: str
    ubuntu: str
    python: str  # on a toolkit image, the one that apt installs
    torch: str  # empty on a toolkit image

    @classmethod
    def named(cls, name: str) -> "RocmImage":
        ubuntu = _find(r"ubuntu-?(\d\d\.\d\d)", name)
        python = _find(r"_py([\d.]+)", name) or _table()["ubuntu_python"][ubuntu]
        rocm = _find(r":(?:rocm)?([\d.]+)", name)
        return cls(name, rocm, ubuntu, python, _find(r"pytorch_(?:release_)?([\d.]+)", name))


class NvidiaImage(NamedTuple):
    name: str
    kind: str  # "pytorch", "toolkit", or empty where no counterpart is known
    advice: str

    @property
    def torch(self) -> str:
        """The PyTorch version, if the tag gives it."""
        if self.kind == "pytorch" and self._monthly:
            rows = _table()["monthly_torch"].items()
            return str([torch for month, torch in rows if version_key(month) <= self._monthly][-1])
        return _find(r"^pytorch/pytorch:(\d+\.\d+(?:\.\d+)?)", self.name)

    @property
    def _monthly(self) -> tuple[int, ...]:
        return version_key(_find(r"^nvcr\.io/nvidia/\w+:(\d\d\.\d\d)-", self.name))

    @property
    def ubuntu(self) -> str:
        """The Ubuntu release; empty for another distribution, or if the tag does not say."""
        if self._monthly:
            return "24.04" if self._monthly >= (24, 11) else "22.04"
        return _find(r"ubuntu(\d\d\.\d\d)", self.name)

    def counterpart(self, wheel: TorchBuild | None = None) -> RocmImage | None:
        """The closest known image. `wheel` is the PyTorch that pip is going to install in it."""
        if not self.kind:
            return None
        images = [RocmImage.named(name) for name in _table()["images"][self.kind]]
        if self.kind == "pytorch":
            return self._with_pytorch(images, wheel)
        releases = sorted({image.ubuntu for image in images})
        ubuntu = next((r for r in releases if r >= (self.ubuntu or "22.04")), releases[-1])
        # Extensions have to be compiled by the same ROCm major version as PyTorch.
        major = version_key(wheel.rocm)[0] if wheel else 7
        alike = [image for image in images if image.ubuntu == ubuntu]
        return min(alike, key=lambda image: abs(version_key(image.rocm)[0] - major))

    def _with_pytorch(self, images: list[RocmImage], wheel: TorchBuild | None) -> RocmImage:
        if wheel:
            images = [image for image in images if has_wheels_for(wheel, image.python)] or images
        wanted = minor_version(wheel.torch if wheel else self.torch or images[0].torch)
        later = [minor_version(i.torch) for i in images if minor_version(i.torch) >= wanted]
        nearest = min(later, default=minor_version(images[0].torch))
        alike = [image for image in images if minor_version(image.torch) == nearest]
        return next((image for image in alike if image.ubuntu == self.ubuntu), alike[0])


def nvidia_image(reference: str) -> NvidiaImage | None:
    name = re.sub(r"^(?:docker://)?(?:(?:index\.)?docker\.io/)?", "", reference.lower())
    if "rocm" in name:
        return None
    for row in _table()["nvidia"]:
        if re.search(row["pattern"], name):
            return NvidiaImage(name, row.get("kind", ""), row.get("advice", ""))
    return None


def gpu_devices() -> tuple[list[str], str]:
    """The device files that a container needs, and the group that owns them."""
    return _table()["devices"], _table()["group"]


def gpu_options() -> str:
    """What `docker run` needs."""
    devices, group = gpu_devices()
    return " ".join([*(f"--device {device}" for device in devices), f"--group-add {group}"])


def common_targets(rocm: str | None = None) -> str:
    """A value for `PYTORCH_ROCM_ARCH`: the official targets that this ROCm release has."""
    known = [
        target.gfx
        for target in targets().values()
        if target.official and (rocm is None or version_key(target.since) <= version_key(rocm))
    ]
    return ";".join(sorted(known, key=lambda gfx: (len(gfx), gfx)))


def minor_version(version: str) -> tuple[int, ...]:
    return (*version_key(version), 0, 0)[:2]


def _table() -> dict[str, Any]:
    return load_table("containers")


def _find(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""
