"""What a project needs on an AMD machine, besides the helper: packages, and TensorRT's version."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rocm_migrate.api import (
    Concern,
    FileState,
    Fix,
    HelperCopy,
    Need,
    Planner,
    Project,
    Requirement,
    Source,
    UnreadableSource,
    file_state,
    matches_globs,
    paths,
    stamp,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.files import MANIFESTS, REQUIREMENTS
from rocm_migrate.codemods.environments.requirements import installed_by, port_requirements
from rocm_migrate.facts import load_table
from rocm_migrate.facts.packages import package_named
from rocm_migrate.facts.wheels import TorchBuild, migraphx_wheels, version_key
from rocm_migrate.languages.packaging.dependencies import read_manifest
from rocm_migrate.languages.packaging.requirements import Dependency

NUMPY = Requirement("numpy", "provides the arrays that rocm_compat uses as buffers")
_ONNX = Requirement("onnx", "represents the networks that TensorRT's API builds")
_ON_THE_CPU = Requirement("onnxruntime", "runs the networks where MIGraphX is not installed")
_BINDINGS = re.compile(rb"\.(?:execute_async_v2|[gs]et_binding_\w+|binding_is_input)\b")
_NAMED_TENSORS = re.compile(rb"\.(?:execute_async_v3|get_tensor_\w+|set_input_shape)\b")
_VERSION_FILE = '''\
"""The version that the TensorRT adapter reports, to suit this project's requirements and code."""

TENSORRT_VERSION = "{version}"
'''


def adapter_packages(source: Source) -> list[Need]:
    return [NUMPY, _ONNX, _migraphx(source.project), _Runtime(_ON_THE_CPU)]


def provider_packages(source: Source) -> list[Need]:
    """ONNX Runtime's provider for AMD GPUs, as the project's ROCm requirements name it."""
    build = source.project.fact(_torch_build)
    pin = load_table("packages")["onnxruntime_plugin"]["requirements"].get(build and build.rocm)
    if pin:
        provider = Requirement(pin, "with onnxruntime, in place of onnxruntime-gpu")
    else:
        reason = "in place of onnxruntime and onnxruntime-gpu, on an AMD machine"
        provider = Requirement("onnxruntime-migraphx", reason)
    return [_migraphx(source.project), _Runtime(provider)]


@dataclass(frozen=True)
class _Runtime(Need):
    """The packages of ONNX Runtime write the same folder, so only one may be named."""

    package: Requirement

    @classmethod
    def meet(cls, needs: Sequence[_Runtime], plan: Planner) -> None:
        packages = {need.package for need in needs}
        plan.requirements.extend(packages - {_ON_THE_CPU} or packages)


def _migraphx(project: Project) -> Requirement:
    build = project.fact(_torch_build)
    wheels = migraphx_wheels(build.rocm) if build and build.publisher == "amd" else None
    if wheels:
        return Requirement(
            wheels.requirements[0], f"runs models on the GPU; from {wheels.index_url}"
        )
    return Requirement("MIGraphX", load_table("packages")["adapter"]["system_migraphx"])


def _torch_build(project: Project) -> TorchBuild | None:
    files = sorted(project.glob(*REQUIREMENTS), key=lambda path: (path.count("/"), path))
    return next(filter(None, (port_requirements(project, path).build for path in files)), None)


def with_version(fix: Fix, source: Source) -> Fix:
    """The helper's copy also learns which TensorRT the project's requirements ask for."""
    version = _version_for(source.project, source.path)
    homes = [need.home for need in fix.needs if isinstance(need, HelperCopy) and version]
    return fix._replace(needs=[*fix.needs, *(_Version(home, version) for home in homes)])


@dataclass(frozen=True)
class _Version(Need):
    home: str
    version: str

    @classmethod
    def meet(cls, needs: Sequence[_Version], plan: Planner) -> None:
        newest = {n.home: n.version for n in sorted(needs, key=lambda n: version_key(n.version))}
        for home, version in sorted(newest.items()):
            path, text = f"{home}/_project.py", _VERSION_FILE.format(version=version).encode()
            if file_state(plan.project, path, text) not in (
                FileState.CURRENT,
                FileState.EDITED,
            ):
                content = stamp(text, origin="the project's requirements and code", source=text)
                plan.create(path, content, Concern.HELPER)


def _version_for(project: Project, path: str) -> str:
    """Empty if the requirements and the code allow both 8 and 10, which the default suits."""
    by_folder = project.fact(_requirements_by_folder)
    nearest = (by_folder.get(folder) for folder in paths.folders_above(path))
    pins = next(filter(None, nearest), [])
    usual, *others = load_table("packages")["adapter"]["tensorrt_versions"]
    if all(pin.allows(usual) and pin.allows_from("10") for pin in pins):
        return str(usual) if project.fact(_uses_only_bindings) else ""
    named = sorted({_padded(v) for pin in pins for v in pin.versions}, key=version_key)
    allowed = (v for v in [usual, *named, *others] if all(pin.allows(v) for pin in pins))
    return str(next(allowed, named[-1] if named else ""))


def _uses_only_bindings(project: Project) -> bool:
    """Such code was written for TensorRT 8, and passes INT32 where the model has INT64."""
    texts = [project.read(path) or b"" for path in project.fact(context.tensorrt_users)]
    return any(map(_BINDINGS.search, texts)) and not any(map(_NAMED_TENSORS.search, texts))


def _padded(version: str) -> str:
    return version + ".0" * (2 - version.count("."))


def _requirements_by_folder(project: Project) -> dict[str, list[Dependency]]:
    found: dict[str, list[Dependency]] = {}
    for path in project.glob(*REQUIREMENTS, *MANIFESTS):
        if "tensorrt" in context.text_of(project, path).lower():
            pins = [each for each in _listed(project, path) if _is_tensorrt(each)]
            found.setdefault(context.project_folder(project, path), []).extend(pins)
    return found


def _listed(project: Project, path: str) -> Iterator[Dependency]:
    if not matches_globs(path, MANIFESTS):
        yield from installed_by(project, path)[0]
        return
    try:
        yield from (
            each.dependency for each in read_manifest(context.file_of(project, path)).listed
        )
    except UnreadableSource:
        return  # the rule for that file reports it


def _is_tensorrt(dependency: Dependency) -> bool:
    row = package_named(dependency.name)
    return bool(row and row.action == "adapter" and dependency.applies_on_linux)
