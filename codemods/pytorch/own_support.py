"""Whether a project's Python already supports ROCm, and which files that support covers."""

import re

from rocm_migrate.api import Category, Finding, Project, is_generated, paths
from rocm_migrate.codemods.pytorch.archives import IS_ARCHIVED, is_archived
from rocm_migrate.codemods.pytorch.own_hip_build import cmake_file_for_hip
from rocm_migrate.languages.python.modules import always_loaded, top_level_packages

LEFT_TO_NVIDIA = "The project's own ROCm support does not load this file."
_ASKS_FOR_ROCM = re.compile(rb"version\.hip\b|IS_HIP_EXTENSION")
# Our own fixes test `torch.version.hip` inline, and never store the result in a variable.
_STORES_THE_RESULT = re.compile(
    rb"(?im)^[ \t]*(?:def[ \t]+)?(?:\w*_)?(?:hip|rocm)(?:_\w*)?[ \t]*(?:\(.*:|(?::.*)?=(?!=))"
)
_BUILDS_FOR_HIP = re.compile(rb"IS_HIP_EXTENSION|WITH_(?:HIP|ROCM)\b|USE_ROCM\b")
_FEWEST_FILES = 3  # one test for ROCm in a library is often copied from elsewhere


def provides_for_rocm(setup_script: bytes) -> bool:
    """Whether a `setup.py` has a ROCm branch that its authors wrote."""
    if not _ASKS_FOR_ROCM.search(setup_script):
        return False
    return bool(_STORES_THE_RESULT.search(setup_script) or _BUILDS_FOR_HIP.search(setup_script))


def evidence(project: Project) -> str | None:
    """The file that shows that the project as a whole supports ROCm."""
    setup = paths.join(project.base, "setup.py")
    if project.has(setup) and provides_for_rocm(project.read(setup) or b""):
        return setup
    if cmake := cmake_file_for_hip(project):
        return cmake
    packages = project.fact(top_level_packages)
    asking, naming = [], []
    for path in project.glob("*.py") if packages else ():
        if any(paths.is_within(path, package) for package in packages):
            data = project.read(path, keep=False) or b""
            if b"version.hip" in data and not is_generated(data):
                asking.append(path)
                naming += [path] if _STORES_THE_RESULT.search(data) else []
    return naming[0] if naming and len(asking) >= _FEWEST_FILES else None


def has_own_support(project: Project) -> bool:
    return project.fact(evidence) is not None


def is_left_to_nvidia(project: Project, path: str) -> bool:
    """In a library with ROCm support: a file that neither its build nor importing it needs."""
    if not has_own_support(project) or paths.parent(path) == project.base:
        return False
    is_library = project.fact(top_level_packages) or str(project.fact(evidence)).endswith(
        (".txt", ".cmake")
    )
    return bool(is_library) and path not in project.fact(_core_files)


def _core_files(project: Project) -> set[str]:
    starts = (paths.join(package, "__init__.py") for package in project.fact(top_level_packages))
    return {path for start in starts for path in always_loaded(project, start)}


def as_far_as_supported(finding: Finding, project: Project) -> Finding:
    """In a file that is archived or left to NVIDIA, nothing blocks, and no fix is safe."""
    if finding.category is Category.WORKS or not is_left_to_nvidia(project, finding.path):
        return unless_archived(finding, project)
    return _set_aside(finding, LEFT_TO_NVIDIA, "the file is for NVIDIA")


def unless_archived(finding: Finding, project: Project) -> Finding:
    """In an archived file, nothing blocks, and no fix is safe."""
    if finding.category is Category.WORKS or not is_archived(project, finding.path):
        return finding
    return _set_aside(finding, f"This file is left alone, because {IS_ARCHIVED}.", IS_ARCHIVED)


def _set_aside(finding: Finding, explanation: str, unsafe_because: str) -> Finding:
    fix = finding.fix and finding.fix._replace(unsafe_because=unsafe_because)
    message = f"{finding.message} {explanation}"
    return finding._replace(category=Category.MANUAL, blocking=False, message=message, fix=fix)
