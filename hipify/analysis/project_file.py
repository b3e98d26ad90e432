"""A C, C++ or CUDA file among the project's others, on every side of every `#if`."""

from functools import cached_property
from typing import TypeVar

from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.engines.translator import mentions_cuda
from rocm_migrate.languages.cpp.files import has_cuda_suffix
from rocm_migrate.languages.cpp.source import CppSource
from rocm_migrate.languages.cpp.tokens import Include, Token
from rocm_migrate.languages.cpp.tree import Declaration

File = TypeVar("File", bound="ProjectFile")


class ProjectFile(CppSource):
    """What is known before the HIP build's branches are. `CudaSource` adds the rest."""

    is_shared = True

    @cached_property
    def layout(self) -> Layout:
        return self.project.fact(Layouts).of(self.path)

    @property
    def graph(self) -> IncludeGraph:
        return self.project.fact(IncludeGraph)

    def other(self: File, path: str) -> File | None:
        return self.project.source(path, type(self))

    def included_file(self: File, include: Include) -> File | None:
        """The project's own file that an include names, if it is one."""
        path = self.graph.resolve(self.path, include.header.text, include.quoted)
        return self.other(path) if path else None

    @property
    def closure(self: File) -> list[File]:
        """This file and the project's files that it includes, directly or not."""
        return self.fact(_closure)

    @property
    def users(self: File) -> list[File]:
        """This file and the project's files that include it, directly or not."""
        return self.fact(_users)

    def sees(self, *names: str) -> bool:
        """Whether one of these identifiers is in this file or in a file that it includes."""
        return any(not file.cpp.names.isdisjoint(names) for file in self.closure)

    def defines(self, name: str) -> bool:
        """Whether the project itself declares this name, where this file can see it."""
        files = (file for file in self.closure if name in file.cpp.names)
        return any(file.fact(declarations_of, name) for file in files)

    def _globals_named(self, name: str) -> list[Declaration]:
        files = (file for file in self.closure if name in file.cpp.names)
        return [declaration for file in files for declaration in file.tree.globals.get(name, ())]

    @property
    def is_read_as_c(self) -> bool:
        return any(user.endswith(".c") for user in self.graph.users(self.path))

    @property
    def is_read_by_torch(self) -> bool:
        """Whether PyTorch's hipify translates it. That goes by the suffix."""
        suffixes = (".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp")
        return self.layout is Layout.TORCH_EXTENSION and self.path.endswith(suffixes)

    @cached_property
    def has_device_code(self) -> bool:
        """Whether nvcc, rather than the host compiler, is what reads this file."""
        marks = ("__device__", "__global__", "__CUDA_ARCH__", "__CUDACC__", "threadIdx")
        if has_cuda_suffix(self.path) or not self.cpp.names.isdisjoint(marks):
            return True
        return all(map(has_cuda_suffix, self.graph.users(self.path)[1:] or [""]))

    @cached_property
    def may_use_cuda(self) -> bool:
        """A quick test that spares most C++ files all further work."""
        return any(file._mentions_cuda for file in self.closure)

    @cached_property
    def _mentions_cuda(self) -> bool:
        return mentions_cuda(self.path, self.code)


def declarations_of(source: ProjectFile, name: str) -> list[Token]:
    return list(filter(source.is_declaration, source.cpp.find([name])))


def _closure(source: File) -> list[File]:
    return [source, *filter(None, map(source.other, source.graph.closure(source.path)[1:]))]


def _users(source: File) -> list[File]:
    return [source, *filter(None, map(source.other, source.graph.users(source.path)[1:]))]
