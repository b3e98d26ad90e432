"""The steps of a CUDA build that hipcc does in another way: device links, archives, cubins."""

import re
from collections.abc import Sequence

from rocm_migrate.hipify.build.make.family import SOURCE_FILE, Command, Family, variable_named
from rocm_migrate.hipify.catalog.flags import Swap
from rocm_migrate.languages.make import Statement
from rocm_migrate.languages.words import Word

C_STANDARD = "-std=gnu17"
_NO_PROGRAM = r"--?(?:c|dc|compile|device-c|dlink|device-link|lib|M|MM|E|ptx|cubin|fatbin|version)"


def whole_replacement(family: Family, statement: Statement, command: Command) -> Swap | None:
    """The replacement for an nvcc command that only combines objects."""
    texts = command.texts
    options = {text.lstrip("-") for text in texts if text.startswith("-")}
    if not command.is_nvcc or "-o" not in texts[:-1]:
        return None
    at = texts.index("-o")
    output, rest = texts[at + 1], texts[1:at] + texts[at + 2 :]
    if re.search(SOURCE_FILE, family.inputs(statement, " ".join(rest))):
        return None
    if is_device_link(command):
        # hipcc links device code with the program, so this object stays empty.
        return Swap(0, len(texts), ("cc", "-x", "c", "-c", "/dev/null", "-o", output))
    objects = [text for text in rest if re.search(r"\.o\b", family.inputs(statement, text))]
    if "lib" in options and objects:
        return Swap(0, len(texts), ("$(AR)", "rcs", output, *objects))
    return None


def is_device_link(command: Command) -> bool:
    return command.is_nvcc and any(re.fullmatch(r"--?d(?:evice-)?link", t) for t in command.texts)


def links_with_hipcc(family: Family, statement: Statement, command: Command) -> bool:
    if not command.is_nvcc:
        return links_device_code(family, statement, command)
    words = family.expand(" ".join(command.texts)).split()
    return not any(re.fullmatch(_NO_PROGRAM, word) for word in words)


def searches_for_nvcc(family: Family, words: Sequence[Word]) -> list[Swap]:
    """Makes `which nvcc` in a recipe look for hipcc."""
    texts = [word.text.lstrip("@+-(!") for word in words]
    return [
        Swap(at, at + 1, ("$(HIPCC)",))
        for at, text in enumerate(texts)
        if at
        and (texts[at - 1] in ("which", "type") or texts[max(at - 2, 0) : at] == ["command", "v"])
        and (family.spells_out_nvcc(text) or variable_named(text) in family.compilers)
    ]


def takes_mpi_from_its_host_compiler(family: Family, text: str) -> bool:
    """Whether nvcc is told to use an MPI wrapper, which adds MPI's headers and libraries."""
    given = re.search(r"-(?:ccbin|-compiler-bindir)[= ]+(\S+)", text)
    programs = family.expand(given[1]).split() if given else []
    return bool(programs) and all(re.search(r"(?:^|/)mpi\w", program) for program in programs)


def code_objects(command: Command) -> list[Swap]:
    """Replaces cubins by code objects, which load in the same way. PTX needs a manual port."""
    texts = command.texts if command.is_nvcc and "-o" in command.texts else []
    positions = (at for at, text in enumerate(texts) if re.fullmatch(r"--?(?:cubin|fatbin)", text))
    return [Swap(at, at + 1, ("--genco",)) for at in positions]


def links_device_code(family: Family, statement: Statement, command: Command) -> bool:
    """Whether a host compiler links relocatable device code, which only hipcc can."""
    if command.is_nvcc or not family.uses_rdc:
        return False
    inputs = family.inputs(statement, " ".join(command.texts)).split()
    return "-c" not in inputs and any(w.startswith(("-lcudart", "-lamdhip")) for w in inputs)


def links_without_llvm_openmp(family: Family, statement: Statement, command: Command) -> bool:
    """Whether GCC would add its own OpenMP library to a link, where hipcc's objects need LLVM's."""
    if command.is_nvcc or not family.gives_nvcc_openmp:
        return False
    inputs = family.inputs(statement, " ".join(command.texts)).split()
    links_gpu_code = "-c" not in inputs and any(word.startswith("-lcuda") for word in inputs)
    return links_gpu_code and "-lgomp" not in inputs


def gives_c_a_cpp_standard(family: Family, statement: Statement, command: Command) -> bool:
    """Whether a C file gets a C++ standard. nvcc ignores that, and hipcc refuses it."""
    inputs = family.inputs(statement, " ".join(command.texts))
    has_c = command.is_nvcc and re.search(r"[\w%]\.c(?:\s|$)", inputs)
    if not has_c or re.search(r"(?<!\S)--?x[ =]?(?:cu|hip|c\+\+)(?!\S)", inputs):
        return False
    return "-std=c++" in inputs and C_STANDARD not in command.texts


def compiles_only_c(family: Family, statement: Statement, command: Command) -> bool:
    inputs = family.inputs(statement, " ".join(command.texts))
    return set(re.findall(SOURCE_FILE, inputs)) == {".c"} and "-x" not in inputs.split()
