"""Which requirements are PyTorch, and which hardware an index serves."""

from __future__ import annotations

import re
from collections.abc import Iterable

from rocm_migrate.facts import load_table
from rocm_migrate.facts.wheels import TORCH_PACKAGES, builds_matching
from rocm_migrate.languages.packaging.requirements import Dependency

CUDA_INDEX = re.compile(
    r"(?i)/(?:whl|pytorch[\w-]*)/(?:nightly/|test/|lts/[\d.]+/)?(?:cu\d+|torch_stable\.html)"
    r"|pypi\.(?:ngc\.)?nvidia\.com|developer\.download\.nvidia\.com|jax_cuda_releases"
    r"|(?:/|\+|%2B)cu\d{2,3}\b|onnxruntime-cuda"
)
OTHER_INDEX = re.compile(r"(?i)/(?:nightly/|test/)?(?:cpu|xpu)\b")
ROCM_INDEX = re.compile(r"(?i)rocm|repo\.(?:amd|radeon)\.com|cloudfront\.net/v2")


def is_torch(dependency: Dependency) -> bool:
    return dependency.name in TORCH_PACKAGES


def needs_torch(dependency: Dependency) -> bool:
    """Whether it depends on PyTorch."""
    return dependency.name in load_table("packages")["pull_in_torch"]


def are_met_by(torch: str, dependencies: Iterable[Dependency]) -> bool:
    """Whether pip would keep this installed PyTorch, with its torchvision and torchaudio."""
    family = [each for each in dependencies if is_torch(each)]
    if any(each.local_tag for each in family):
        return False
    builds = builds_matching({"torch": f"=={torch}"})
    versions = builds[0].versions if builds else {"torch": torch}
    return all(
        each.allows(versions[each.name]) if each.name in versions else "==" not in each.specifier
        for each in family
    )
