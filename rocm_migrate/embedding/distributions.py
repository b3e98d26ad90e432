"""Which folders a project ships in a wheel, and by what names they are imported."""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from rocm_migrate.engine.paths import folders_above, is_within, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.packaging.declarations import Declared, declared_in
from rocm_migrate.languages.python.modules import modules_imported_by, python_files_by_folder

_NEVER_SHIPPED = {"test", "tests", "example", "examples", "doc", "docs", "build", "rocm_compat"}
# What setuptools passes over when it looks for the one package or module of a flat layout.
_NOT_DISCOVERED = _NEVER_SHIPPED | set(
    "bench benchmark benchmarks bin ci conftest documentation noxfile scripts setup tasks tools "
    "util utils".split()
)


class Distribution(NamedTuple):
    folder: str
    declared: Declared
    packages: dict[str, str]  # import names by folder, the main package first; "" if unknown
    modules: tuple[str, ...]  # the paths of the single modules that it ships

    def ships_loose(self, path: str) -> bool:
        """Whether a file outside its packages is installed too, as a module or a script."""
        scripts = (join(self.folder, script.removeprefix("./")) for script in self.declared.scripts)
        return path in self.modules or path in scripts

    def ships(self, path: str) -> bool:
        """Whether its packaging files say that this path is installed."""
        return self.declared.says_what_ships and bool(self.import_name(parent(path)))

    def import_name(self, folder: str) -> str:
        """The name of a shipped package or of one inside it, or "" for any other folder."""
        for directory, name in self.packages.items():
            if name and is_within(folder, directory):
                return join(name, folder[len(directory) :].strip("/")).replace("/", ".")
        return ""

    def is_flat_and_discovered(self) -> bool:
        return self.declared.is_discovered and parent(self.modules[0]) == self.folder


def distribution_of(project: Project, path: str) -> Distribution | None:
    return next(distributions_of(project, path), None)


def distributions_of(project: Project, path: str) -> Iterator[Distribution]:
    """The distributions above a path, the nearest first."""
    for folder in folders_above(path, project.base):
        found = project.fact(_distribution_in, folder)
        if found and (not _is_subpackage(project, folder) or found.ships(path)):
            yield found


def python_folders_within(project: Project) -> dict[str, list[str]]:
    """For each folder, those at or below it that contain Python files."""
    within: dict[str, list[str]] = {}
    for folder in project.fact(python_files_by_folder):
        for above in folders_above(join(folder, "file")):
            within.setdefault(above, []).append(folder)
    return within


def _distribution_in(project: Project, folder: str) -> Distribution | None:
    declared = declared_in(project, folder)
    return _Layout(project, folder, declared).distribution() if declared else None


def _is_subpackage(project: Project, folder: str) -> bool:
    """A `setup.py` deep in a package often only builds an extension, and ships no Python."""
    inits = (join(directory, "__init__.py") for directory in (folder, parent(folder)))
    return folder != project.base and all(map(project.has, inits))


class _Layout:
    def __init__(self, project: Project, folder: str, declared: Declared) -> None:
        self._project, self._folder, self._declared = project, folder, declared
        self._name = re.sub(r"[-.]", "_", declared.name).lower()
        self._files = project.fact(python_files_by_folder)
        self._sizes: Counter[str] = Counter()
        for directory in project.fact(python_folders_within).get(folder, ()):
            for above in folders_above(join(directory, "file"), folder):
                self._sizes[above] += sum(path.endswith(".py") for path in self._files[directory])
        self._renamed = {
            self._path(directory): name for directory, name in declared.renamed.items()
        }
        source = self._path("src")
        usual = [] if self._is_package(source) or source in self._renamed else [source]
        self._roots = [*map(self._path, declared.roots), *usual, folder]

    def distribution(self) -> Distribution:
        names = {
            directory: name for directory in +self._sizes if (name := self._import_name(directory))
        }
        chosen = self._listed(names) or self._discovered(names) or self._unknown()
        outermost = (p for p in chosen if not any(a in chosen and a != p for a in folders_above(p)))
        order = sorted(outermost, key=lambda p: (not self._is_namesake(p), -self._sizes[p], p))
        packages = {
            directory: names.get(directory, "") if chosen[directory] else "" for directory in order
        }
        return Distribution(self._folder, self._declared, packages, self._modules(bool(packages)))

    def _path(self, relative: str) -> str:
        return join(self._folder, relative) if relative else self._folder

    def _is_package(self, directory: str) -> bool:
        return self._project.has(join(directory, "__init__.py"))

    def _is_namesake(self, directory: str) -> bool:
        return last_part(directory).lower() == self._name

    def _import_name(self, directory: str) -> str | None:
        for above in folders_above(join(directory, "file"), self._folder):
            if above in self._renamed or above in self._roots:
                parts = [self._renamed.get(above, ""), *directory[len(above) :].split("/")]
                name = ".".join(filter(None, parts))
                return name if all(map(str.isidentifier, name.split("."))) else None
        return None

    def _listed(self, names: dict[str, str]) -> dict[str, bool]:
        patterns = [pattern.removesuffix(".*") for pattern in self._declared.packages]
        return {
            directory: True
            for directory, name in names.items()
            if name.partition(".")[0] not in _NEVER_SHIPPED
            and any(fnmatchcase(name, pattern) for pattern in patterns)
        }

    def _discovered(self, names: dict[str, str]) -> dict[str, bool]:
        tops = [
            directory
            for directory, name in names.items()
            if (directory in self._renamed or "." not in name) and name not in _NEVER_SHIPPED
        ]
        found = [
            directory
            for directory in tops
            if self._is_package(directory)
            or self._is_namesake(directory)
            or parent(directory) != self._folder
        ]
        bare = [directory for directory in tops if last_part(directory) not in _NOT_DISCOVERED]
        if not found and len(bare) == 1 and self._declared.is_discovered:
            found = bare
        elif not found and self._declared.backend:  # it works through an editable install
            found = [
                directory for directory in bare if self._imports_itself(directory, names[directory])
            ]
        # A namespace folder is shared with other distributions, so the package inside it is ours.
        inner = (self._only_package_in(directory) for directory in found)
        return dict.fromkeys(inner, True)

    def _imports_itself(self, directory: str, name: str) -> bool:
        folders = self._project.fact(python_folders_within)[directory]
        paths = (path for folder in folders for path in self._files[folder])
        modules = (module for p in paths for module in modules_imported_by(self._project, p))
        return any(module.startswith(f"{name}.") for module in modules)

    def _only_package_in(self, directory: str) -> str:
        inner = [other for other in self._sizes if parent(other) == directory != other]
        is_namespace = (
            directory not in self._files and len(inner) == 1 and self._is_package(inner[0])
        )
        return inner[0] if is_namespace else directory

    def _unknown(self) -> dict[str, bool]:
        """With packaging that cannot be followed, any package may be shipped, under any name."""
        return {
            directory: False
            for directory in self._sizes
            if self._is_package(directory)
            and directory != self._folder
            and self._declared.backend
            and not self._declared.modules
            and _NOT_DISCOVERED.isdisjoint(directory[len(self._folder) :].split("/"))
        }

    def _modules(self, has_packages: bool) -> tuple[str, ...]:
        declared = self._declared
        wanted = {*declared.modules, *(name.removesuffix(".py") for name in declared.packages)}
        if declared.backend and not has_packages:
            wanted.add(self._name)
        modules: list[str] = []
        for root in dict.fromkeys(self._roots):
            stems = {
                path: last_part(path).removesuffix(".py")
                for path in self._files.get(root, ())
                if path.endswith(".py")
            }
            if self._declared.is_discovered and root != self._folder:
                wanted.update(stems.values())
            elif self._declared.is_discovered and not has_packages and not modules:
                lone = set(stems.values()) - _NOT_DISCOVERED
                wanted.update(lone if len(lone) == 1 else ())
            modules += [path for path, stem in stems.items() if stem in wanted]
        return tuple(modules)
