"""The folder that a Dockerfile is built in, and what `.dockerignore` lets through from it."""

import posixpath
import re
from fnmatch import fnmatchcase

from rocm_migrate.api import Project, paths
from rocm_migrate.codemods.environments import context
from rocm_migrate.languages.dockerfile import Dockerfile


def build_context(project: Project, dockerfile: str) -> str:
    """The parent folder with the most of the files that it copies; in a tie, the code's folder."""
    file = Dockerfile(context.text_of(project, dockerfile))
    steps = (step for stage in file.stages for step in stage.instructions)
    sources = {posixpath.normpath(s) for step in steps for s in file.copied_by(step)[:-1]}
    names = [source for source in sources if not re.search(r"^[./]+$|^/|^\.\.|[*$:\0]", source)]

    def rank(folder: str) -> tuple[int, bool]:
        found = sum(project.is_taken(paths.join(folder, name)) for name in names)
        return found, folder == context.project_folder(project, dockerfile)

    return max(paths.folders_above(dockerfile, project.base), key=rank)


def ignore_file_hiding(
    project: Project, dockerfile: str, original: str, rocm_file: str
) -> str | None:
    """The `.dockerignore` that makes an exception for a file, and none for its ROCm file."""
    folder = build_context(project, dockerfile)
    path = paths.join(folder, ".dockerignore")
    exceptions = re.findall(r"(?m)^!(?:\./|/|\*\*/)?(\S+)", context.text_of(project, path))

    def is_excepted(file: str) -> bool:
        return any(fnmatchcase(file, paths.join(folder, pattern)) for pattern in exceptions)

    return path if is_excepted(original) and not is_excepted(rocm_file) else None
