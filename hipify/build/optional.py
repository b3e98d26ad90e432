"""Whether a default build skips a statement, because it belongs to an optional feature.

The option that switches on the GPU code as a whole does not count: an AMD user sets that one.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from rocm_migrate.api import Project, paths
from rocm_migrate.codemods.pytorch.own_support import is_left_to_nvidia
from rocm_migrate.hipify.build.cmake.tree import Tree, parsed, tree_of
from rocm_migrate.hipify.build.make.family import Family, family_of, variable_named
from rocm_migrate.hipify.build.sides import shared_commands
from rocm_migrate.hipify.catalog import link_names
from rocm_migrate.languages.build_file import Branch
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile, Statement

GPU_SWITCH = re.compile(
    r"(?i)(?:^|_|use|with|enable)(?:gpus?|cuda|nvcc|nvidia|device|backend|platform|target)"
    r"(?:_?(?:enabled?|support|home|path|root|dir|found|backend|build|type|on))?$|cpu"
)
_LOOKS_LIKE_AN_OPTION = re.compile(r"(?:^|_)(?:USE|WITH|ENABLE|BUILD)_")
_FILE_OR_DEFINITION = re.compile(r"(?<![\w+.-])(?:-D\w+|(?:[\w+.-]+|\*)\.(?:cu|c|cc|cpp|cxx|o)\b)")
_CMAKE_DEFINE = re.compile(rb"#[ \t]*cmakedefine[ \t]+(\w+)")
_FALSE_IN_CMAKE = ("", "0", "OFF", "NO", "FALSE", "N")
_TRUE_IN_CMAKE = ("1", "ON", "YES", "TRUE", "Y")

_Evaluate = Callable[[str], bool | None]  # None if a test's default is not known


def is_optional_in_cmake(file: CMakeFile, command: Command, tree: Tree) -> bool:
    defaults = tree.project.fact(_CMakeDefaults, tree)
    return _is_skipped(command.branch, defaults.evaluate) or defaults.skips_file(file.path)


def is_optional_in_make(statement: Statement, family: Family) -> bool:
    return _is_skipped(statement.branch, family.project.fact(_MakeDefaults, family).evaluate)


def is_optional_source(project: Project, path: str) -> bool:
    """Whether the build files bring in this source file, and only for an optional feature."""
    uses = _uses_of(project, path)
    return bool(uses) and all(use.is_optional for use in uses)


def is_in_optional_package(project: Project, path: str) -> bool:
    """Whether a file belongs to a separate package that a library with ROCm support leaves out."""
    scripts = (paths.join(folder, "setup.py") for folder in paths.folders_above(path))
    return any(project.has(script) and is_left_to_nvidia(project, script) for script in scripts)


def is_in_a_build(project: Project, path: str) -> bool:
    """Whether a build file names this source file, or has a pattern that may match it."""
    return bool(_uses_of(project, path))


def is_optional_macro(project: Project, name: str) -> bool:
    """Whether the build files define this macro, and only for an optional feature."""
    uses = project.fact(_uses).get(f"-D{name}", ())
    return bool(uses) and all(use.is_optional for use in uses)


class _Use(NamedTuple):
    folder: str  # the files below it may be meant
    is_optional: bool


def _uses_of(project: Project, path: str) -> list[_Use]:
    stem, suffix = posixpath.splitext(paths.last_part(path))
    words = (stem + suffix, f"{stem}.o", f"*{suffix}")
    uses = (use for word in words for use in project.fact(_uses).get(word, ()))
    return [use for use in uses if paths.is_within(path, use.folder)]


def _uses(project: Project) -> dict[str, set[_Use]]:
    """By the name of a source file, a pattern such as `*.cu`, or a definition such as `-DA`."""
    uses = defaultdict(set)
    for folder, text, is_optional in chain(
        _cmake_texts(project), _configured(project), _make_texts(project)
    ):
        for word in _FILE_OR_DEFINITION.findall(text):
            uses[word].add(_Use(folder, is_optional))
    return uses


def _cmake_texts(project: Project) -> Iterator[tuple[str, str, bool]]:
    for file in filter(None, (parsed(project, path) for path in project.glob(*CMAKE_FILES))):
        tree = tree_of(file)
        for command in shared_commands(file):
            is_optional = tree is not None and is_optional_in_cmake(file, command, tree)
            for text in command.values:
                if command.name.endswith("compile_definitions"):
                    text = f"-D{text.removeprefix('-D')}"
                is_local = file.name.lower() == "cmakelists.txt" and not re.search(r"\.\.|\$", text)
                yield file.folder * is_local, text, is_optional


def _configured(project: Project) -> Iterator[tuple[str, str, bool]]:
    """The macros that `configure_file` defines if a variable of the same name is true."""
    for path in project.glob("*.in", "*.cmake"):
        names = _CMAKE_DEFINE.findall(project.read(path) or b"")
        folders = paths.folders_above(path) if names else ()
        above = (parsed(project, paths.join(folder, "CMakeLists.txt")) for folder in folders)
        file = next(filter(None, above), None)
        tree = tree_of(file) if file else None
        for name in map(bytes.decode, names):
            is_off = tree is not None and project.fact(_CMakeDefaults, tree).evaluate(name) is False
            yield "", f"-D{name}", is_off


def _make_texts(project: Project) -> Iterator[tuple[str, str, bool]]:
    files = filter(None, (project.source(path, Makefile) for path in project.glob(*MAKEFILES)))
    for family in dict.fromkeys(map(family_of, files)):
        folder = posixpath.commonpath([paths.parent(entry) for entry in family.entries])
        for statement in family.statements:
            # A rule for an object says how to make it, and not whether it is wanted.
            text = statement.body.text
            is_wanted = not statement.targets.endswith(".o") or statement.kind is Kind.RECIPE
            if is_wanted and _FILE_OR_DEFINITION.search(text):
                is_optional = is_optional_in_make(statement, family) or (
                    _has_only_optional_targets(statement, family)
                )
                yield folder * (".." not in text), text, is_optional


def _has_only_optional_targets(rule: Statement, family: Family) -> bool:
    """Whether a rule's target is a variable that is empty unless an optional feature sets it."""
    definitions = family.definitions.get(variable_named(rule.targets.strip()) or "", ())
    filling = [definition for definition in definitions if definition.body.text.strip()]
    return bool(filling) and all(is_optional_in_make(each, family) for each in filling)


def _is_skipped(branch: Branch | None, evaluate: _Evaluate) -> bool:
    return branch is not None and (
        evaluate(branch.test) is False or branch.fact(_is_cut_off, evaluate)
    )


def _is_cut_off(branch: Branch, evaluate: _Evaluate) -> bool:
    if branch.previous is None:
        return _is_skipped(branch.outer, evaluate)
    return evaluate(branch.previous.test) is True or branch.previous.fact(_is_cut_off, evaluate)


class _CMakeDefaults:
    def __init__(self, project: Project, tree: Tree) -> None:
        self._tree = tree
        self._values: dict[str, bool] = {}
        self._entries: dict[str, list[tuple[str, Command]]] = {}
        self._skipped_files: dict[str, bool] = {}
        for file in tree.files:
            for command in shared_commands(file):
                self._read(file, command)

    def _read(self, file: CMakeFile, command: Command) -> None:
        values = command.values
        if command.name == "option":
            self._set(command.first, "".join(values[2:3]))
        elif command.name == "set" and values[2:4] == ["CACHE", "BOOL"]:
            self._set(command.first, values[1])
        elif command.name == "find_library" and any(map(link_names.obstacle, values[1:])):
            self._values[command.first] = False
        elif command.name == "add_subdirectory":
            path = posixpath.normpath(paths.join(file.folder, command.first, "CMakeLists.txt"))
            self._entries.setdefault(path, []).append((file.path, command))
        elif command.name in ("include", "find_package"):
            name = "Find" * (command.name != "include") + paths.last_part(command.first)
            self._entries.setdefault(name.removesuffix(".cmake"), []).append((file.path, command))

    def _set(self, option: str, value: str) -> None:
        settings = self._tree.assignments.get(option, ())
        is_switched_on = any(
            setting.values[1:2] != [value] and "".join(setting.values[1:2]) not in _FALSE_IN_CMAKE
            for setting in settings
        )
        if value.upper() in _TRUE_IN_CMAKE and not settings:
            self._values[option] = True
        elif value.upper() in _FALSE_IN_CMAKE and not is_switched_on:
            self._values.setdefault(option, False)

    def evaluate(self, test: str) -> bool | None:
        if "(" in test or not test:
            return None
        choices = [[self._term(t) for t in part.split(" AND ")] for part in test.split(" OR ")]
        if all(False in terms for terms in choices):
            return False
        return True if any(all(terms) for terms in choices) else None

    def _term(self, term: str) -> bool | None:
        found = re.fullmatch(r"(NOT )?(?:\$\{)?(\w+)\}?", term)
        value = self._value(found[2]) if found else None
        return None if value is None or found is None else value != bool(found[1])

    def _value(self, name: str) -> bool | None:
        if name.endswith("_FOUND"):
            return False if link_names.obstacle(name.removesuffix("_FOUND")) else None
        if GPU_SWITCH.search(name):
            return None
        is_unset = name not in self._tree.assignments and name not in self._tree.options
        return self._values.get(
            name, False if is_unset and _LOOKS_LIKE_AN_OPTION.search(name) else None
        )

    def skips_file(self, path: str) -> bool:
        """Whether only optional commands bring this file in, or it is a module that none does."""
        if path not in self._skipped_files:
            self._skipped_files[path] = False  # for files that include each other
            is_module = path.lower().endswith(".cmake")
            key = paths.last_part(path)[: -len(".cmake")] if is_module else path
            entries = self._entries.get(key, [])
            is_computed = any("${" in name for name in self._entries if "/" not in name)
            self._skipped_files[path] = bool(entries or (is_module and not is_computed)) and all(
                _is_skipped(command.branch, self.evaluate) or self.skips_file(other)
                for other, command in entries
            )
        return self._skipped_files[path]


class _MakeDefaults:
    def __init__(self, project: Project, family: Family) -> None:
        self._definitions = family.definitions

    def evaluate(self, test: str) -> bool | None:
        if defined := re.fullmatch(r"if(n?)def\s+(\w+)", test):
            value = self._value(defined[2])
            return None if value is None else bool(value) != bool(defined[1])
        compared = re.fullmatch(r"if(n?)eq\s*\(([^,]*),([^,]*)\)", test)
        if not compared:
            return None
        left, right = (self._operand(text.strip()) for text in compared.groups()[1:])
        return None if left is None or right is None else (left == right) != bool(compared[1])

    def _operand(self, text: str) -> str | None:
        variable = re.fullmatch(r"(?:\$\(strip )?\$[({](\w+)[)}]\)?", text)
        return self._value(variable[1]) if variable else None if "$" in text else text

    def _value(self, name: str) -> str | None:
        """The value of a variable that is set at most once, and to plain text."""
        settings = self._definitions.get(name, [])
        if GPU_SWITCH.search(name) or name in ("USE_HIP", "OS") or len(settings) > 1:
            return None
        if not settings:
            return ""
        value = settings[0].body.text.strip()
        is_plain = settings[0].kind is Kind.ASSIGNMENT and settings[0].operator != "!="
        return value if is_plain and not settings[0].depth and "$" not in value else None
