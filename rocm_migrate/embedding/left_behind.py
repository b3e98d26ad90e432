"""Finds the files that are copied out of the project, to a place where the helper would not be."""

import posixpath
from fnmatch import fnmatchcase

from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.paths import folders_above, join, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.dockerfile_names import dockerfiles
from rocm_migrate.system.text import decode


def why_left_behind(project: Project, path: str, home: str) -> str | None:
    """Why the file at `path` may run somewhere that lacks the helper's folder, `home`."""
    for dockerfile, sources in project.fact(_sources_by_context):
        if _copies(sources, path) and not _copies(sources, join(home, "__init__.py")):
            return f"{dockerfile} copies this file into its image; make it copy {home} too"
    if project.fact(_is_remote_code, parent(path)):
        return "Transformers copies this model's code to its cache, without rocm_compat"
    return None


def _is_remote_code(project: Project, folder: str) -> bool:
    settings = join(folder, "config.json")
    return project.has(settings) and b'"auto_map"' in (project.read(settings, keep=False) or b"")


def _sources_by_context(project: Project) -> list[tuple[str, list[list[str]]]]:
    """What each Dockerfile copies, for each folder that it may be built in."""
    from rocm_migrate.languages.dockerfile import Dockerfile

    found = []
    for path in dockerfiles(project):
        data = project.read(path) or b""
        file = Dockerfile("" if is_generated(data) else decode(data))
        steps = (step for stage in file.stages for step in stage.instructions)
        sources = [source for step in steps for source in file.copied_by(step)[:-1]]
        for folder in folders_above(path, project.base):
            full = (posixpath.normpath(f"/{folder}/{source}") for source in sources)
            found.append((path, [[*filter(None, source.split("/"))] for source in full]))
    return found


def _copies(sources: list[list[str]], path: str) -> bool:
    parts = path.split("/")
    return any(
        len(source) <= len(parts) and all(map(fnmatchcase, parts, source)) for source in sources
    )
