"""The `USE_HIP` option after project(), and the conditionals that hide commands from HIP."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocm_migrate.api import Edit, Need, Note, Planner, Project, paths
from rocm_migrate.codemods.pytorch.own_hip_build import VENDORED
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.cmake.module import module_file, module_of
from rocm_migrate.hipify.build.cmake.tree import MODULE, Tree, parsed, project_files, tree_of
from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.languages.cmake import CMakeFile, Command

_OPTION = 'option(USE_HIP "Build for AMD GPUs with HIP" OFF)'
_EXTRAS = re.compile(r"/(?:tests?|unittests?|examples?|samples|bench(?:marks?)?|docs?)/")
_HOW_TO_BUILD = Note(
    "Build for AMD GPUs with `cmake -DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942`, which needs "
    "CMake 3.21."
)


def ported_tree(file: CMakeFile) -> Tree | None:
    """The file's tree, or None if the file gets no switch."""
    tree = tree_of(file) if file.commands and file.project.settings.layout != "hip" else None
    if not tree or tree.uses_libtorch or is_vendored_extra(file):
        return None
    return None if own_port(file.project, file.path) else tree


def has_switch_below(project: Project, folder: str) -> bool:
    """Whether the nearest CMakeLists.txt at or below a folder builds CUDA and gets the switch."""
    below = (path for path in project.glob("CMakeLists.txt") if paths.is_within(path, folder))
    path = min(below, key=lambda path: path.count("/"), default=None)
    file = parsed(project, path) if path else None
    tree = ported_tree(file) if file else None
    return tree is not None and tree.uses_cuda


def is_vendored_extra(file: CMakeFile) -> bool:
    """Whether it builds the tests or examples of a bundled library, which the project skips."""
    vendored = VENDORED.search(file.path.removeprefix(file.project.base))
    return bool(vendored and _EXTRAS.search(vendored.string, vendored.end()))


def switch_needs(file: CMakeFile, tree: Tree) -> list[Need]:
    switches = (Switch(path, tree.module, path == tree.top) for path in project_files(file))
    needs: list[Need] = [*switches, _HOW_TO_BUILD]
    return [*needs, module_file(tree)] if module_of(tree).step().writes else needs


def switch_in(file: CMakeFile) -> Command | None:
    return next((c for c in file.commands if side_of(c) is Side.HIP and MODULE in c.text), None)


@dataclass(frozen=True)
class Switch(Need):
    """Includes the module after a file's project()."""

    path: str
    module: str
    is_top: bool
    enables_cuda_after: int | None = None  # the start of a project() that no longer does

    @classmethod
    def meet(cls, needs: Sequence[Switch], plan: Planner) -> None:
        for path in dict.fromkeys(need.path for need in needs):
            if file := plan.project.source(path, CMakeFile):
                plan.edit(path, _switch_edits(file, [n for n in needs if n.path == path]))


def _switch_edits(file: CMakeFile, needs: list[Switch]) -> list[Edit]:
    projects = [command for command in file.commands if command.name == "project"]
    starts = {need.enables_cuda_after for need in needs}
    stripped = [command for command in projects if command.start in starts]
    enable = f"{file.step}enable_language(CUDA)"
    edits = []
    if not switch_in(file):
        after = next(c for c in (projects[-1], *file.following(projects[-1])) if not c.depth)
        relative = paths.relative(needs[0].module, file.folder)
        include = f'{file.step}include("${{CMAKE_CURRENT_LIST_DIR}}/{relative}")'
        lines = ["", *[_OPTION] * needs[0].is_top, "if(USE_HIP)", include]
        if after in stripped:
            stripped.remove(after)
            lines += ["else()", enable]
        end = file.end_of(after)
        is_crowded = file.chars[end:].replace("\r", "")[:2] not in ("\n\n", "\n", "")
        edits.append(_lines_after(file, after, [*lines, "endif()", *[""] * is_crowded]))
    cuda_only = ["if(NOT USE_HIP)", enable, "endif()"]
    return edits + [_lines_after(file, command, cuda_only) for command in stripped]


def _lines_after(file: CMakeFile, command: Command, lines: Sequence[str], rank: int = 2) -> Edit:
    indent = file.indent_at(command.start)
    text = "".join(f"\n{indent}{line}" if line else "\n" for line in lines)
    return file.insert(file.end_of(command), text, rank)


def appended(file: CMakeFile, command: Command, line: str) -> Edit:
    return _lines_after(file, command, [line], rank=1)


def branch_edits(file: CMakeFile, run: Sequence[Command], hip_lines: Sequence[str]) -> list[Edit]:
    """Keep consecutive commands for NVIDIA, and give HIP these lines in their place."""
    indent, step = file.indent_at(run[0].start), file.step
    opening = ["if(NOT USE_HIP)"]
    if hip_lines:
        opening = ["if(USE_HIP)", *(step + line for line in hip_lines), "else()"]
    edits = [file.insert(run[0].start, "".join(f"{line}\n{indent}" for line in opening) + step)]
    strings = [word for command in run for word in command.arguments if "\n" in word.text]
    for line in range(file.line_at(run[0].start) + 1, file.line_at(run[-1].end - 1) + 1):
        start, end = file.line_span(line)
        if start < end and not any(word.start < start < word.end for word in strings):
            edits.append(file.insert(start, step))
    return [*edits, file.insert(file.end_of(run[-1]), f"\n{indent}endif()")]
