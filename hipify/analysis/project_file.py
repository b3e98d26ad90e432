"""A C, C++ or CUDA file among the project's others, on every side of every `#if`."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.analysis.layouts import Layout, Layouts
from rocm_migrate.hipify.engines.translator import mentions_cuda
from rocm_migrate.languages.cpp.files import has_cuda_suffix
from rocm_migrate.languages.cpp.reachability import Reachability
from rocm_migrate.languages.cpp.source import CppSource
from rocm_migrate.languages.cpp.tokens import Include, Token
from rocm_migrate.languages.cpp.tree import Declaration
from rocm_migrate.system.caching import cached_property

File = TypeVar("File", bound="ProjectFile")


class ProjectFile(CppSource):
    """What is known without choosing the HIP build's `#if` branches. `CudaSource` adds the rest."""

    is_shared = True

    @cached_property
    def layout(self) -> Layout:
        return self.project.fact(Layouts).of(self.path)

    @cached_property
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

    def included_where(self: File, fact: Callable[..., object], *arguments: object) -> list[File]:
        """The files of `closure` for which `file.fact(fact, *arguments)` is true, by path.

        Unlike a loop over `closure`, this stays quick when every file of a deep chain asks it.
        """
        return self._where(self.graph.downward, fact, arguments)

    def users_where(self: File, fact: Callable[..., object], *arguments: object) -> list[File]:
        """The same for `users`."""
        return self._where(self.graph.upward, fact, arguments)

    def includes_any(self, fact: Callable[..., object], *arguments: object) -> bool:
        """Whether `included_where` has a file to give."""
        return self._has_any(self.graph.downward, fact, arguments)

    def has_user(self, fact: Callable[..., object], *arguments: object) -> bool:
        """Whether `users_where` has a file to give."""
        return self._has_any(self.graph.upward, fact, arguments)

    def _where(
        self: File, way: Reachability, fact: Callable[..., object], arguments: tuple[object, ...]
    ) -> list[File]:
        found = way.where(self.path, (fact, arguments), partial(self._ask, fact, arguments))
        return list(filter(None, map(self._open, found)))

    def _has_any(
        self, way: Reachability, fact: Callable[..., object], arguments: tuple[object, ...]
    ) -> bool:
        return way.has_any(self.path, (fact, arguments), partial(self._ask, fact, arguments))

    def _ask(self, fact: Callable[..., object], arguments: tuple[object, ...], path: str) -> object:
        file = self._open(path)
        # An answer about one name is quick, and there are too many to keep.
        return file and (fact(file, *arguments) if arguments else file.fact(fact))

    def _open(self: File, path: str) -> File | None:
        return self if path == self.path else self.other(path)

    def sees(self, *names: str) -> bool:
        """Whether one of these identifiers is in this file or in a file that it includes."""
        return self.includes_any(mentions, *names)

    def reaches_header(self, *starts: str) -> bool:
        """Whether this file, or one that it includes, includes a header whose name starts so."""
        return self.graph.reaches_header(self.path, *starts)

    def defines(self, name: str) -> bool:
        """Whether the project itself declares this name, where this file can see it."""
        return self.includes_any(declares, name)

    def defines_namespace(self, name: str) -> bool:
        return self.includes_any(_opens_namespace, name)

    def may_have_type(self, name: str, types: tuple[str, ...]) -> bool:
        return self.includes_any(CppSource.may_have_type, name, types)

    def _globals_named(self, name: str) -> list[Declaration]:
        files = self.included_where(mentions, name)
        return [declaration for file in files for declaration in file.tree.globals.get(name, ())]

    @property
    def is_read_as_c(self) -> bool:
        return self.graph.upward.has_any(self.path, ".c", lambda user: user.endswith(".c"))

    @property
    def is_read_by_torch(self) -> bool:
        """Whether PyTorch's hipify translates it. That goes by the suffix."""
        suffixes = (".cu", ".cuh", ".c", ".cc", ".cpp", ".h", ".hpp")
        return self.layout is Layout.TORCH_EXTENSION and self.path.endswith(suffixes)

    @cached_property
    def has_device_code(self) -> bool:
        """Whether nvcc, rather than the host compiler, is what reads this file."""
        marks = ("__device__", "__global__", "__CUDA_ARCH__", "__CUDACC__", "threadIdx")
        if has_cuda_suffix(self.path) or self.cpp.mentions(*marks):
            return True
        users = self.graph.includers(self.path)
        others = (self.graph.upward.has_any(user, "host", _lacks_cuda_suffix) for user in users)
        return bool(users) and not any(others)

    @cached_property
    def may_use_cuda(self) -> bool:
        """A quick test that rules out most plain C++ files."""
        return self.includes_any(_mentions_cuda)


def mentions(source: ProjectFile, *names: str) -> bool:
    return source.cpp.mentions(*names)


def declares(source: ProjectFile, name: str) -> bool:
    return source.cpp.mentions(name) and bool(source.fact(declarations_of, name))


def _opens_namespace(source: ProjectFile, name: str) -> bool:
    return source.cpp.mentions(name) and any(source.cpp.search(rf"\bnamespace\s+{name}\s*\{{"))


def _mentions_cuda(source: ProjectFile) -> bool:
    return mentions_cuda(source.path, source.code)


def _lacks_cuda_suffix(path: str) -> bool:
    return not has_cuda_suffix(path)


def declarations_of(source: ProjectFile, name: str) -> list[Token]:
    return list(filter(source.is_declaration, source.cpp.find([name])))


def _closure(source: File) -> list[File]:
    return [source, *filter(None, map(source.other, source.graph.closure(source.path)[1:]))]


def _users(source: File) -> list[File]:
    return [source, *filter(None, map(source.other, source.graph.users(source.path)[1:]))]
