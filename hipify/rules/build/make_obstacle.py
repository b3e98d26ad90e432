"""A Makefile does something that the HIP build has no equivalent for.

```diff
Makefile:
  app: app.cu
!     nvcc -o $@ $< -lcudnn
```

That is a library such as cuDNN, PTX output, a test for the CUDA toolkit or its version, an MPI
wrapper as nvcc's host compiler, or relocatable device code that hipcc does not get to link.
 An Automake template gets one finding for the
whole file. So does any Makefile under `--layout hip`, which ports no build.

It does not block under an option that is off by default, or for PTX that `make` writes only
on request. A template does not block if CMake or Make builds the same sources.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, file_rule
from rocm_migrate.hipify.analysis.own_port import own_port
from rocm_migrate.hipify.build.make import steps, thrust
from rocm_migrate.hipify.build.make.family import Family, family_of, is_error
from rocm_migrate.hipify.build.make.goals import is_run_by_default
from rocm_migrate.hipify.build.make.port import (
    TRIGGER,
    is_backup,
    is_ported_here,
    is_template,
    port_of,
)
from rocm_migrate.hipify.build.make.switch import HAS_THRUST
from rocm_migrate.hipify.build.optional import is_optional_in_make
from rocm_migrate.hipify.build.sides import Side, is_shared, side_of
from rocm_migrate.hipify.build.unported import is_unbuilt
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.languages.make import MAKEFILES, Kind, Makefile, Statement, words_of

_WRITES_DEVICE_CODE = re.compile(r"\s--?(?:ptx|cubin|fatbin)\b")
_NO_VERSION = (
    "This asks nvcc for its version, and the HIP build gets no answer. Check which branches it "
    "then takes, and set the value under USE_HIP if they are wrong."
)


@file_rule(MAKEFILES, model=Makefile, trigger=(*TRIGGER, "nvc++", "nvfortran"))
def make_obstacle(makefile: Makefile) -> Iterator[Finding]:
    family = family_of(makefile)
    shared = [statement for statement in makefile.statements if side_of(statement) is Side.BOTH]
    if is_ported_here(makefile):
        # A statement that got a HIP branch carries its obstacles over into that branch.
        for statement in (s for s in makefile.statements if side_of(s) in (Side.BOTH, Side.HIP)):
            for message in dict.fromkeys(_obstacles(_for_hip(makefile, statement), family)):
                yield makefile.manual(statement.span, message, blocking=_stops(statement, family))
            if _asks_for_the_version(statement.body.text, family):
                yield makefile.manual(statement.span, _NO_VERSION, blocking=False)
        for statement in filter(is_shared, makefile.statements):
            for message in _lost_steps(makefile, statement, family):
                yield makefile.manual(statement.span, message, blocking=_stops(statement, family))
        return
    first = next((s for s in shared if re.search(r"(?i)nvcc", s.name + s.body.text)), None)
    if first is None or is_backup(makefile) or own_port(makefile.project, makefile.path):
        return
    where = first.start, first.end
    if is_template(makefile):
        sources = [path for path in family.sources if path.endswith(".cu")]
        yield makefile.manual(
            where,
            "This template runs nvcc, which ROCm lacks. Add a `configure` option for hipcc.",
            blocking=not sources or any(is_unbuilt(makefile.project, path) for path in sources),
        )
    elif family.builds_an_extension:
        yield makefile.manual(
            where,
            "These sources belong to a PyTorch extension, and only its hipify translates them. On "
            "ROCm, build them with torch.utils.cpp_extension.",
            blocking=False,
        )
    elif makefile.project.settings.layout == "hip":
        yield makefile.manual(
            where,
            "--layout hip leaves this build on nvcc. Add rules that give the .hip files to hipcc, "
            "or use --layout single-source, which adds USE_HIP=1.",
        )


def _stops(statement: Statement, family: Family) -> bool:
    is_for_reading = statement.kind is Kind.RECIPE and _WRITES_DEVICE_CODE.search(
        statement.body.text
    )
    if is_for_reading and not is_run_by_default(statement, family):
        return False
    return not is_optional_in_make(statement, family)


def _for_hip(makefile: Makefile, statement: Statement) -> Statement:
    translation = (
        port_of(makefile).translation(statement) if statement.kind is Kind.RECIPE else None
    )
    if translation is None:
        return statement
    return statement._replace(body=statement.body._replace(text=translation.text))


def _obstacles(statement: Statement, family: Family) -> Iterator[str]:
    text = statement.body.text
    if statement.kind is Kind.ASSIGNMENT:
        words = [word.text for word in words_of(text)]
        for_nvcc = statement.name in family.nvcc_variables
        yield from (message for _, message in flags.obstacles(words, for_nvcc))
        if statement.name in family.library_variables:
            yield from filter(None, map(link_names.obstacle, words))
    for command in family.commands(statement):
        yield from (message for _, message in flags.obstacles(command.texts, command.is_nvcc))
        if steps.gives_c_a_cpp_standard(family, statement, command):
            yield "hipcc refuses a C++ standard for a .c file. Compile that file on its own."
        if steps.links_device_code(family, statement, command):
            yield (
                "Only hipcc can link relocatable device code. Under HIP, link this with "
                "$(HIPCC) $(HIPCC_FLAGS)."
            )
    following = family.toolkit_checks.get(statement)
    if following and not is_error(following):
        yield (
            "This tests for the CUDA toolkit, which a ROCm machine lacks. Make USE_HIP=1 take "
            "the branch that builds for the GPU."
        )
    if re.search(r"(?<![\w.-])(?:nvc\+\+|nvfortran)(?![\w.+-])", text):
        yield (
            "This compiler is from NVIDIA's HPC SDK, and builds for no AMD GPU. For OpenMP "
            "offloading, use ROCm's amdclang++ or amdflang with --offload-arch."
        )
    if re.search(r"pkg-config[^`)]* cu(?:da|blas)", text):
        yield "pkg-config has no CUDA on a ROCm machine. Under USE_HIP, name ROCm's libraries."


def _lost_steps(makefile: Makefile, statement: Statement, family: Family) -> Iterator[str]:
    """What a statement did for CUDA, and nothing does for HIP once the statement is ported."""
    is_dropped = any(map(steps.is_device_link, family.commands(statement)))
    is_dropped = is_dropped and "/dev/null" in _for_hip(makefile, statement).body.text
    if is_dropped and not port_of(makefile).links_with_hipcc and not _has_hip_link(family):
        yield (
            "HIP has no separate device link, and no command here links with hipcc instead. Under "
            "USE_HIP, link the program or a shared library with $(HIPCC) $(HIPCC_FLAGS)."
        )
    needs_mpi = steps.takes_mpi_from_its_host_compiler(family, statement.body.text)
    commands = family.commands(statement)
    needs_mpi = needs_mpi or any(thrust.loses_mpi(family, statement, c) for c in commands)
    by_hand = (line for line in family.hip_lines if HAS_THRUST not in line)
    if needs_mpi and not any(re.search(r"(?i)(?<!co)mpi", line) for line in by_hand):
        yield (
            "MPI's headers and libraries come from a wrapper here, and hipcc cannot use one. "
            "Under USE_HIP, add the flags that `mpicxx -show` prints."
        )
    if _is_library_and_prerequisite(statement, family):
        yield (
            "Under USE_HIP this variable gets linker flags instead of the library's path, and a "
            "rule has it as a prerequisite. Pass it to the linker in the recipe only."
        )


def _is_library_and_prerequisite(statement: Statement, family: Family) -> bool:
    if statement.kind is not Kind.ASSIGNMENT or "/lib" not in statement.body.text:
        return False
    words = [word.text for word in words_of(statement.body.text)]
    swaps = flags.swaps(words, family.reading(for_nvcc=False))
    files = [words[s.start] for s in swaps if s.option == "l" and words[s.start][0] != "-"]
    rules = (rule for rule in family.statements if rule.kind is Kind.RULE) if files else ()
    return any(family.expand(files[0]) in family.expand(rule.body.text) for rule in rules)


def _has_hip_link(family: Family) -> bool:
    """Whether someone has written that link by hand."""
    return any(line.startswith("$(HIPCC)") and " -c" not in line for line in family.hip_lines)


def _asks_for_the_version(text: str, family: Family) -> bool:
    asked = "$(shell" in text and re.search(
        r"(?<!\S)(\S+) +(?:--version|-V|--list-gpu-\w+)\b", text
    )
    return bool(asked and "nvcc" in family.expand(asked[1]).lower())
