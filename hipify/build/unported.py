"""The CUDA sources that no build which the port covers would compile."""

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis.layouts import Layouts


def unbuilt_sources(project: Project) -> list[str]:
    """Get it with `project.fact(unbuilt_sources)`."""
    layouts = project.fact(Layouts)
    return [path for path in project.glob("*.cu") if not layouts.is_built(path)]
