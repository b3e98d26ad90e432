"""The files that are likely to end up in one program with a file."""

from collections import defaultdict

from rocm_migrate.api import Project, is_generated
from rocm_migrate.hipify.analysis.includes import IncludeGraph, reach
from rocm_migrate.hipify.analysis.layouts import Layouts
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.files import SOURCES


def build_folder(source: CudaSource) -> str:
    return source.project.fact(Layouts).build_folder(source.path)


def files_of_build(project: Project, folder: str, word: bytes) -> list[CudaSource]:
    """The files in a build's folder, and the files that they include, that contain this word."""
    every = reach(project.fact(_by_folder)[folder], project.fact(IncludeGraph).included)
    files = (project.source(path, CudaSource) for path in every)
    return [file for file in files if file and word in file.code]


def _by_folder(project: Project) -> dict[str, list[str]]:
    layouts, by_folder = project.fact(Layouts), defaultdict(list)
    for path in project.glob(*SOURCES):
        if not is_generated(project.read(path) or b""):
            by_folder[layouts.build_folder(path)].append(path)
    return by_folder
