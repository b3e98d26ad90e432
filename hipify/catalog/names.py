"""The name table: each name of CUDA and its libraries, and its equivalent in HIP, if any."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rocm_migrate.system.search import Patterns

DATA = Path(__file__).with_name("data")

API_NAME = re.compile(
    r"(?:make_)?cu(?:da)?[A-Z]|CU[a-z_]|CU(?:DA|DART|BLAS|BLASLT|FFT|RAND|SPARSE|SOLVER)_"
    r"|cu(?:blas|fft|rand|sparse|solver)|curand$|nv(?:rtc|tx)[A-Z]|NV(?:RTC|TX)_"
    r"|(?:__)?nv_(?:bfloat|half|fp8)|__NV_(?:E\d|SAT|NOSAT)"
)
"""The shape of a name in NVIDIA's APIs. Programs give their own names this shape too."""
CUDA_WORD = Patterns(
    [
        rb"cu(?:da[A-Z_#:]|blas|fft|rand|sparse|solver|dnn|b::|tlass::)|\bcu[A-Z]|\bCU[a-z_]"
        rb"|CUDA|CU(?:BLAS|FFT|RAND|SPARSE|SOLVER)|nv(?:tx|rtc|ml|jpeg)[A-Z]|nv_[bhf]|npp[is][A-Z]"
        rb"|__(?:device__|global__|shfl|NVCC__|syncwarp|ballot)|thrust::"
    ]
)
"""A quick test of a file's bytes, so that most C++ files need no further work."""
HALF_TYPES = ("half", "half2", "__half", "__half2")
BFLOAT16_TYPES = ("nv_bfloat16", "nv_bfloat162", "__nv_bfloat16", "__nv_bfloat162")
PAIR_TYPES = tuple(name for name in (*HALF_TYPES, *BFLOAT16_TYPES) if name.endswith("2"))
ARITHMETIC_TYPES = ("float", "double", "int", "unsigned", "unsigned int", "short", "char", "long")
_COMPONENTS = "char uchar short ushort int uint long ulong longlong ulonglong float double".split()
VECTOR_TYPES = tuple(f"{component}{size}" for component in _COMPONENTS for size in "1234")
VECTOR_TYPE = f"(?:{'|'.join(_COMPONENTS)})[1-4]"


class NameTable(NamedTuple):
    hip_version: str
    equivalents: dict[str, str]
    missing: frozenset[str]
    renamed_by_torch: frozenset[str]
    argument_counts: dict[str, list[int]]
    """How many arguments a HIP function takes, where CUDA's also takes another number."""
    later: dict[str, tuple[str, str]]
    """For a missing name that a later release has: HIP's name for it, and that release."""


@cache
def table() -> NameTable:
    title, *lines = (DATA / "names.tsv").read_text(encoding="ascii").splitlines()
    rows = [line.split("\t") for line in lines]
    later = {row[0]: (row[1], row[4]) for row in rows if len(row) > 4}
    rows = [row[:1] if row[0] in later else row for row in rows]
    return NameTable(
        later=later,
        hip_version=title.partition(" for HIP ")[2].partition(". ")[0],
        equivalents={row[0]: row[1] for row in rows if len(row) > 1},
        missing=frozenset(row[0] for row in rows if len(row) == 1),
        renamed_by_torch=frozenset(row[0] for row in rows if row[2:3] == ["torch"]),
        argument_counts={row[0]: [*map(int, row[3].split())] for row in rows if len(row) > 3},
    )
