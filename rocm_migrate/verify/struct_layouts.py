"""Compares the size and alignment of the structs that C files and kernels share."""

import re
import uuid
from dataclasses import replace

from rocm_migrate.hipify.analysis.shared_structs import Sharing, Struct
from rocm_migrate.hipify.analysis.units import Unit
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
    in_c = _measure(compiler, sharing.c, sharing.structs, None)
    if isinstance(in_c, Error):
        return replace(check, error=in_c)
    for_gpu = _measure(compiler, sharing.gpu, sharing.structs, arch)
    if isinstance(for_gpu, Error):
        return replace(check, error=for_gpu)
    for struct, c, gpu in zip(sharing.structs, in_c, for_gpu, strict=True):
        if c != gpu:
            text = (
                f"{struct.type} has size {c[0]} and alignment {c[1]} in {sharing.c.hip}, but "
                f"size {gpu[0]} and alignment {gpu[1]} in {sharing.gpu.hip}"
            )
            error = Error(text, struct.path, struct.line)
            return replace(check, status=Status.FAILED, error=error, advice=_ADVICE)
    return replace(check, status=Status.PASSED)


def _measure(
    compiler: Compiler, unit: Unit, structs: list[Struct], arch: str | None
) -> list[tuple[int, int]] | Error:
    """Nothing is run: the numbers are the lengths of two arrays in the compiler's output."""
    if not compiler.tools.hipcc:
        return Error(NO_HIPCC)
    probe = compiler.ported.with_name(f"{uuid.uuid4().hex}.probe")
    arrays = (
        f"char layout_size_{n}[sizeof({s.type})], layout_align_{n}[__alignof__({s.type})];\n"
        for n, s in enumerate(structs)
    )
    probe.write_bytes(
        b'#include "%s"\n%s' % (bytes(compiler.ported / unit.hip), "".join(arrays).encode())
    )
    flags = compiler.for_target(own_flags(unit), unit, arch) + ["--cuda-host-only"] * bool(arch)
    command = [
        compiler.tools.hipcc,
        *flags,
        *compiler.search_flags(unit),
        "-O0",
        "-S",
        "-emit-llvm",
    ]
    outcome = compiler.runner.run(
        [*command, "-o", "-", str(probe)], compiler.limit, cwd=compiler.ported
    )
    numbers = dict(re.findall(r"@layout_(\w+) = [^\[\n]*\[(\d+) x i8\]", outcome.stdout))
    if len(numbers) != 2 * len(structs):
        return first_error(outcome, compiler.ported)
    return [(int(numbers[f"size_{n}"]), int(numbers[f"align_{n}"])) for n in range(len(structs))]
