"""What a folder's packaging files declare, for each of the common build back ends."""

import ast
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rocm_migrate.engine.paths import join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.packaging import setup_py
from rocm_migrate.languages.packaging.setup_cfg import SetupCfg
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.languages.text import TextFile
from rocm_migrate.languages.toml import read_toml

PACKAGING_FILES = {
    "setup.py": re.compile(rb"\b(setuptools|distutils|skbuild)\b|^setup\(", re.MULTILINE),
    "setup.cfg": re.compile(rb"^\W*\[options[].]", re.MULTILINE),
    "pyproject.toml": re.compile(rb"^\W*\[(project|tool\.(poetry|flit|setuptools))[].]", re.M),
}
# The keys under `[tool]` that give the folders where import names start, and the packages.
_TOOL_ROOTS = (
    "setuptools packages find where",
    "hatch build sources",
    "hatch build targets wheel sources",
    "maturin python-source",
    "pdm build package-dir",
    "uv build-backend module-root",
)
_TOOL_PACKAGES = (
    "setuptools packages",
    "setuptools packages find include",
    "flit module name",
    "flit metadata module",
    "uv build-backend module-name",
)


@dataclass
class Declared:
    """Folders are relative to that of the packaging files."""

    name: str = ""
    backend: str = ""  # empty if nothing says that the project is ever built
    roots: list[str] = field(default_factory=list)  # the folders where import names start
    renamed: dict[str, str] = field(default_factory=dict)  # import names, by folder
    packages: list[str] = field(default_factory=list)  # dotted names, or patterns of them
    modules: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)
    says_what_ships: bool = False

    @property
    def is_discovered(self) -> bool:
        """Whether setuptools decides what to ship by looking at the folders."""
        return self.backend == "setuptools" and not self.says_what_ships

    def add_folders(self, package_dir: Iterable[tuple[str | None, str | None]]) -> None:
        for package, folder in package_dir:
            if package == "" and folder is not None:
                self.roots.append(_tidy(folder))
            elif package and folder is not None:
                self.renamed[_tidy(folder)] = package


def declared_in(project: Project, folder: str) -> Declared | None:
    declared = None
    for name, declares in PACKAGING_FILES.items():
        path = join(folder, name)
        data = project.read(path) if project.has(path) else None
        if data and declares.search(data):
            declared = declared or Declared()
            if name != "setup.py" and (file := project.source(path, TextFile)):
                with suppress(UnreadableSource):
                    (_read_cfg if name == "setup.cfg" else _read_toml)(file, declared)
            elif source := project.source(path, PythonCode):
                _read_script(source, declared)
    return declared


def _tidy(folder: str) -> str:
    return "" if posixpath.normpath(folder) == "." else posixpath.normpath(folder)


def _read_script(source: PythonCode, declared: Declared) -> None:
    def strings(argument: str) -> list[str]:
        values = setup_py.expressions_for(source, argument)
        return list(setup_py.strings_in(values, source))

    declared.backend = "setuptools"
    declared.name = next(iter(strings("name")), "")
    for table in setup_py.expressions_for(source, "package_dir"):
        if isinstance(table, ast.Dict):
            declared.add_folders(
                (setup_py.string_of(key, source), setup_py.string_of(value, source))
                for key, value in zip(table.keys, table.values, strict=True)
            )
    where = setup_py.finder_argument(source, "where")
    declared.roots += map(_tidy, setup_py.strings_in(where, source))
    values = setup_py.expressions_for(source, "packages")
    included = setup_py.finder_argument(source, "include")
    if included or not any(isinstance(value, ast.Call) for value in values):
        declared.packages += setup_py.strings_in([*setup_py.package_lists(source)], source)
    declared.modules += strings("py_modules")
    declared.scripts += strings("scripts")
    declared.says_what_ships = bool(values or setup_py.expressions_for(source, "py_modules"))


def _read_cfg(file: TextFile, declared: Declared) -> None:
    settings = file.fact(SetupCfg)

    def items(section: str, key: str) -> list[str]:
        return [word.text for word in settings.names(section, key)]

    declared.backend = "setuptools"
    declared.name = declared.name or settings.value("metadata", "name")
    pairs = (item.partition("=") for item in items("options", "package_dir"))
    declared.add_folders((package.strip(), folder.strip()) for package, _, folder in pairs)
    declared.roots += map(_tidy, items("options.packages.find", "where"))
    packages = items("options", "packages")
    declared.packages += [name for name in packages if not name.endswith(":")]
    declared.packages += items("options.packages.find", "include")
    declared.modules += items("options", "py_modules")
    declared.scripts += items("options", "scripts")
    declared.says_what_ships |= bool(packages or declared.modules)


def _read_toml(file: TextFile, declared: Declared) -> None:
    document = read_toml(file)

    def at(keys: str) -> Any:
        return document.get(*keys.split()).data

    def strings(*places: str) -> list[str]:
        return [text for keys in places for text in document.get(*keys.split()).strings]

    if at("build-system") is not None:
        declared.backend = [*strings("build-system build-backend"), "setuptools"][0].split(".")[0]
    declared.name = [*strings("project name", "tool poetry name"), declared.name][0]
    if isinstance(package_dir := at("tool setuptools package-dir"), dict):
        declared.add_folders((key, str(value)) for key, value in package_dir.items())
    declared.roots += map(_tidy, strings(*(f"tool {keys}" for keys in _TOOL_ROOTS)))
    declared.packages += strings(*(f"tool {keys}" for keys in _TOOL_PACKAGES))
    declared.modules += strings("tool setuptools py-modules")
    declared.scripts += strings("tool setuptools script-files")
    declared.says_what_ships |= bool(at("tool setuptools packages") or declared.modules)

    # These list folders, each of which is installed under its last name.
    hatch = "tool hatch build targets wheel"
    folders = (f"{hatch} packages", "tool hatch build packages", "tool scikit-build wheel packages")
    for folder in map(_tidy, strings(*folders)):
        declared.roots.append(parent(folder))
        declared.packages.append(last_part(folder))
    poetry = at("tool poetry packages")
    for entry in poetry if isinstance(poetry, list) else ():
        if isinstance(entry, dict):
            declared.roots.append(_tidy(str(entry.get("from", ""))))
            declared.packages.append(_tidy(str(entry.get("include"))).replace("/", "."))
    for path in map(_tidy, strings(f"{hatch} only-include", "tool pdm build includes")):
        root = next((root for root in declared.roots if path.startswith(f"{root}/")), "")
        declared.packages.append(path[len(root) :].strip("/").replace("/", "."))
