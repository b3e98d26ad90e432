"""Which of NVIDIA's packages the generated requirements files install a ROCm build of."""

from contextlib import suppress

from rocm_migrate.api import Project, UnreadableSource, matches_globs, paths
from rocm_migrate.codemods.environments.context import project_folder
from rocm_migrate.codemods.environments.files import MANIFESTS, REQUIREMENTS
from rocm_migrate.codemods.environments.package_requirements import port_package
from rocm_migrate.codemods.environments.ports import is_usable
from rocm_migrate.codemods.environments.requirements import port_requirements
from rocm_migrate.facts.packages import NvidiaPackage, package_named


def installs_rocm_build(project: Project, path: str, package: NvidiaPackage) -> bool:
    """Whether the requirements that serve the code at `path` get this package's ROCm build."""
    folders = project.fact(_folders_by_package).get(package.names[0], ())
    return any(paths.is_within(path, folder) for folder in folders)


def _folders_by_package(project: Project) -> dict[str, set[str]]:
    folders: dict[str, set[str]] = {}
    for path in project.glob(*REQUIREMENTS, *MANIFESTS):
        port_of = port_package if matches_globs(path, MANIFESTS) else port_requirements
        with suppress(UnreadableSource):
            port = port_of(project, path)
            left_to_user = set(port.reminders.values())
            for dependency in port.changes if is_usable(project, port) else ():
                row = package_named(dependency.name, dependency.extras)
                if row and dependency.text not in left_to_user:
                    folders.setdefault(row.names[0], set()).add(project_folder(project, path))
    return folders
