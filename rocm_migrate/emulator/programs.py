"""Explains why a program cannot run, in cases where the system would give no useful message."""

import mmap
import os
import shutil
import struct
from collections.abc import Mapping
from pathlib import Path

_HEADER = struct.Struct("<18xH12xQQ6xHHHH2x")
_SEGMENT = struct.Struct("<8xQ16xQ")
_X86_64, _I386, _AMD_GPU = 62, 3, 224
_BUNDLES = (b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB")
_ONLY_GPU_CODE = "contains only GPU code. Run the host program that loads it."
_CUT_SHORT = "is cut short. Build or copy it again."


def why_it_cannot_run(program: str, folder: Path, env: Mapping[str, str]) -> str | None:
    file = folder / program if "/" in program else shutil.which(program, path=env.get("PATH"))
    if not file or not Path(file).is_file():
        hint = f" For the file in this folder, write ./{program}." if not file else ""
        return f"{program} was not found.{hint if (folder / program).is_file() else ''}"
    if not Path(file).stat().st_size:
        return f"{program} is empty. Build it again."
    with open(file, "rb") as opened, mmap.mmap(opened.fileno(), 0, prot=mmap.PROT_READ) as data:
        problem = _problem_in(data)
    if not problem and not os.access(file, os.X_OK):
        problem = "is not executable. Link it into a program, or allow that with `chmod +x`."
    return problem and f"{program} {problem}"


def _problem_in(data: mmap.mmap) -> str | None:
    if data[:32].startswith(_BUNDLES):
        return _ONLY_GPU_CODE
    if data[:4] != b"\x7fELF":
        is_binary = b"\0" in data[:128] and data[:2] != b"#!"
        return "is not a Linux program or a script. Build it with hipcc." if is_binary else None
    try:
        machine, segments, sections, segment_size, segment_count, section_size, section_count = (
            _HEADER.unpack_from(data)
        )
        if machine == _AMD_GPU:
            return _ONLY_GPU_CODE
        if machine != _X86_64:
            return None if machine == _I386 else "is for another processor. Build it for x86-64."
        starts = (segments + index * segment_size for index in range(segment_count))
        ends = [sum(_SEGMENT.unpack_from(data, start)) for start in starts]
    except (struct.error, OverflowError):
        return _CUT_SHORT
    if max([*ends, sections + section_size * section_count]) > len(data):
        return _CUT_SHORT
    # The names of the sections come just before their table.
    names = data[max(sections - 4096, 0) : sections]
    if b".nv_fatbin\0" in names and b".hip_fatbin\0" not in names:
        return "was built by nvcc, for NVIDIA GPUs. Port the project, and build it with hipcc."
    return None
