"""What the generated requirements files install in place of NVIDIA's packages."""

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
    folders = project.fact(_replaced_in, package.replacement) if package.replacement else ()
    return any(paths.is_within(path, folder) for folder in folders)


def _replaced_in(project: Project, replacement: str) -> set[str]:
    folders = set()
    for path in project.glob(*REQUIREMENTS, *MANIFESTS):
        port_of = port_package if matches_globs(path, MANIFESTS) else port_requirements
        with suppress(UnreadableSource):
            port = port_of(project, path)
            rows = (package_named(each.name, each.extras) for each in port.changes)
            is_listed = any(row and row.replacement == replacement for row in rows)
            if is_listed and replacement in port.body and is_usable(project, port):
                folders.add(project_folder(project, path))
    return folders
