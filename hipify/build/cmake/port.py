"""Turns what a CMake command becomes in the HIP build into a finding."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.build.cmake.options import CUDA_ONLY_VARIABLE, Options
from rocm_migrate.hipify.build.cmake.switch import branch_edits, switch_needs
from rocm_migrate.hipify.build.cmake.tree import Tree, assignment
from rocm_migrate.hipify.build.sides import Side, shared_commands, side_of
from rocm_migrate.hipify.catalog import flags
from rocm_migrate.hipify.catalog.flags import Swap
from rocm_migrate.languages.build_file import runs_of
from rocm_migrate.languages.cmake import CMakeFile, Command

SCOPES = ("PUBLIC", "PRIVATE", "INTERFACE", "BEFORE")
_TAKES_FLAGS = (
    r"(?:target|add)_(?:compile|link)_options|add_definitions|(?:target_)?link_libraries"
    r"|set_property|set_(?:target|source_files)_properties|cuda_compile"
)
# A function that is given the start of such an option builds nothing but flags that HIP drops.
_DROPPED_PREFIX = r'"?(?:-Xcudafe|-Xptxas|-gencode|--generate-code)[^"]*[=_]"?'
_LONGEST_LINE = 100


class HipBranch(NamedTuple):
    """HIP runs `line`, if there is one, in place of the command."""

    line: str | None
    message: str
    swaps: Sequence[Swap] = ()


def written(file: CMakeFile, like: Command, arguments: Sequence[str], name: str = "") -> str:
    """The text of a command, with the letter case and the indentation of `like`."""
    name = name or file.chars[like.start : like.start + len(like.name)]
    indent = file.indent_at(like.start) + file.step * 2
    is_long = len(f"{indent}{name}({' '.join(arguments)})") > _LONGEST_LINE
    was_broken = "\n" in file.chars[like.start : like.end]
    gap = f"\n{indent}" if is_long and was_broken else " "
    return f"{name}({gap.join(arguments)})"


def branched(
    file: CMakeFile, tree: Tree, branch_of: Callable[[Command], HipBranch | None]
) -> Iterator[Finding]:
    found = [
        (command, branch) for command in shared_commands(file) if (branch := branch_of(command))
    ]
    for run in runs_of(found, lambda pair: pair[0], file.chars):
        commands, branches = [pair[0] for pair in run], [pair[1] for pair in run]
        where = commands[0].start, commands[-1].end
        if side_of(commands[0]) is Side.NVIDIA:
            yield file.works(where, "Ported already: the HIP build takes another branch.")
            continue
        edits = branch_edits(file, commands, [branch.line for branch in branches if branch.line])
        notes = flags.notes([swap for branch in branches for swap in branch.swaps])
        message = " ".join(dict.fromkeys(branch.message for branch in branches))
        yield file.mechanical(where, message, Fix(edits, [*switch_needs(file, tree), *notes]))


def flags_branch(
    file: CMakeFile, tree: Tree, options: Options, command: Command
) -> HipBranch | None:
    """The HIP branch of a command whose flags CUDA and HIP would both get."""
    texts = [argument.text for argument in command.arguments]
    variable, positions = assignment(command) or ("", range(len(texts)))
    if variable:
        if re.match(CUDA_ONLY_VARIABLE, variable) or options.is_nvcc_only(variable):
            return None
    elif not re.fullmatch(_TAKES_FLAGS, command.name) and command.name not in tree.functions:
        return None
    for_nvcc = command.name.endswith(("compile_options", "cuda_compile"))
    for_nvcc = for_nvcc or options.reaches_nvcc(variable)
    result = options.translated(texts[positions.start : positions.stop], for_nvcc)
    if not result.swaps:
        return None
    values = result.arguments
    if command.name.endswith("_properties"):  # names and values alternate, so none may vanish
        values = [" ".join(options.translated([text], False).arguments) or '""' for text in texts]
    elif command.name in tree.functions and not variable:
        values = _for_own_function(options, texts, for_nvcc)
        if any(re.fullmatch(_DROPPED_PREFIX, text) for text in texts):
            values = []
    elif command.name == "set" and not values:
        values = ['""']
    rest = [value for value in values[command.name.startswith("target") :] if value not in SCOPES]
    line = written(file, command, [*texts[: positions.start], *values, *texts[positions.stop :]])
    message = f"The HIP build cannot use {flags.listed(result.replaced)}."
    return HipBranch(line if rest else None, message, result.swaps)


def _for_own_function(options: Options, texts: Sequence[str], for_nvcc: bool) -> list[str]:
    """A quoted argument that loses all its flags becomes `""`, as its position may matter."""
    arguments: list[str] = []
    for is_quoted, run in groupby(texts, key=lambda text: text.startswith('"')):
        given = list(run)
        kept = options.translated(given, for_nvcc).arguments
        arguments += kept + ['""'] * (len(given) - len(kept)) * is_quoted
    return arguments
