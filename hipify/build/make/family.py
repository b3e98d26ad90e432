"""A Makefile with those that it includes or is included by: their variables and commands.

Nothing is evaluated. A variable is assumed to have every value that a branch assigns, and the HIP
branches are left out, so the answers are the same before and after the port.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Project, paths
from rocm_migrate.hipify.analysis.includes import IncludeGraph
from rocm_migrate.hipify.build.sides import Side, is_shared, side_of
from rocm_migrate.hipify.build.sources import (
    are_an_extensions,
    have_rocm_branches,
    host_sources_with_thrust,
    use_openmp,
)
from rocm_migrate.hipify.catalog import flags, headers
from rocm_migrate.languages.cpp.files import SOURCES, is_translation_unit
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile, Statement, words_of
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property

SOURCE_FILE = r"\.(?:cu|c|cc|cpp|cxx)\b(?!\.\w)"  # but not an object such as main.cpp.o
SWITCH_MARK = "HIPCC_FLAGS"
_REFERENCE = re.compile(r"\$[({](?:call\s+)?([\w.-]+)(?:[)},]|:[^(){}]*[)}])")
_VARIABLE = re.compile(r"""["']?\$[({]([\w.-]+)[)}]["']?""")
_NVCC = r"""["']?(?:\S*/|\$[({].*[)}]/?)?nvcc["']?|\$\(shell (?:which|command -v) nvcc\b[^|]*\)"""
_HOST_COMPILER = r"(?:\S*[/-])?(?:g?cc|[gc]\+\+|clang(?:\+\+)?|mpi(?:cc|cxx|c\+\+)|icp?[cx])[-\d.]*"
_BUILT_IN_FLAGS = ("CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "LDLIBS")
_NAMED_FOR_NVCC = r"(?i)(?:(?:nvcc|cuda)\w*|nv_?|cu_?)(?:flag|opt)"  # a sub-make may use them
_FLAG_OF_NVCC = re.compile(r"(?<!\S)-(?:Xcompiler|Xptxas|gencode)\b")
_NOT_A_LAUNCHER = ("echo", "printf", "which", "command", "test", "[", "type", "export")
_MOST_EXPANDED = 20_000


class Command(NamedTuple):
    words: Sequence[Word]  # from the compiler on
    is_nvcc: bool

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]


def references(text: str) -> list[str]:
    return _REFERENCE.findall(text)


def is_literal_nvcc(word: str) -> bool:
    return "nvcc" in word and bool(re.fullmatch(_NVCC, word))


def variable_named(word: str) -> str | None:
    found = _VARIABLE.fullmatch(word)
    return found[1] if found else None


def _program_variable(word: str) -> str | None:
    """Gives `NVCC` for `$(NVCC)` and for `$(BIN)/$(NVCC)`."""
    return variable_named(word.rpartition("/")[2].strip("\"'"))


class Family:
    """Get it with `family_of(makefile)`."""

    def __init__(self, project: Project, entries: tuple[str, ...]) -> None:
        self.project = project
        self._orders = {entry: project.fact(_reading_order, entry) for entry in entries}
        self._everything = list(dict.fromkeys(x for order in self._orders.values() for x in order))
        self.statements = [statement for _, statement in self._everything if is_shared(statement)]
        self.definitions: dict[str, list[Statement]] = defaultdict(list)
        for statement in self.statements:
            if statement.name:
                self.definitions[statement.name].append(statement)
        self._commands: dict[str, list[Command]] = {}
        self._expansions: dict[str, str] = {}

    @property
    def entries(self) -> list[str]:
        return list(self._orders)

    @cached_property
    def homes(self) -> list[str]:
        """The files that get the switch: for each entry, the first to say anything about GPUs."""
        homes = []
        for entry, order in self._orders.items():
            about_gpus = (
                path
                for path, statement in order
                if re.search(
                    r"(?i)nvcc|cuda|-lcu|-lnccl|-lnv|\bsm_|HIP",
                    statement.name + statement.body.text,
                )
            )
            home = next(about_gpus, entry)
            is_sure = home in self.project.fact(_always_included, entry)
            homes.append(home if is_sure and home in self.project.targets else entry)
        return list(dict.fromkeys(homes))

    @cached_property
    def hip_assignments(self) -> list[Statement]:
        return [s for _, s in self._everything if side_of(s) is Side.HIP and s.name]

    @cached_property
    def hip_lines(self) -> set[str]:
        """The text of the statements that only the HIP build reads."""
        found = ((p, s) for p, s in self._everything if side_of(s) is Side.HIP)
        files = ((self.project.source(path, Makefile), statement) for path, statement in found)
        return {file.chars[s.start : s.end].strip() for file, s in files if file}

    @cached_property
    def compilers(self) -> frozenset[str]:
        """The variables that name nvcc."""
        used = {name for statement in self.statements for name in references(statement.body.text)}
        names = {"NVCC"} & (used | self.definitions.keys())
        values = [
            (statement.name, [word.text for word in words_of(statement.body.text)])
            for statement in self.statements
            if statement.kind is Kind.ASSIGNMENT
        ]
        while more := {
            name
            for name, words in values
            if name not in names
            and any(is_literal_nvcc(w) or _program_variable(w) in names for w in words[:3])
            and words[0].lstrip("@") not in _NOT_A_LAUNCHER
        }:
            names |= more
        return frozenset(names)

    def spells_out_nvcc(self, word: str) -> bool:
        """Whether the word names nvcc in a way that no variable's override can change."""
        return is_literal_nvcc(word) or ("/" in word and _program_variable(word) in self.compilers)

    @cached_property
    def nvcc_variables(self) -> frozenset[str]:
        """The variables whose words end up on nvcc's command line."""
        names = [*self.compilers]
        names += _BUILT_IN_FLAGS if self.compilers & {"CC", "CXX"} else ()
        names += (name for name in self.definitions if re.match(_NAMED_FOR_NVCC, name))
        for statement in self.statements:
            if statement.kind is Kind.ASSIGNMENT and _FLAG_OF_NVCC.search(statement.body.text):
                names.append(statement.name)
            for command in self.commands(statement):
                names += references(" ".join(command.texts)) if command.is_nvcc else ()
        seen = set(names)
        for name in names:
            for statement in self.definitions.get(name, ()):
                new = set(references(statement.body.text)) - seen
                seen |= new
                names += new
        return frozenset(seen)

    @cached_property
    def library_variables(self) -> frozenset[str]:
        """The variables that contain bare names of libraries, to which `-l` is added later."""
        pattern = r"-l\$[({](\w+)[)}]|\$[({](\w+):%=-l%|(?:addprefix -l|%,-l%), *\$[({](\w+)"
        texts = " ".join(statement.body.text for statement in self.statements)
        return frozenset("".join(groups) for groups in re.findall(pattern, texts))

    def commands(self, statement: Statement) -> list[Command]:
        """The compiler commands in a recipe or a `define`, with offsets in the statement's body."""
        if statement.kind not in (Kind.RECIPE, Kind.DEFINE):
            return []
        text = statement.body.text
        if text not in self._commands:
            self._commands[text] = self._commands_in(text)
        return self._commands[text]

    def _commands_in(self, text: str) -> list[Command]:
        parts: list[list[Word]] = [[]]
        is_comment = False
        for word in words_of(text):
            is_comment = word.text != "\n" and (is_comment or word.text.startswith("#"))
            if is_comment:
                continue
            if word.text in ("&&", "||", "|", ";", "\n"):
                parts.append([])
            elif parts[-1]:
                parts[-1].append(word)
            elif bare := self._without_silencer(word.text.lstrip("@+-(")):
                parts[-1].append(Word(bare, word.end - len(bare), word.end))
        return [command for part in parts if (command := self._command(part))]

    def _without_silencer(self, word: str) -> str:
        """Gives `$(CC)` for `$(Q)$(CC)`, where Q only decides what Make prints."""
        prefix = re.match(r"\$[({](\w+)[)}](?=[$\w])", word)
        values = (
            [s.body.text.strip() for s in self.definitions.get(prefix[1], ())] if prefix else []
        )
        is_silencer = any(value.startswith("@") for value in values)
        return word[prefix.end() :] if prefix and is_silencer else word

    def _command(self, words: list[Word]) -> Command | None:
        for index, word in enumerate(words[:4]):
            name = variable_named(word.text.replace("$$", "$"))
            if word.text in _NOT_A_LAUNCHER or word.text.startswith(("-", "#")):
                break
            if self.spells_out_nvcc(word.text) or name in self.compilers or name == "HIPCC":
                return Command(words[index:], is_nvcc=True)
            programs = self.expand(word.text).split()
            if name in ("CC", "CXX") or any(re.fullmatch(_HOST_COMPILER, p) for p in programs[:3]):
                return Command(words[index:], is_nvcc=False)
        return None

    def expand(self, text: str) -> str:
        """All that the text may expand to. A variable that is never assigned stays as it is."""
        return _REFERENCE.sub(self._expansion, text)[:_MOST_EXPANDED]

    def _expansion(self, reference: re.Match[str]) -> str:
        name = reference[1]
        if name not in self.definitions:
            return reference[0]
        if name not in self._expansions:
            self._expansions[name] = ""  # for a variable that refers to itself
            values = (statement.body.text.strip() for statement in self.definitions[name])
            self._expansions[name] = self.expand(" ".join(values))
        renamed = ":" in reference[0] and re.search(r":%?(\.\w+)=\S*?(\.\w+)[)}]", reference[0])
        value = self._expansions[name]
        return value.replace(renamed[1], renamed[2]) if renamed else value

    def inputs(self, statement: Statement, word: str) -> str:
        """What a word of a recipe may expand to, with the rule's prerequisites filled in."""
        first = "".join(statement.prerequisites.split(maxsplit=1)[:1] if "$<" in word else ())
        word = word.replace("$^", statement.prerequisites).replace("$+", statement.prerequisites)
        return self.expand(word.replace("$<", first))

    def reading(self, for_nvcc: bool) -> flags.Reading:
        return flags.Reading(for_nvcc, self._needs_cpp17, self.expand, self.runs_nvcc)

    @cached_property
    def runs_nvcc(self) -> bool:
        return bool(self.compilers) or any(
            command.is_nvcc for statement in self.statements for command in self.commands(statement)
        )

    @cached_property
    def _needs_cpp17(self) -> bool:
        return flags.needs_cpp17(self.headers)

    @cached_property
    def headers(self) -> set[str]:
        """The header names that the sources of this build reach."""
        return self.project.fact(IncludeGraph).headers_reached(*self.sources)

    @cached_property
    def sources(self) -> list[str]:
        folders = {posixpath.dirname(entry) for entry in self._orders}
        text = " ".join(statement.body.text for statement in self.statements)
        named = set(re.findall(r"([\w+-]+)\.(?:o|cu|c|cc|cpp|cxx)\b", text))
        sources = self.project.glob(*SOURCES)
        found = {path for folder in folders for path in paths.within(sources, folder)}
        if ".." in text:
            by_stem = self.project.fact(_sources_by_stem)
            found.update(path for stem in named for path in by_stem.get(stem, ()))
        return sorted(filter(is_translation_unit, found))

    @cached_property
    def builds_an_extension(self) -> bool:
        return are_an_extensions(self.project, self.sources)

    @cached_property
    def has_rocm_branches(self) -> bool:
        return have_rocm_branches(self.project, self.sources)

    @cached_property
    def host_code_uses_cuda(self) -> bool:
        host = (path for path in self.sources if not path.lower().endswith(".cu"))
        reached = self.project.fact(IncludeGraph).headers_reached(*host)
        return any(map(headers.equivalent, reached)) or flags.needs_cpp17(reached)

    @cached_property
    def c_code_uses_cuda(self) -> bool:
        sources = (path for path in self.sources if path.endswith(".c"))
        return any(
            map(headers.equivalent, self.project.fact(IncludeGraph).headers_reached(*sources))
        )

    @cached_property
    def host_sources_with_thrust(self) -> list[str]:
        return host_sources_with_thrust(self.project, self.sources) if self._needs_cpp17 else []

    @cached_property
    def gives_nvcc_openmp(self) -> bool:
        """Whether hipcc will compile OpenMP code, which then needs LLVM's runtime library."""
        if not any("-fopenmp" in statement.body.text for statement in self.statements):
            return False
        commands = (c for s in self.statements for c in self.commands(s) if c.is_nvcc)
        has_flag = any("-fopenmp" in self.expand(" ".join(c.texts)) for c in commands)
        return has_flag and use_openmp(self.project, self.sources)

    @cached_property
    def is_part_of_a_cuda_build(self) -> bool:
        """Whether a Makefile in a folder above runs `make` elsewhere, and knows of nvcc."""
        folders = {above for entry in self._orders for above in paths.folders_above(entry)}
        folders -= {paths.parent(entry) for entry in self._orders}
        return any(self.project.fact(_starts_cuda_builds, folder) for folder in folders)

    @cached_property
    def uses_rdc(self) -> bool:
        return any(flags.asks_for_rdc(statement.body.text) for statement in self.statements)

    @cached_property
    def toolkit_checks(self) -> dict[Statement, Statement]:
        """Each conditional that needs CUDA to be installed, with the statement after it."""
        own = [s for s in self.statements if "USE_HIP" not in s.body.text]
        return {
            test: following
            for test, following, third in zip(own, own[1:], own[2:], strict=False)
            if test.kind is Kind.CONDITIONAL
            and self._needs_toolkit(test, following, is_alone=third.kind is Kind.CONDITIONAL)
        }

    def _needs_toolkit(self, test: Statement, following: Statement, is_alone: bool) -> bool:
        asked = self.expand(test.body.text)
        if not self.compilers.isdisjoint(references(test.body.text)):
            # The test then sees hipcc with its flags, which is no file's name.
            return is_error(following) and bool(re.search("wildcard|shell", test.body.text))
        if is_error(following):
            complains = re.search(r"(?i)cuda|nvcc", following.body.text)
            return bool(complains) or _probes_toolkit(asked) or "nvidia-smi" in asked
        name = following.name
        values = (self.expand(s.body.text).strip() for s in self.definitions.get(name, ()))
        is_nvcc = name in self.compilers and not any(
            re.fullmatch(_HOST_COMPILER, v) for v in values
        )
        only_locates = is_alone and (is_nvcc or flags.is_in_toolkit(f"$({name})"))
        return _probes_toolkit(asked) and not only_locates and test.start not in self._folder_tests

    @cached_property
    def _folder_tests(self) -> set[int]:
        """The starts of the conditionals whose branches differ only in folders to search."""
        known: dict[str, set[str]] = defaultdict(set)  # a branch may repeat a variable's old words
        added: dict[int, dict[int, set[tuple[str, str]]]] = defaultdict(lambda: defaultdict(set))
        for statement in (s for s in self.statements if "USE_HIP" not in s.body.text):
            branch = statement.branch
            while branch and "USE_HIP" in (branch.previous or branch).test:
                branch = branch.outer
            words = {word.text for word in words_of(statement.body.text)}
            first = branch and (branch.previous or branch)
            if branch and first and statement.kind is not Kind.CONDITIONAL:
                new = words - known[statement.name] if statement.name else words
                others = (w for w in new if not w.startswith(("-I", "-L", "-Wl,-rpath")))
                added[first.start][branch.start].update((statement.name, w) for w in others)
            if not first or not _probes_toolkit(self.expand(first.test)):
                known[statement.name] |= words
        return {start for start, by_branch in added.items() if _are_alike(*by_branch.values())}


def _are_alike(first: set[tuple[str, str]], *others: set[tuple[str, str]]) -> bool:
    """A conditional with only one branch is compared with doing nothing."""
    return all(first == other for other in others) if others else not first


def _sources_by_stem(project: Project) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    for path in project.glob(*SOURCES):
        by_stem[posixpath.splitext(paths.last_part(path))[0]].append(path)
    return by_stem


def _starts_cuda_builds(project: Project, folder: str) -> bool:
    names = (paths.join(folder, name) for name in ("GNUmakefile", "makefile", "Makefile"))
    order = (x for name in filter(project.has, names) for x in project.fact(_reading_order, name))
    text = "\n".join(f"{statement.name} {statement.body.text}" for _, statement in order)
    return bool(re.search(r"\bmake\b|\$[({]MAKE[)}]", text) and re.search("(?i)nvcc", text))


def _probes_toolkit(test: str) -> bool:
    looks = re.search(r"\$\((?:wildcard|shell (?:which|command -v|type|test|\[)) ", test)
    return bool(looks) and ("nvcc" in test or flags.is_in_toolkit(test))


def is_error(statement: Statement) -> bool:
    return statement.kind is Kind.OTHER and statement.body.text.lstrip().startswith("$(error ")


def family_of(makefile: Makefile) -> Family:
    project = makefile.project
    entries = project.fact(_entries).get(makefile.path) or [makefile.path]
    return project.fact(Family, tuple(entries))


def _entries(project: Project) -> dict[str, list[str]]:
    """For each file, those that `make` starts from and that read it."""
    files = project.glob(*MAKEFILES)
    read = {file: {path for path, _ in project.fact(_reading_order, file)} for file in files}
    included = {path for file, reached in read.items() for path in reached - {file}}
    entries = defaultdict(list)
    for file in files:
        for path in read[file] if file not in included else ():
            entries[path].append(file)
    return entries


def _reading_order(project: Project, entry: str) -> list[tuple[str, Statement]]:
    return list(_read(project, entry, posixpath.dirname(entry), {entry}))


def _read(
    project: Project, path: str, folder: str, seen: set[str]
) -> Iterator[tuple[str, Statement]]:
    for statement in _statements(project, path):
        yield path, statement
        for included in _included(project, statement, folder, path):
            if included not in seen:
                seen.add(included)
                yield from _read(project, included, folder, seen)


def _always_included(project: Project, entry: str) -> set[str]:
    folder = posixpath.dirname(entry)
    plain = [statement for statement in _statements(project, entry) if not statement.depth]
    return {path for statement in plain for path in _included(project, statement, folder, entry)}


def _statements(project: Project, path: str) -> list[Statement]:
    makefile = project.source(path, Makefile)
    return makefile.statements if makefile and makefile.code is makefile.data else []


def _included(project: Project, statement: Statement, folder: str, path: str) -> Iterator[str]:
    for word in words_of(statement.body.text) if statement.kind is Kind.INCLUDE else ():
        # A variable in front nearly always names a folder at or above the Makefile.
        tail = re.sub(r"^.*[)}]/?", "", word.text)
        starts = [folder] if tail == word.text else paths.folders_above(path)
        candidates = (posixpath.normpath(posixpath.join(start, tail)) for start in starts)
        if found := next(filter(project.has, candidates), None):
            yield found
