"""The CUDA sources that no build with a switch for HIP would compile."""

from collections.abc import Iterator

from rocm_migrate.api import MAKEFILES, Makefile, Project, paths
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.build.cmake.tree import parsed, tree_of
from rocm_migrate.hipify.build.make.family import family_of
from rocm_migrate.hipify.build.make.port import is_backup, is_template


def is_unbuilt(project: Project, path: str) -> bool:
    """Whether no ported build compiles a file. A Makefile that starts another tool is none."""
    layouts = project.fact(Layouts)
    if not layouts.is_built(path):
        return True
    if layouts.of(path) is Layout.TORCH_EXTENSION:
        return False
    folder = layouts.build_folder(path)
    folders = {folder, *paths.folders_above(folder)}
    return not any(project.fact(_compiles_cuda, each) for each in folders)


def _compiles_cuda(project: Project, folder: str) -> bool:
    lists = (parsed(project, path) for path in _files_in(project, folder, "CMakeLists.txt"))
    trees = (tree_of(file) for file in lists if file)
    makefiles = (project.source(path, Makefile) for path in _files_in(project, folder, *MAKEFILES))
    return any(tree and tree.uses_cuda for tree in trees) or any(
        family_of(file).runs_nvcc
        for file in makefiles
        if file and not is_template(file) and not is_backup(file)
    )


def _files_in(project: Project, folder: str, *globs: str) -> Iterator[str]:
    below = paths.within(project.glob(*globs), folder)
    return (path for path in below if paths.parent(path) == folder)
