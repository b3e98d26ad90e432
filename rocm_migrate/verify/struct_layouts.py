"""Compares the size and alignment of the structs that C files and kernels share."""

import hashlib
import os
import re
from dataclasses import replace

from rocm_migrate.hipify.analysis.shared_structs import Sharing
from rocm_migrate.hipify.analysis.units import Unit
from rocm_migrate.verify.cache import HIPCC, Compiled
from rocm_migrate.verify.compiling import Compiler, own_flags
from rocm_migrate.verify.diagnosis import first_error
from rocm_migrate.verify.results import Check, Error, Kind, Status
from rocm_migrate.verify.tools import NO_HIPCC

_ADVICE = (
    "Each side reads the other's fields at the wrong offsets. Give the members the same types and "
    "alignment in C as in the GPU code, for example with __attribute__((aligned(N)))."
)


def compare_layouts(compiler: Compiler, sharing: Sharing, arch: str) -> Check:
    check = Check(Kind.LAYOUT, sharing.c.hip, Status.UNCHECKED)
    if not compiler.tools.hipcc:
        return replace(check, error=Error(NO_HIPCC))
    sides = [
        _probe(compiler, sharing, sharing.c, None),
        _probe(compiler, sharing, sharing.gpu, arch),
    ]
    check = replace(check, is_reused=all(side.is_reused for side in sides))
    layouts = []
    for outcome, _ in sides:
        numbers = dict(re.findall(r"@layout_(\w+) = [^\[\n]*\[(\d+) x i8\]", outcome.stdout))
        if len(numbers) != 2 * len(sharing.structs):
            return replace(check, error=first_error(outcome, compiler.ported))
        layouts.append(
            [(numbers[f"size_{n}"], numbers[f"align_{n}"]) for n in range(len(sharing.structs))]
        )
    for struct, c, gpu in zip(sharing.structs, *layouts, strict=True):
        if c != gpu:
            text = (
                f"{struct.type} has size {c[0]} and alignment {c[1]} in {sharing.c.hip}, but "
                f"size {gpu[0]} and alignment {gpu[1]} in {sharing.gpu.hip}"
            )
            error = Error(text, struct.path, struct.line)
            return replace(check, status=Status.FAILED, error=error, advice=_ADVICE)
    return replace(check, status=Status.PASSED)


def _probe(compiler: Compiler, sharing: Sharing, unit: Unit, arch: str | None) -> Compiled:
    """Nothing is run: a size and an alignment are the lengths of two arrays in the LLVM code."""
    name = hashlib.sha256(ascii((sharing.c.hip, sharing.gpu.hip, arch)).encode()).hexdigest()
    probe = compiler.ported.with_name(f"{name}.probe")
    arrays = (
        f"char layout_size_{n}[sizeof({s.type})], layout_align_{n}[__alignof__({s.type})];\n"
        for n, s in enumerate(sharing.structs)
    )
    source = os.fsencode(f"{compiler.ported.name}/{unit.hip}")
    probe.write_bytes(b'#include "%s"\n%s' % (source, "".join(arrays).encode()))
    flags = compiler.for_target(own_flags(unit), unit, arch) + ["--cuda-host-only"] * bool(arch)
    flags += [*compiler.search_flags(unit), "-O0", "-S", "-emit-llvm"]
    command = [compiler.tools.hipcc or "hipcc", *flags, str(probe)]
    return compiler.workspace.cache.compile(HIPCC, command, compiler.ported, "-")
