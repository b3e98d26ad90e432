"""Recognises the copies of old experiments that a project keeps as a record, and does not run."""

import re

from rocm_migrate.api import Project, paths
from rocm_migrate.languages.python.modules import files_importing

IS_ARCHIVED = "it is in a folder that is named as a dated record or an archive"
_ARCHIVE_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:20\d\d(-?)[01]\d\1[0-3]\d(?!\d)[^/]*|_?archived?|attic)/"
)


def is_archived(project: Project, path: str) -> bool:
    """In a project that has only dated folders, such as a course, they are the programs."""
    return _is_in_archive_folder(project, path) and project.fact(_has_current_code)


def _is_in_archive_folder(project: Project, path: str) -> bool:
    return bool(_ARCHIVE_FOLDER.search(paths.relative(path, project.base)))


def _has_current_code(project: Project) -> bool:
    users = files_importing(project, "torch")
    return not all(_is_in_archive_folder(project, path) for path in users)
