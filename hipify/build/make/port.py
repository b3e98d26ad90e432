"""What each statement of a Makefile becomes in the HIP build."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.make import steps, thrust
from rocm_migrate.hipify.build.make.family import (
    SOURCE_FILE,
    Command,
    Family,
    family_of,
    is_error,
    references,
    variable_named,
)
from rocm_migrate.hipify.build.make.switch import (
    HIPCC,
    HOST_FLAGS,
    IF_HIP,
    LINK_FLAGS,
    MARK_OBJECTS,
    OPENMP_LIBRARY,
    switch_needs,
)
from rocm_migrate.hipify.build.sides import Side, is_shared, side_of
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.hipify.catalog.flags import Swap
from rocm_migrate.languages.build_file import runs_of
from rocm_migrate.languages.make import (
    Kind,
    Makefile,
    Statement,
    arguments_of,
    with_words_replaced,
    words_of,
)
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property

TRIGGER = (
    *("nvcc", "NVCC", "cuda", "CUDA", "-lcu", "-lnv", "nccl"),
    *("sm_", "-gencode", "-Xcompiler", "-x cu", "-x=cu"),
)
# A part of a recursive build may get all its flags from above, and say nothing about CUDA itself.
HOST_TRIGGER = (*TRIGGER, "include ", "CXX", "CC", "++", "gcc")
_BACKUP = re.compile(r"(?i)(?:\.(?:bak|bkp|backup|old|orig|rej|save)|~)$")
_OBJECT_FILE = r"\.(?:o|a|so)\b"
_FIRST_FLAG_ARGUMENT = {"foreach": 2, "if": 1, "strip": 0, "eval": 0}
_MOST_NESTED_CALLS = 20


class Translation(NamedTuple):
    text: str
    replaced: list[str]  # the words that had to go, for the message
    swaps: list[Swap]


def is_ported_here(makefile: Makefile) -> bool:
    """Whether the Makefile gets a switch. Generated files and hand-made HIP builds do not."""
    if makefile.project.settings.layout == "hip" or is_template(makefile):
        return False
    is_written = re.search(r"(?i)generated (?:file|by (?:auto|q)make)", makefile.chars[:300])
    if is_written or is_backup(makefile) or own_port(makefile.project, makefile.path):
        return False
    return not family_of(makefile).builds_an_extension


def is_backup(makefile: Makefile) -> bool:
    return bool(_BACKUP.search(makefile.name))


def is_template(makefile: Makefile) -> bool:
    return makefile.name.lower().endswith((".am", ".in"))


def port_of(makefile: Makefile) -> "Port":
    return makefile.project.fact(Port, family_of(makefile))


class Port:
    def __init__(self, project: Project, family: Family) -> None:
        self.family = family
        self._translations: dict[tuple[str, str], Translation] = {}
        self._recipes: dict[Statement, Translation] = {}

    @cached_property
    def overrides(self) -> dict[str, str]:
        """The variables that one `override` replaces: names for nvcc, and lists of GPUs."""
        family = self.family
        overrides = {}
        for name in family.compilers:
            texts = {value.text.strip() for value in self._values(name)}
            is_opaque = not any(HIPCC in t or family.compilers & {*references(t)} for t in texts)
            if texts == {HIPCC} or (name == "NVCC" and is_opaque):
                overrides[name] = HIPCC
        users = (s for s in family.statements if s.name not in self._gpu_lists)
        used = {name for statement in users for name in references(statement.body.text)}
        return overrides | dict.fromkeys(self._gpu_lists & used, "")

    @cached_property
    def _gpu_lists(self) -> set[str]:
        """The variables that contain nothing but NVIDIA's architecture flags."""
        rests = {}
        for name in self.family.definitions:
            values = self._values(name)
            if values and all(swap.is_architecture for value in values for swap in value.swaps):
                rests[name] = [word.text for value in values for word in words_of(value.text)]
        lists: set[str] = set()
        while more := {
            name
            for name, words in rests.items()
            if name not in lists and all(variable_named(word) in lists for word in words)
        }:
            lists |= more
        return lists

    @cached_property
    def builds_for_a_gpu(self) -> bool:
        family = self.family
        texts = (f"{statement.name} {statement.body.text}" for statement in family.statements)
        names_cuda = any(word in text for text in texts for word in TRIGGER)
        is_changed = self.overrides or any(map(self.translation, family.statements))
        return bool(names_cuda and is_changed) or family.is_part_of_a_cuda_build

    @cached_property
    def links_with_hipcc(self) -> bool:
        family = self.family
        commands = ((s, command) for s in family.statements for command in family.commands(s))
        is_built_in = bool(family.compilers & {"CC", "CXX"})
        return is_built_in or any(steps.links_with_hipcc(family, *pair) for pair in commands)

    @cached_property
    def _checked(self) -> set[Statement]:
        return set(self.family.toolkit_checks.values())

    def _values(self, name: str) -> list[Translation]:
        definitions = self.family.definitions.get(name, ())
        return [self._value(statement) for statement in definitions if statement.body.text.strip()]

    def translation(self, statement: Statement) -> Translation | None:
        """The statement's body for HIP, if it differs and no override covers it."""
        is_overridden = statement.name in self.overrides or statement.name in self._gpu_lists
        if is_overridden or not is_shared(statement):
            return None
        if is_error(statement) and statement in self._checked:
            return Translation("", ["this check for CUDA"], [])
        if commands := self.family.commands(statement):
            result = self._recipe(statement, commands)
        elif statement.kind is Kind.RECIPE:
            result = self._without_compilation(statement.body.text)
        elif statement.kind in (Kind.ASSIGNMENT, Kind.DEFINE, Kind.OTHER):
            result = self._value(statement)
        else:
            return None
        return result if result.text != statement.body.text else None

    def host_variable(self, command: Command) -> str | None:
        """The variable through which a host compiler's run can be given HIP's flags."""
        names = [n for w in command.texts if w.startswith("$") for n in references(w)[:1]]
        plain = [name for name in names if re.fullmatch(r"(?i)(?!.*(ld|link))\w*flags", name)]
        if "CPPFLAGS" in plain:
            return "CPPFLAGS"
        return next(iter(plain or references(command.texts[0])), None)

    def compiles_host_code(self, statement: Statement, command: Command) -> bool:
        if command.is_nvcc or not self.family.host_code_uses_cuda:
            return False
        inputs = self.family.inputs(statement, " ".join(command.texts))
        return "-c" in inputs.split() or bool(re.search(SOURCE_FILE, inputs))

    @cached_property
    def uses_built_in_rules(self) -> bool:
        """Whether host code that uses CUDA has no recipe of the project's own."""
        family = self.family
        if not family.host_code_uses_cuda or family.compilers & {"CC", "CXX"}:
            return False
        commands = [(s, command) for s in family.statements for command in family.commands(s)]
        inputs = (family.inputs(s, " ".join(command.texts)) for s, command in commands)
        return not any(re.search(r"\.(?:c|cc|cpp|cxx)\b", text) for text in inputs)

    def _value(self, statement: Statement) -> Translation:
        key = statement.name, statement.body.text
        if key not in self._translations:
            self._translations[key] = self._translated_value(statement)
        return self._translations[key]

    def _translated_value(self, statement: Statement) -> Translation:
        family, text = self.family, statement.body.text
        words = words_of(text)
        swaps = self._swaps(words, statement.name in family.nvcc_variables)
        taken = flags.covered(swaps)
        for index, word in enumerate(words):
            library = statement.name in family.library_variables and link_names.equivalent(
                word.text
            )
            if index in taken:
                continue
            if library:
                swaps.append(Swap(index, index + 1, (library.name,)))
            elif statement.name in family.compilers and family.spells_out_nvcc(word.text):
                swaps.append(Swap(index, index + 1, (HIPCC,)))
        return _applied(text, [(words, swaps)])

    def _recipe(self, statement: Statement, commands: Sequence[Command]) -> Translation:
        if statement not in self._recipes:
            parts = [(command.words, self._command(statement, command)) for command in commands]
            words = words_of(statement.body.text)
            parts.append((words, steps.searches_for_nvcc(self.family, words)))
            self._recipes[statement] = _applied(statement.body.text, parts)
        return self._recipes[statement]

    def _without_compilation(self, recipe: str) -> Translation:
        """A recipe that only looks for the compiler, or passes it on."""
        words = words_of(recipe) if re.search(r"=\$|which |command -v |type ", recipe) else []
        swaps = steps.searches_for_nvcc(self.family, words)
        # Under HIP the compiler is several words, so `make CC=$(NVCC)` needs quotes.
        for index, word in enumerate(words):
            passed = re.fullmatch(r"(\w+=)(\$[({]\w+[)}])", word.text)
            if passed and variable_named(passed[2]) in self.family.compilers:
                swaps.append(Swap(index, index + 1, (f'{passed[1]}"{passed[2]}"',)))
        return _applied(recipe, [(words, swaps)])

    def _command(self, statement: Statement, command: Command) -> list[Swap]:
        family, compiler = self.family, command.texts[0]
        if whole := steps.whole_replacement(family, statement, command):
            return [whole]
        swaps = [*self._swaps(command.words, command.is_nvcc), *steps.code_objects(command)]
        # An MPI wrapper adds libraries that hipcc would not.
        is_linker = steps.links_device_code(family, statement, command)
        is_linker = is_linker and "mpi" not in family.expand(compiler)
        for_thrust = thrust.compiler(family, statement, command)
        is_hipcc = is_linker or for_thrust == HIPCC
        if is_hipcc or for_thrust or family.spells_out_nvcc(compiler):
            new = [for_thrust or HIPCC]
            new += [HOST_FLAGS] * bool(for_thrust and not self.host_variable(command))
            swaps = [Swap(0, 1, tuple(new)), *(swap for swap in swaps if swap.start)]
        elif self.compiles_host_code(statement, command) and not self.host_variable(command):
            swaps.append(Swap(0, 1, (compiler, HOST_FLAGS)))
        if command.is_nvcc or is_hipcc:
            taken = flags.covered(swaps)
            swaps += (s for s in self._objects(statement, command) if s.start not in taken)
        context = family, statement, command
        added = thrust.standard(*context) if for_thrust else []
        if steps.gives_c_a_cpp_standard(*context) and steps.compiles_only_c(*context):
            added.append(steps.C_STANDARD)
        if steps.links_without_llvm_openmp(*context):
            added.append(OPENMP_LIBRARY)
        return _appended(command, swaps, added)

    def _objects(self, statement: Statement, command: Command) -> Iterator[Swap]:
        """hipcc reads every file after a source as a source, unless `-x none` comes between."""
        texts = command.texts
        if {"-c", "-dc", "-M", "-E"} & set(self.family.expand(" ".join(texts)).split()):
            return
        after_source = False
        for index, word in enumerate(texts):
            if not index or word.startswith("-") or texts[index - 1] == "-o":
                continue
            files = [f for f in self.family.inputs(statement, word).split() if f[0] != "-"]
            if any(file.startswith("$(patsubst") for file in files):
                files = [".o"]
            has_source = any(re.search(SOURCE_FILE, file) for file in files)
            has_object = any(re.search(_OBJECT_FILE, file) for file in files)
            if has_object and has_source:
                yield Swap(index, index + 1, (f"{MARK_OBJECTS}{word})",))
            elif has_object and after_source:
                yield Swap(index, index + 1, ("-x", "none", word))
            after_source = has_source or (after_source and not has_object)

    def _swaps(self, words: Sequence[Word], for_nvcc: bool, depth: int = 0) -> list[Swap]:
        texts = [word.text for word in words]
        swaps = flags.swaps(texts, self.family.reading(for_nvcc))
        taken = flags.covered(swaps)
        for index, text in enumerate(texts if depth < _MOST_NESTED_CALLS else ()):
            if index not in taken and (swap := self._in_call(text, for_nvcc, depth + 1)):
                swaps.append(swap._replace(start=index, end=index + 1))
        if "-lgomp" in texts and self.family.gives_nvcc_openmp:
            gomp = (at for at, text in enumerate(texts) if text == "-lgomp" and at not in taken)
            swaps += (Swap(at, at + 1, (OPENMP_LIBRARY,)) for at in gomp)
        swaps.sort()
        links = next((swap for swap in swaps if swap.option == "l" and swap.words), None)
        return [s._replace(words=(LINK_FLAGS, *s.words)) if s is links else s for s in swaps]

    def _in_call(self, text: str, for_nvcc: bool, depth: int) -> Swap | None:
        """Flags that one of Make's functions puts together."""
        function, arguments = arguments_of(text) or ("", [])
        if function == "addprefix" and len(arguments) == 2:
            prefix, names = (argument.text.strip() for argument in arguments)
            if prefix.rstrip("=") in ("-Xcompiler", "--compiler-options"):
                return Swap(0, 0, (names,), "Xcompiler")
            swaps = flags.swaps(f"{prefix}x".split(), self.family.reading(for_nvcc))
            return swaps[0] if swaps and not swaps[0].words else None
        if function not in _FIRST_FLAG_ARGUMENT:
            return None
        arguments = arguments[_FIRST_FLAG_ARGUMENT[function] :]
        if arguments and function != "if":  # the last argument keeps its commas
            arguments = [Word(text[arguments[0].start : -1], arguments[0].start, len(text) - 1)]
        changes = []
        options: list[str] = []
        for argument in arguments:
            words = words_of(argument.text)
            result = _applied(argument.text, [(words, self._swaps(words, for_nvcc, depth))])
            is_idle = function == "eval" and result.text.rstrip().endswith("+=")
            changes.append((argument.span, " " if is_idle else result.text or " "))
            options += (swap.option for swap in result.swaps)
        if not options:
            return None
        is_empty = not any(words_of(new) for _, new in changes)
        return Swap(0, 0, () if is_empty else (with_words_replaced(text, changes),), options[0])


def _appended(command: Command, swaps: list[Swap], words: Sequence[str]) -> list[Swap]:
    """The swaps, and more words at the end of the command, where they win over earlier ones."""
    if not words:
        return swaps
    end = len(command.words)
    last = next((s for s in swaps if s.end == end), Swap(end - 1, end, (command.texts[-1],)))
    return [*(s for s in swaps if s is not last), last._replace(words=(*last.words, *words))]


def _applied(text: str, parts: Sequence[tuple[Sequence[Word], list[Swap]]]) -> Translation:
    changes, replaced = [], []
    for words, swaps in parts:
        for swap in sorted(swaps):
            changes.append(
                ((words[swap.start].start, words[swap.end - 1].end), " ".join(swap.words))
            )
            replaced.append(words[swap.start].text)
    return Translation(
        with_words_replaced(text, changes), replaced, [s for _, swaps in parts for s in swaps]
    )


def branched(
    makefile: Makefile, kinds: Sequence[Kind], message: Callable[[str], str]
) -> Iterator[Finding]:
    """Findings whose fixes add a HIP branch to statements of these kinds."""
    port, chars = port_of(makefile), makefile.chars
    changed = [
        (statement, translation)
        for statement in makefile.statements
        if statement.kind in kinds and (translation := port.translation(statement))
    ]
    for run in runs_of(changed, lambda pair: pair[0], chars):
        first, last = run[0][0], run[-1][0]
        where = first.start, last.end
        if side_of(first) is Side.NVIDIA:
            yield makefile.works(where, "Ported already: the HIP build takes another branch.")
            continue
        lines = "".join(_hip_line(chars, *pair) for pair in run)
        opening = f"{IF_HIP}\n{lines}else\n" if lines else "ifneq ($(USE_HIP),1)\n"
        edits = [makefile.insert(first.start, opening), makefile.insert(last.end, "\nendif")]
        swaps = [swap for _, translation in run for swap in translation.swaps]
        needs = [*switch_needs(port.family, lines), *flags.notes(swaps)]
        words = flags.listed([word for _, translation in run for word in translation.replaced])
        yield makefile.mechanical(where, message(words), Fix(edits, needs))


def _hip_line(chars: str, statement: Statement, translation: Translation) -> str:
    if not translation.text.strip() and statement.operator in ("+=", ""):
        return ""
    body = statement.body
    rest = chars[body.end : statement.end] if statement.kind is Kind.DEFINE else ""
    line = f"{chars[statement.start : body.start]}{translation.text}{rest}"
    # The original may continue into a comment or a blank line. This copy would swallow the `else`.
    return line.rstrip(" \t\r\n\\") + "\n"
