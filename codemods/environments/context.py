"""What the rest of the project says about the environment that a dependency file describes."""

from __future__ import annotations

import re
from functools import lru_cache

from rocm_migrate.api import (
    Project,
    TextFile,
    UnreadableSource,
    is_generated,
    matches_globs,
    paths,
)
from rocm_migrate.codemods.environments.dependency import is_torch
from rocm_migrate.codemods.environments.files import (
    MANIFESTS,
    REQUIREMENTS,
    YAML,
)
from rocm_migrate.facts import load_table
from rocm_migrate.facts.containers import nvidia_image
from rocm_migrate.facts.wheels import version_key
from rocm_migrate.languages.dockerfile import Dockerfile
from rocm_migrate.languages.dockerfile_names import dockerfiles
from rocm_migrate.languages.packaging.dependencies import read_manifest
from rocm_migrate.languages.packaging.pyproject import locked_versions
from rocm_migrate.languages.python.modules import files_importing, modules_imported_by
from rocm_migrate.languages.yaml import Node, read_yaml

_PINNED_TORCH = re.compile(r"(?im)(?:^[ \t-]*|::)(?:py)?torch *==? *(\d+\.\d+\.\d+)")
_NAMES_TORCH = re.compile(r"(?im)(?:^[ \t-]*|::)(?:py)?torch(?:vision|audio)?(?![\w.-])")


def file_of(project: Project, path: str) -> TextFile:
    """Empty for a file that is missing, unreadable or generated."""
    file = project.source(path, TextFile) if project.has(path) else None
    return file if file and not is_generated(file.data) else TextFile(project, path, b"")


def text_of(project: Project, path: str) -> str:
    return file_of(project, path).string


def yaml_of(text: str) -> Node | None:
    """A broken file raises UnreadableSource only if it mentions GPUs."""
    try:
        return read_yaml(text)
    except UnreadableSource:
        if re.search(r"(?i)torch|cuda|nvidia|gpu", text):
            raise
        return None


def project_folder(project: Project, path: str) -> str:
    """The folder with the code that a dependency file is for."""
    folder = paths.parent(path)
    has_no_code = re.match(r"(?i)req|env|conda|docker", paths.last_part(folder))
    return paths.parent(folder) if has_no_code and folder != project.base else folder


def imports_tensorrt(project: Project, path: str) -> bool:
    folder = project_folder(project, path)
    return any(paths.is_within(user, folder) for user in project.fact(tensorrt_users))


def imports_numba_cuda(project: Project, path: str) -> bool:
    folder = project_folder(project, path)
    users = (
        user for user in project.fact(files_importing, "numba") if paths.is_within(user, folder)
    )
    return any("numba.cuda" in modules_imported_by(project, user) for user in users)


def has_cuda_sources(project: Project, path: str) -> bool:
    folder = project_folder(project, path)
    return any(paths.is_within(source, folder) for source in project.glob("*.cu"))


def tensorrt_users(project: Project) -> list[str]:
    packages = ["tensorrt", *load_table("packages")["adapter"]["libraries"]]
    users = dict.fromkeys(path for name in packages for path in files_importing(project, name))
    return [path for path in users if not is_generated(project.read(path) or b"")]


def torch_for(project: Project, path: str) -> str | None:
    """The PyTorch version that a Dockerfile installs this file on top of."""
    for dockerfile in dockerfiles(project):
        text = re.sub(r"(?m)^[ \t]*#.*", "", text_of(project, dockerfile))
        version = re.search(r"(?:pytorch/pytorch:|\btorch==)(\d+\.\d+\.\d+)", text)
        if version and _installs(project, dockerfile, text, path):
            return version[1]
    return None


def locked_torch(project: Project, path: str) -> str | None:
    """The version in a package's lock file, or in a requirements file or environment beside it."""
    for name in ("uv.lock", "poetry.lock", "pdm.lock"):
        versions = locked_versions(file_of(project, paths.join(paths.parent(path), name)), "torch")
        if versions:
            return max(versions, key=version_key)
    for other in project.fact(folders_naming_torch).get(project_folder(project, path), ()):
        if pin := _PINNED_TORCH.search(text_of(project, other)):
            return pin[1]
    return None


def names_torch_nearby(project: Project, path: str) -> bool:
    """Whether a dependency file of the same project already decides which PyTorch is installed."""
    files = project.fact(folders_naming_torch).get(project_folder(project, path), ())
    return any(other != path for other in files)


def folders_naming_torch(project: Project) -> dict[str, list[str]]:
    """The dependency files that list PyTorch, by the folder of the code that they are for."""
    found: dict[str, list[str]] = {}
    for path in project.glob(*REQUIREMENTS, *MANIFESTS, "env*.y*ml"):
        if _names_torch(file_of(project, path)):
            found.setdefault(project_folder(project, path), []).append(path)
    return found


def _names_torch(file: TextFile) -> bool:
    if not matches_globs(file.path, MANIFESTS):
        return bool(_NAMES_TORCH.search(file.string))
    try:
        return any(is_torch(each.dependency) for each in read_manifest(file).listed)
    except UnreadableSource:
        return False


def python_for(project: Project, path: str) -> str | None:
    """The oldest Python with which the project installs this file, if any file shows that."""
    pythons = []
    for folder in paths.folders_above(path, project.base):
        pythons += re.findall(r"^3\.\d+", text_of(project, paths.join(folder, ".python-version")))
    for environment, text, python in project.fact(_environments):
        if _installs(project, environment, text, path):
            pythons.append(python)
    return min(pythons, key=version_key, default=None)


def _installs(project: Project, installer: str, text: str, path: str) -> bool:
    """Whether a Dockerfile or a conda environment names this file, and no other of its name."""
    name = paths.last_part(path)
    if name.lower() in MANIFESTS:
        written = [name] if re.search(r"install\b.* \.|poetry install|uv sync", text) else []
    else:
        written = [word for word in re.findall(r"[\w./-]+", text) if word.endswith(name)]
    return any(_resolve(project, installer, word) == path for word in written)


def _resolve(project: Project, seen_from: str, written: str) -> str | None:
    """The project file that a path refers to. It may start in a parent folder or a container."""
    parts = [part for part in written.split("/") if part not in ("", ".", "..")]
    for skipped in range(len(parts)):
        for folder in paths.folders_above(seen_from, project.base):
            path = paths.join(folder, *parts[skipped:])
            if project.has(path):
                return path
    return None


def _environments(project: Project) -> list[tuple[str, str, str]]:
    """Dockerfiles and conda environments, with the Python that each has."""
    found = []
    for path in dockerfiles(project):
        text = text_of(project, path)
        python = python_in_image(text, [stage.image for stage in Dockerfile(text).stages])
        found += [(path, text, python)] if python else []
    for path in project.glob(*(f"{stem}*{glob}" for stem in ("env", "conda") for glob in YAML)):
        text = text_of(project, path)
        found += [(path, text, python) for python in re.findall(r"- python ?==? ?(3\.\d+)", text)]
    return found


def python_in_image(text: str, images: list[str]) -> str | None:
    """None for an image with PyTorch, because its ROCm image is chosen to suit the wheels."""
    named = _named_python(text)
    for name in reversed(images):
        nvidia = nvidia_image(name)
        image = nvidia.counterpart() if nvidia else None
        if image:
            return None if image.torch else named[1] if named else image.python
    return named[1] if named else None


@lru_cache(maxsize=1)  # called once for each stage
def _named_python(text: str) -> re.Match[str] | None:
    return re.search(r"(?i)\bpython(?:_?ver(?:sion)?[= ]\"?|[=:]|==| )?(3\.\d+)", text)
