"""The signs that a project's build files compile for HIP. The Python and C++ rules both ask."""

import re
from contextlib import suppress
from itertools import pairwise

from rocm_migrate.api import Project, UnreadableSource, is_generated, paths
from rocm_migrate.languages.cmake import CMAKE_FILES, CMakeFile, Command

HIPIFY = r"\bhipify[-_](?:perl|clang|torch)\b|\bhipconvertinplace|\bhipify\w*\.(?:sh|py)\b"
COMPILES_HIP = rf"\bhipcc\b|--offload-arch\b|(?<!\S)-x ?hip\b|{HIPIFY}"
VENDORED = re.compile(r"(?i)(?:^|/)(?:(?:third|3rd)[-_]?party|extern(?:als?)?|vendor|deps)/")
MENTIONS_HIP = re.compile(rb"hip|HIP|Hip")


def cmake_file_for_hip(project: Project) -> str | None:
    """A CMake file of the project's top build that its authors made compile for HIP."""
    top = paths.join(project.base, "CMakeLists.txt")
    for path in project.glob(*CMAKE_FILES) if project.has(top) else ():
        if not VENDORED.search(path.removeprefix(project.base)) and hip_command(project, path):
            return path
    return None


def hip_command(project: Project, path: str) -> Command | None:
    """The command that best shows that a CMake file compiles for HIP, if it does."""
    data = project.read(path, keep=False) or b""
    is_search_module = paths.last_part(path).startswith("Find")
    if is_search_module or not MENTIONS_HIP.search(data) or is_generated(data):
        return None
    found = filter(builds_hip, cmake_commands(project, path))
    return min(found, key=lambda command: command.name != "enable_language", default=None)


def builds_hip(command: Command) -> bool:
    values = command.values
    if command.name in ("enable_language", "project"):
        return "HIP" in values[command.name == "project" :]
    if command.name == "find_package":
        return command.first.lower() == "hip"
    if command.name in ("message", "option", "if", "elseif"):
        return False
    is_marked = ("LANGUAGE", "HIP") in pairwise(values) or command.name.startswith("hip_add_")
    words = (value for value in values if "\n" not in value)  # the others are help texts
    return is_marked or any(re.search(COMPILES_HIP, word) for word in words)


def cmake_commands(project: Project, path: str) -> list[Command]:
    file = project.source(path, CMakeFile)
    with suppress(UnreadableSource):
        return file.commands if file else []
    return []
