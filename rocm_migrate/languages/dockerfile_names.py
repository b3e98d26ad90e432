"""Which of a project's files are Dockerfiles."""

from rocm_migrate.engine.paths import matches_globs
from rocm_migrate.engine.project import Project

DOCKERFILES = tuple(
    glob.format(name)
    for name in ("dockerfile", "containerfile")
    for glob in ("{}", "{}[-_.]*", "*[-_.]{}")
)
NOT_DOCKERFILES = tuple(
    f"*.{suffix}" for suffix in "py sh md rst txt yml yaml json js ts go rs dockerignore".split()
)


def dockerfiles(project: Project) -> list[str]:
    return [path for path in project.glob(*DOCKERFILES) if not matches_globs(path, NOT_DOCKERFILES)]
