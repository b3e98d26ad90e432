"""The requirements file that installs a package's dependencies on ROCm.

Package metadata cannot name an index, so the twin of a `pyproject.toml` is a requirements file.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from rocm_migrate.api import Project, UnreadableSource, matches_globs, paths
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.comments import comment
from rocm_migrate.codemods.environments.companions import Place
from rocm_migrate.codemods.environments.dependency import (
    CUDA_INDEX,
    OTHER_INDEX,
    ROCM_INDEX,
    Dependency,
    are_met_by,
)
from rocm_migrate.codemods.environments.files import MANIFESTS, REQUIREMENTS
from rocm_migrate.codemods.environments.manifests import Listed, Manifest, read_manifest
from rocm_migrate.codemods.environments.names import is_for_amd, is_for_other_hardware, siblings
from rocm_migrate.codemods.environments.requirements import (
    USAGE,
    RequirementsPort,
    assemble,
    indirect_torch_message,
    install_first,
    port_requirements,
    pulls_in_torch,
)
from rocm_migrate.codemods.environments.wheels import CUDA_INDEX_MESSAGE, Porter
from rocm_migrate.facts.wheels import builds_matching, is_frozen_index

_GPU_EXTRA = r"(?i)(?:(?:py)?torch[-_]?)?(?:gpu|nvidia|cuda|cu(?=\d))[-_.\d]*"


@dataclass(eq=False)
class PackagePort(RequirementsPort):
    harmless: list[Place] = field(default_factory=list)  # tied to NVIDIA, and in nobody's way
    extra: str = ""  # the one that the twin includes
    needs_no_deps: bool = False  # else pip would undo the twin when it installs the package


def port_package(project: Project, path: str) -> PackagePort:
    """The twin is `requirements-rocm.txt`, unless that is another file's."""
    port = project.fact(_port, path)
    folder = paths.parent(path)
    if not port.body:
        return port
    name = "requirements-rocm.txt"
    rival = next(
        (r for r in _rivals(project, path) if r.body and r.path.lower() == port.path.lower()), None
    )
    is_only_torch = not port.needs_no_deps and all(each.is_torch for each in port.changes)
    if rival and rival.build and is_only_torch and are_met_by(rival.build.torch, port.changes):
        shared = "origin path body depends_on uses unsafe_because build".split()
        return replace(port, **{name: getattr(rival, name) for name in shared})
    if rival:
        name = f"requirements-{paths.last_part(path).lower().replace('.', '-')}-rocm.txt"
    flag = "--no-deps " * port.needs_no_deps
    command = f"pip install -r {name} && pip install {flag}."
    body = f"# On ROCm: {command}\n{port.body}"
    return replace(port, path=paths.join(folder, name), body=body)


def _rivals(project: Project, path: str) -> list[RequirementsPort]:
    others = [paths.join(paths.parent(path), name) for name in siblings(project, path)]
    ports = [port_requirements(project, o) for o in others if matches_globs(o, REQUIREMENTS)]
    for name in MANIFESTS[: MANIFESTS.index(paths.last_part(path).lower())]:
        for other in (other for other in others if matches_globs(other, [name])):
            with suppress(UnreadableSource):
                ports.append(project.fact(_port, other))
    return ports


def _port(project: Project, path: str) -> PackagePort:
    twin = paths.join(paths.parent(path), "requirements-rocm.txt")
    port = PackagePort(path, path=twin)
    if is_for_other_hardware(project, path):
        return port
    manifest = read_manifest(path, context.text_of(project, path))
    extras = list(dict.fromkeys(each.extra for each in manifest.listed))
    gpu_extras = [extra for extra in extras if re.fullmatch(_GPU_EXTRA, extra)]
    port.extra = gpu_extras[-1] if gpu_extras else ""
    listed = [each for each in manifest.listed if each.extra in ("", port.extra)]
    wanted = [each.dependency for each in listed]
    indirect = pulls_in_torch(project, path, wanted)
    locked = context.locked_torch(project, path)
    porter = Porter(
        wanted,
        indexes=[url for url, _ in manifest.indexes if not ROCM_INDEX.search(url)],
        python=context.python_for(project, path) or _newest_python(manifest),
        locked_torch=locked,
        implies_torch=indirect is not None,
    )
    lines = dict.fromkeys(_port_listed(port, porter, each, indirect) for each in listed)
    port.harmless = _optional_places(manifest, ("", port.extra))
    if port.places:
        port.places += [
            Place(s, CUDA_INDEX_MESSAGE) for u, s in manifest.indexes if CUDA_INDEX.search(u)
        ]
    own = next((f"the extra `{extra}`" for extra in extras if is_for_amd(extra)), None)
    if own or any(ROCM_INDEX.search(url) for url, _ in manifest.indexes):
        message = f"This is for NVIDIA; the project has {own or 'an index'} for ROCm."
        port.harmless += [place._replace(message=message) for place in port.places]
        port.places = []
    if all(place.by_hand for place in port.places):
        return port

    porter.add_adapter(is_imported=bool(porter.build) and context.imports_tensorrt(project, path))
    header = "".join(f"--extra-index-url {url}\n" for url in _private_indexes(manifest))
    if not manifest.is_complete:
        header += comment(f"{paths.last_part(path)} works out more dependencies than these.")
    port.body = assemble(porter, "".join(lines), header)
    # Only the dependencies count, so that a new version number does not make the twin stale.
    texts = [*(each.text for each in wanted), *_private_indexes(manifest), *porter.context]
    port.depends_on = "\n".join(texts)
    port.build, port.unsafe_because = porter.build, porter.unsafe_because
    port.needs_no_deps |= porter.breaks_a_pin
    port.usage, port.instead = USAGE, install_first(project, port)
    if locked and port.build and not builds_matching({"torch": f"=={locked}"}):
        port.unsafe_because = f"it moves the project from PyTorch {locked} to {port.build.torch}"
    return port


def _port_listed(
    port: PackagePort, porter: Porter, listed: Listed, indirect: Dependency | None
) -> str:
    dependency = listed.dependency
    if dependency == indirect:
        port.places.append(Place(listed.span, indirect_torch_message(dependency)))
    outcome = porter.port(dependency)
    if outcome is None:
        return f"{dependency.text}\n"
    port.places.append(outcome.place(listed.span))
    port.changes = [*port.changes, dependency]
    if not listed.extra and not outcome.is_kept:
        port.needs_no_deps |= bool(dependency.local_tag) or not dependency.is_torch
    return outcome.reminder() + "".join(f"{each}\n" for each in outcome.requirements)


def _optional_places(manifest: Manifest, ported: tuple[str, ...]) -> list[Place]:
    places = []
    for dependency, span, extra in manifest.listed:
        if extra not in ported and not dependency.is_torch and not is_for_amd(extra):
            outcome = Porter([dependency]).port(dependency)
            if outcome:
                places.append(Place(span, f"The extra `{extra}` is optional. {outcome.message}"))
    return places


def _private_indexes(manifest: Manifest) -> list[str]:
    return [
        url
        for url, _ in manifest.indexes
        if re.fullmatch(r"https?://\S+", url) and "//pypi.org/" not in url
        if not (CUDA_INDEX.search(url) or OTHER_INDEX.search(url) or is_frozen_index(url))
    ]


def _newest_python(manifest: Manifest) -> str | None:
    """Only where the project rules out the newest."""
    try:
        allowed = SpecifierSet(manifest.requires_python)
    except InvalidSpecifier:
        return None
    pythons = [f"3.{minor}" for minor in range(15, 5, -1) if allowed.contains(f"3.{minor}.9")]
    return pythons[0] if pythons and pythons[0] != "3.15" else None
