"""Tells a build of a PyTorch extension from one that can get a switch."""

from collections.abc import Iterable

from rocm_migrate.api import Project
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts


def are_an_extensions(project: Project, sources: Iterable[str]) -> bool:
    """Whether the `.cu` files among these are all left for PyTorch to translate."""
    layouts = (project.fact(Layouts).of(path) for path in sources if path.endswith(".cu"))
    return set(layouts) == {Layout.TORCH_EXTENSION}
