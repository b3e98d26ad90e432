"""The `USE_HIP` blocks of a Makefile: one at the top, and one at the end for host code."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rocm_migrate.api import Edit, Need, Note, Planner
from rocm_migrate.hipify.build.make.family import SWITCH_MARK, Family
from rocm_migrate.hipify.build.sides import Side, side_of
from rocm_migrate.hipify.catalog import flags, link_names
from rocm_migrate.languages.make import Kind, Makefile, Statement

IF_HIP = "ifeq ($(USE_HIP),1)"
HIPCC = f"$(HIPCC) $({SWITCH_MARK})"
HOST_FLAGS = "$(HIP_CPPFLAGS)"
LINK_FLAGS = "$(HIP_LDFLAGS)"
MARK_OBJECTS = "$(call hip_inputs,"
OPENMP_LIBRARY = "$(HIP_OPENMP)"
HAS_THRUST = "$(call hip_has_thrust,"
_ROCM_PATH = "ROCM_PATH ?= /opt/rocm"
_COMPILER = (
    "HIPCC ?= $(firstword $(wildcard $(ROCM_PATH)/bin/hipcc) hipcc)",
    f"{SWITCH_MARK} = -DUSE_HIP -fPIC $(addprefix --offload-arch=,$(HIP_ARCH))",
    f"{SWITCH_MARK} += {' '.join(flags.LIKE_NVCC)}",
    "export HIP_PLATFORM = amd",
)
_DEFINITIONS = {
    HOST_FLAGS: "HIP_CPPFLAGS = -DUSE_HIP -D__HIP_PLATFORM_AMD__ -I$(ROCM_PATH)/include",
    LINK_FLAGS: "HIP_LDFLAGS = -L$(ROCM_PATH)/lib -Wl,-rpath,$(ROCM_PATH)/lib",
    MARK_OBJECTS: "hip_inputs = $(foreach f,$1,$(if $(filter %.o %.a %.so,$f),-x none) $f)",
    OPENMP_LIBRARY: "HIP_OPENMP = -L$(ROCM_PATH)/llvm/lib -Wl,-rpath,$(ROCM_PATH)/llvm/lib -lomp",
    HAS_THRUST: "hip_has_thrust = $(filter $(HIP_THRUST_SOURCES),$(notdir $1))",
}
_HOW_TO_BUILD = Note(
    "Build for AMD GPUs with `make USE_HIP=1 HIP_ARCH=gfx942`; without `HIP_ARCH`, hipcc builds "
    "for the GPUs in the machine."
)


def switch_needs(family: Family, text: str = "", lines: Iterable[str] = ()) -> list[Need]:
    """The switch, with these further lines and the variables that `text` uses."""
    wanted = [line for name, line in _DEFINITIONS.items() if name in text]
    if family.has_rocm_branches:
        wanted.append(f"{SWITCH_MARK} += -DUSE_ROCM")
        wanted += ["HIP_CPPFLAGS += -DUSE_ROCM"] * (HOST_FLAGS in text)
    if any(map(_exports_everything, family.statements)):
        wanted.append("unexport ROCM_PATH")  # hipcc would trust the default, which may be wrong
    if family.c_code_uses_cuda:  # clang looks in ROCm's folder by itself only for HIP sources
        wanted.append(f"{SWITCH_MARK} += -idirafter$(ROCM_PATH)/include")
    if family.uses_rdc:
        wanted.append(f"{SWITCH_MARK} += -fgpu-rdc")
    if link_names.needs_roctx(family.headers):
        wanted.append(f"{SWITCH_MARK} += -lroctx64 -Wno-unused-command-line-argument")
    return [*(Switch(path, (*wanted, *lines)) for path in family.homes), _HOW_TO_BUILD]


def _exports_everything(statement: Statement) -> bool:
    is_bare = statement.kind is Kind.OTHER and statement.body.text.strip() == "export"
    return is_bare or statement.targets == ".EXPORT_ALL_VARIABLES"


@dataclass(frozen=True)
class Switch(Need):
    """The block at the top of a Makefile, which contains at least these lines."""

    path: str
    lines: tuple[str, ...]

    @classmethod
    def meet(cls, needs: Sequence[Switch], plan: Planner) -> None:
        by_path: dict[str, set[str]] = defaultdict(set)
        for need in needs:
            by_path[need.path].update(need.lines)
        for path, lines in by_path.items():
            if makefile := plan.project.source(path, Makefile):
                plan.edit(path, _switch_edits(makefile, sorted(lines, key=_order)))


def _order(line: str) -> tuple[str, bool, str]:
    """Sorts by the first word, with a variable's `=` before its `+=`."""
    return line.split()[0], " += " in line, line


def _switch_edits(makefile: Makefile, lines: list[str]) -> list[Edit]:
    statements = makefile.statements
    present = [s for s in statements if side_of(s) is Side.HIP]
    if mark := next((s for s in present if s.name == SWITCH_MARK), None):
        written = {makefile.chars[s.start : s.end].strip() for s in present}
        block = statements[statements.index(mark) :]
        closing = next((s for s in block if s.kind is Kind.CONDITIONAL), block[-1])
        missing = "".join(f"{line}\n" for line in lines if line not in written)
        return [makefile.insert(closing.start, missing)] if missing else []
    comment = "# For AMD GPUs: make USE_HIP=1 HIP_ARCH=gfx942"
    text = "\n".join([comment, IF_HIP, _ROCM_PATH, *_COMPILER, *lines, "endif", "", ""])
    return [makefile.insert(_top(makefile), text, rank=-1)]


def _top(makefile: Makefile) -> int:
    """The offset after the opening comments, but before one about the first statement."""
    chars = makefile.chars
    first = next((s for s in makefile.statements if not chars.startswith(".POSIX", s.start)), None)
    if first is None:
        return makefile.start
    line = top = makefile.line_at(first.start)
    while top > 1 and makefile.text(makefile.line_span(top - 1)).startswith("#"):
        top -= 1
    is_licence = top == 1 and line - top > 2
    return makefile.line_span(line if is_licence else top)[0]


@dataclass(frozen=True)
class HostFlags(Need):
    """Gives a variable HIP's flags, at the end, where no later assignment can undo it."""

    path: str
    variable: str

    @classmethod
    def meet(cls, needs: Sequence[HostFlags], plan: Planner) -> None:
        for path in dict.fromkeys(need.path for need in needs):
            if makefile := plan.project.source(path, Makefile):
                names = sorted(need.variable for need in needs if need.path == path)
                lines = [f"override {name} += {HOST_FLAGS}" for name in names]
                gap = "" if makefile.chars.endswith("\n") else "\n"
                gap += "" if makefile.chars.endswith(("\n\n", "\n\r\n")) else "\n"
                text = gap + "\n".join([IF_HIP, *lines, "endif", ""])
                plan.edit(path, [makefile.insert(len(makefile.code), text, rank=2)])
