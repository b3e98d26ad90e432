"""What the rest of the project says about the environment that a dependency file describes."""

from __future__ import annotations

import re

from rocm_migrate.api import Project, is_generated, paths
from rocm_migrate.facts.containers import nvidia_image
from rocm_migrate.facts.wheels import version_key

from ._files import DOCKERFILES, MANIFESTS, REQUIREMENTS, YAML
from ._text import Text

_IMPORTS_TENSORRT = re.compile(
    rb"^[ \t]*(?:(?:import|from) tensorrt\b|from \S*rocm_compat(?: import |\.)tensorrt\b)", re.M
)
_LOCKED_TORCH = re.compile(r'^name = "torch"\nversion = "(\d[\d.]*)', re.M)
_NAMES_TORCH = re.compile(r"(?im)(?:^[ \t-]*|[\"':])(?:py)?torch(?:vision|audio)?(?![\w.-])")


def text_of(project: Project, path: str) -> str:
    """Empty for a file that is missing, unreadable or generated."""
    source = project.source(path, Text) if project.has(path) else None
    return source.string if source and not is_generated(source.data) else ""


def project_folder(project: Project, path: str) -> str:
    """The folder whose code a dependency file serves."""
    folder = paths.parent(path)
    holds_no_code = re.match(r"(?i)req|env|conda|docker", paths.last_part(folder))
    return paths.parent(folder) if holds_no_code and folder != project.base else folder


def imports_tensorrt(project: Project, path: str) -> bool:
    folder = project_folder(project, path)
    return any(paths.is_within(user, folder) for user in project.fact(_tensorrt_users))


def _tensorrt_users(project: Project) -> list[str]:
    contents = ((path, project.read(path, keep=False) or b"") for path in project.glob("*.py"))
    return [
        path
        for path, data in contents
        if b"tensorrt" in data
        and _IMPORTS_TENSORRT.search(data.removeprefix(b"\xef\xbb\xbf"))
        and not is_generated(data)
    ]


def locked_torch(project: Project, path: str) -> str | None:
    for name in ("uv.lock", "poetry.lock", "pdm.lock"):
        versions = _LOCKED_TORCH.findall(text_of(project, paths.join(paths.parent(path), name)))
        if versions:
            return str(max(versions, key=version_key))
    return None


def names_torch_nearby(project: Project, path: str) -> bool:
    """Whether a dependency file of the same project already decides which PyTorch is installed."""
    folder = project_folder(project, path)
    return any(
        _NAMES_TORCH.search(text_of(project, other))
        for other in project.glob(*REQUIREMENTS, *MANIFESTS, "env*.y*ml")
        if other != path and project_folder(project, other) == folder
    )


def python_for(project: Project, path: str) -> str | None:
    """The oldest Python that the project is seen to install this file with."""
    pythons = []
    for folder in paths.folders_above(path, project.base):
        pythons += re.findall(r"^3\.\d+", text_of(project, paths.join(folder, ".python-version")))
    name = paths.last_part(path)
    is_manifest = name.lower() in MANIFESTS
    mention = r"install\b.* \.|poetry install|uv sync" if is_manifest else re.escape(name)
    for text, python in project.fact(_environments):
        if re.search(mention, text):
            pythons.append(python)
    return min(pythons, key=version_key, default=None)


def _environments(project: Project) -> list[tuple[str, str]]:
    """Dockerfiles and conda environments, with the Python that each has."""
    from ._dockerfile import Dockerfile

    found = []
    for path in project.glob(*DOCKERFILES):
        text = text_of(project, path)
        python = _python_in_image(text, [stage.image for stage in Dockerfile(text).stages])
        found += [(text, python)] if python else []
    for path in project.glob(*(f"{stem}*{glob}" for stem in ("env", "conda") for glob in YAML)):
        text = text_of(project, path)
        found += [(text, python) for python in re.findall(r"- python ?==? ?(3\.\d+)", text)]
    return found


def _python_in_image(text: str, images: list[str]) -> str | None:
    """None for an image with PyTorch, whose twin is picked to suit the wheels."""
    named = re.search(r"(?i)\bpython(?:_?ver(?:sion)?[= ]\"?|[=:]|==| )?(3\.\d+)", text)
    for name in reversed(images):
        nvidia = nvidia_image(name)
        image = nvidia.counterpart() if nvidia else None
        if image:
            return None if image.torch else named[1] if named else image.python
    return named[1] if named else None
