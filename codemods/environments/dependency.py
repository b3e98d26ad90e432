"""One requirement, however a file spells it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from rocm_migrate.facts import load_table
from rocm_migrate.facts.wheels import TORCH_PACKAGES, builds_matching, version_key

CUDA_INDEX = re.compile(
    r"(?i)/(?:whl|pytorch[\w-]*)/(?:nightly/|test/|lts/[\d.]+/)?(?:cu\d+|torch_stable\.html)"
    r"|pypi\.(?:ngc\.)?nvidia\.com|developer\.download\.nvidia\.com|jax_cuda_releases"
    r"|(?:/|\+|%2B)cu\d{2,3}\b|onnxruntime-cuda"
)
OTHER_INDEX = re.compile(r"(?i)/(?:nightly/|test/)?(?:cpu|xpu)\b")
ROCM_INDEX = re.compile(r"(?i)rocm|repo\.(?:amd|radeon)\.com|cloudfront\.net/v2")
_WHEEL = re.compile(r"(?:^|[/\\])([A-Za-z][\w.]*)-(\d[\w.+!]*)-[^/\\]+\.whl\b")
_REPOSITORY = re.compile(r"#egg=([\w.-]+)|^git\+\S*?//[^/\s]+/[^/\s]+/([\w-]+)")
_LINUX = {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "implementation_name": "cpython",
    "platform_release": "6.8.0",
    "extra": "",
}


class Dependency(NamedTuple):
    text: str
    name: str  # normalised
    specifier: str = ""  # for a wheel's address, its version
    extras: frozenset[str] = frozenset()
    marker: str = ""

    @property
    def is_torch(self) -> bool:
        return self.name in TORCH_PACKAGES

    @property
    def pulls_in_torch(self) -> bool:
        return self.name in load_table("packages")["pull_in_torch"]

    @property
    def local_tag(self) -> str:
        """`cu118` for `torch==2.1.0+cu118`."""
        return self.specifier.partition("+")[2].partition(",")[0].lower()

    @property
    def public_specifier(self) -> str:
        return re.sub(r"\+[\w.-]+", "", self.specifier)

    def allows(self, version: str) -> bool:
        return SpecifierSet(self.public_specifier).contains(version, prereleases=True)

    @property
    def versions(self) -> list[str]:
        """The releases that the specifier names: 2.6.0 for `==2.6.0.dev20241112`."""
        return re.findall(r"(?<![\w.])\d+(?:\.\d+)*", self.public_specifier)

    def allows_from(self, version: str) -> bool:
        """This version, or a later one."""
        later = [each for each in self.versions if version_key(each) >= version_key(version)]
        return any(map(self.allows, [version, "9999", *later]))

    def under_marker(self, requirement: str) -> str:
        return f"{requirement}; {self.marker}" if self.marker else requirement

    @property
    def applies_on_linux(self) -> bool:
        """With any Python, so that the answer is the same on every machine."""
        if not self.marker:
            return True
        pythons = (
            {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
            for minor in range(6, 16)
        )
        try:
            return any(Marker(self.marker).evaluate({**_LINUX, **python}) for python in pythons)
        except (ValueError, KeyError):
            return True


def are_met_by(torch: str, dependencies: Iterable[Dependency]) -> bool:
    """Whether pip would leave this installed PyTorch, and its companions, alone."""
    family = [each for each in dependencies if each.is_torch]
    if any(each.local_tag for each in family):
        return False
    builds = builds_matching({"torch": f"=={torch}"})
    versions = builds[0].versions if builds else {"torch": torch}
    return all(
        each.allows(versions[each.name]) if each.name in versions else "==" not in each.specifier
        for each in family
    )


def parse_dependency(text: str) -> Dependency | None:
    """None for what names no package: a local folder, a variable, a mistake."""
    text = text.strip()
    wheel = _WHEEL.search(unquote(text))
    if wheel:
        marker = re.search(r"(?:\s;|\.whl;)\s*(.+)", text)
        pinned = _parse(f"{wheel[1]}=={wheel[2]}" + (f"; {marker[1]}" if marker else ""))
        return pinned and pinned._replace(text=text)
    repository = _REPOSITORY.search(text)
    if repository and not re.match(r"[\w.\[\], -]+@", text):
        return Dependency(text, canonicalize_name(repository[1] or repository[2]))
    # pip once took `torch>=2.0+cu118` and `torch>=1.7.*`, and old files still have them.
    lenient = _parse(text) or _parse(re.sub(r"([<>~]=?\s*\d[\d.]*?)(?:\.\*|\+\w+)", r"\1", text))
    return lenient and lenient._replace(text=text)


def _parse(text: str) -> Dependency | None:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return None
    return Dependency(
        text,
        canonicalize_name(requirement.name),
        str(requirement.specifier),
        frozenset(requirement.extras),
        str(requirement.marker or ""),
    )
