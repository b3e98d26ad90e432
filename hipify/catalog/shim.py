"""What a fix can add to the HIP build: a shim, which is a few lines of C++, or an alias."""

import re
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from rocm_migrate.api import Need

_FOLDER = Path(__file__).parent.with_name("shims")
GUARD_PREFIX = "CUDA_TO_HIP_"
OPENING = re.compile(rf"((?:!?defined\(\w+\) && )?)!defined\({GUARD_PREFIX}(\w+)\)")
"""The condition around a shim: its readers, and its name in capitals."""
SELECTOR = "HIP_OR_CUDA"
"""The macro that gives its first argument in the HIP build, and its second in NVIDIA's."""


class Readers(Enum):
    """The compilers that can read a shim, each with the start of the `#if` that picks them."""

    ALL = ""
    C = "!defined(__cplusplus) && "
    CXX = "defined(__cplusplus) && "
    HIPCC = "defined(__HIPCC__) && "


@dataclass(frozen=True)
class Shim(Need):
    """Definitions that only the HIP build reads. The file's layout decides where they go."""

    name: str
    code: str | None = None
    """None for a built-in shim, whose code is in `hipify/shims/NAME.h`."""
    readers: Readers = Readers.HIPCC
    supplies: tuple[str, ...] = ()
    """The names that HIP lacks altogether and this defines."""
    uses: tuple["Shim", ...] = ()
    is_heavy: bool = False
    """Too slow to compile for the alias header, so it goes in the files that need it."""
    is_separate: bool = False
    """Too long to read among a project's own lines, so it is a generated header of its own."""
    corrects: tuple[str, ...] = ()
    """The functions that HIP has too, with different results or for fewer types."""
    takes_over: tuple[str, ...] = ()
    """The functions whose meaning it changes. It must not reach a call that is left unfixed."""

    def __post_init__(self) -> None:
        if not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError(f"the name of a shim must be a C identifier, and {self.name!r} is not")

    @property
    def guard(self) -> str:
        """The macro that shows that it is present."""
        return GUARD_PREFIX + self.name.upper()

    @property
    def definitions(self) -> str:
        if self.code is not None:
            return self.code
        return (_FOLDER / f"{self.name}.h").read_text(encoding="ascii")

    @property
    def header(self) -> str:
        """The name of a separate shim's header, which is beside the file that includes it."""
        return f"{self.guard.lower()}.h"

    @property
    def text(self) -> str:
        """Its code, guarded so that several files may contain it."""
        code = f'#include "{self.header}"' if self.is_separate else self.definitions
        opening = f"#if {self.readers.value}!defined({self.guard})\n#define {self.guard}\n"
        return f"{opening}{code.rstrip()}\n#endif\n"


@dataclass(frozen=True)
class Alias(Need):
    """`#define cuda hip`, which only the HIP build reads."""

    cuda: str
    hip: str


def each(pattern: str, words: str) -> tuple[str, ...]:
    """The names that a pattern gives with each of these words in its `{}`."""
    return tuple(pattern.format(word) for word in words.split())


PREFERRED = Shim("preferred")
"""Makes clang choose an overload over HIP's own, with no macro that could affect ROCm."""
