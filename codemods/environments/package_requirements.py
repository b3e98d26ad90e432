"""The requirements file that installs a package's dependencies on ROCm.

Package metadata cannot name an index, so a `pyproject.toml` gets a requirements file.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from rocm_migrate.api import (
    Finding,
    Project,
    TextFile,
    UnreadableSource,
    matches_globs,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.comments import comment
from rocm_migrate.codemods.environments.dependency import (
    CUDA_INDEX,
    OTHER_INDEX,
    ROCM_INDEX,
    are_met_by,
    is_torch,
)
from rocm_migrate.codemods.environments.files import MANIFESTS, REQUIREMENTS
from rocm_migrate.codemods.environments.names import is_for_amd, is_for_other_hardware, siblings
from rocm_migrate.codemods.environments.requirements import (
    RequirementsPort,
    assemble,
    indirect_torch_message,
    install_first,
    port_requirements,
    pulls_in_torch,
    usage_of,
)
from rocm_migrate.codemods.environments.wheels import CUDA_INDEX_MESSAGE, Porter
from rocm_migrate.facts.wheels import builds_matching, is_frozen_index
from rocm_migrate.languages.packaging.dependencies import read_manifest
from rocm_migrate.languages.packaging.manifest import Listed, Manifest
from rocm_migrate.languages.packaging.requirements import Dependency

_GPU_EXTRA = r"(?i)(?:(?:py)?torch[-_]?)?(?:gpu|nvidia|cuda|cu(?=\d))[-_.\d]*"


@dataclass(eq=False)
class PackagePort(RequirementsPort):
    harmless: list[Finding] = field(default_factory=list)  # NVIDIA packages that are optional
    extra: str = ""  # the one that the ROCm file includes
    needs_no_deps: bool = False  # without that flag, installing the package undoes the ROCm file


def port_package(project: Project, path: str) -> PackagePort:
    """The ROCm file is `requirements-rocm.txt`, unless that is another file's."""
    port = project.fact(_port, path)
    folder = paths.parent(path)
    if not port.body:
        return port
    name = "requirements-rocm.txt"
    neighbour = next(
        (r for r in _neighbours(project, path) if r.body and r.path.lower() == port.path.lower()),
        None,
    )
    is_only_torch = not port.needs_no_deps and all(is_torch(each) for each in port.changes)
    has_its_torch = (
        neighbour and neighbour.build and are_met_by(neighbour.build.torch, port.changes)
    )
    if neighbour and ((has_its_torch and is_only_torch) or _lists_all_of(neighbour, port)):
        shared = "file path body depends_on uses unsafe_because build pip_command".split()
        return replace(port, **{name: getattr(neighbour, name) for name in shared})
    if neighbour:
        name = f"requirements-{paths.last_part(path).lower().replace('.', '-')}-rocm.txt"
    flag = "--no-deps " * port.needs_no_deps
    command = f"{port.pip_command} -r {name} && pip install {flag}."
    body = f"# On ROCm: {command}\n{port.body}"
    return replace(port, path=paths.join(folder, name), body=body)


def _lists_all_of(neighbour: RequirementsPort, port: RequirementsPort) -> bool:
    """Whether a second ROCm file would add nothing to the first."""
    wanted = {line for line in port.body.splitlines() if not line.startswith("#")}
    return not port.reminders and wanted <= {"", *neighbour.body.splitlines()}


def _neighbours(project: Project, path: str) -> list[RequirementsPort]:
    others = [paths.join(paths.parent(path), name) for name in siblings(project, path)]
    ports = [port_requirements(project, o) for o in others if matches_globs(o, REQUIREMENTS)]
    for name in MANIFESTS[: MANIFESTS.index(paths.last_part(path).lower())]:
        for other in (other for other in others if matches_globs(other, [name])):
            with suppress(UnreadableSource):
                ports.append(project.fact(_port, other))
    return ports


def _port(project: Project, path: str) -> PackagePort:
    rocm_file = paths.join(paths.parent(path), "requirements-rocm.txt")
    file = context.file_of(project, path)
    port = PackagePort(file, path=rocm_file)
    if is_for_other_hardware(project, path):
        return port
    manifest = read_manifest(file)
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
        can_compile=True,
        uses_numba_cuda=context.imports_numba_cuda(project, path),
    )
    lines = dict.fromkeys(_port_listed(port, porter, each, indirect) for each in listed)
    port.harmless = _optional(file, manifest, ("", port.extra))
    for url, location in manifest.indexes if port.findings else ():
        if CUDA_INDEX.search(url):
            port.report_at(file, location, CUDA_INDEX_MESSAGE)
    own = next((f"the extra `{extra}`" for extra in extras if is_for_amd(extra)), None)
    if own or any(ROCM_INDEX.search(url) for url, _ in manifest.indexes):
        message = f"This is for NVIDIA; the project has {own or 'an index'} for ROCm."
        port.harmless += [file.works(found.span, message) for found in port.findings]
        port.findings = []
    if not port.resolves_a_finding:
        return port

    porter.add_adapter(is_imported=bool(porter.build) and context.imports_tensorrt(project, path))
    if context.has_cuda_sources(project, path):
        porter.add_sdk()
    header = "".join(f"--extra-index-url {url}\n" for url in _private_indexes(manifest))
    if not manifest.is_complete:
        header += comment(f"{paths.last_part(path)} computes more dependencies than these.")
    port.body = assemble(porter, "".join(lines), header)
    # Only the dependencies count, so that a new version number does not make the ROCm file stale.
    texts = [*(each.text for each in wanted), *_private_indexes(manifest), *porter.context]
    port.depends_on = "\n".join(texts)
    port.build, port.unsafe_because = porter.build, porter.unsafe_because
    port.needs_no_deps |= porter.breaks_a_pin
    port.pip_command, port.usage = porter.pip_command(), usage_of(porter)
    port.instead = install_first(project, port)
    if locked and port.build and not builds_matching({"torch": f"=={locked}"}):
        port.unsafe_because = f"it moves the project from PyTorch {locked} to {port.build.torch}"
    return port


def _port_listed(
    port: PackagePort, porter: Porter, listed: Listed, indirect: Dependency | None
) -> str:
    dependency = listed.dependency
    if dependency == indirect:
        port.report_at(port.file, listed.place, indirect_torch_message(dependency))
    outcome = porter.port(dependency)
    if outcome is None:
        return f"{dependency.text}\n"
    port.report_at(port.file, listed.place, outcome.message, outcome.subject, outcome.blocks)
    port.changes = [*port.changes, dependency]
    is_kept = outcome.is_kept or dependency.text in outcome.requirements
    if not listed.extra and not is_kept:
        port.needs_no_deps |= bool(dependency.local_tag) or not is_torch(dependency)
    return outcome.reminder() + "".join(f"{each}\n" for each in outcome.requirements)


def _optional(file: TextFile, manifest: Manifest, ported: tuple[str, ...]) -> list[Finding]:
    findings = []
    for dependency, location, extra in manifest.listed:
        if extra not in ported and not is_torch(dependency) and not is_for_amd(extra):
            outcome = Porter([dependency]).port(dependency)
            if outcome:
                message = f"The extra `{extra}` is optional. {outcome.message}"
                findings.append(file.works(location, message))
    return findings


def _private_indexes(manifest: Manifest) -> list[str]:
    return [
        url
        for url, _ in manifest.indexes
        if re.fullmatch(r"https?://\S+", url) and "//pypi.org/" not in url
        if not (CUDA_INDEX.search(url) or OTHER_INDEX.search(url) or is_frozen_index(url))
    ]


def _newest_python(manifest: Manifest) -> str | None:
    """The newest Python that the package allows, if it has an upper limit."""
    try:
        allowed = SpecifierSet(manifest.requires_python)
    except InvalidSpecifier:
        return None
    pythons = [f"3.{minor}" for minor in range(15, 5, -1) if allowed.contains(f"3.{minor}.9")]
    return pythons[0] if pythons and pythons[0] != "3.15" else None
