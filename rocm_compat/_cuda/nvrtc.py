"""`cuda.nvrtc`, on hiprtc. Its "PTX" and "cubin" are AMD code that `cuModuleLoadData` takes."""

from __future__ import annotations

import base64
import ctypes
import enum
import os
from typing import Any, Sequence

from .._device import DeviceError, buffer_span
from .._kernels.compiler import compile_source
from .._unsupported import refuse
from .modules import IMAGE_START


class nvrtcResult(enum.IntEnum):
    NVRTC_SUCCESS = 0
    NVRTC_ERROR_INVALID_INPUT = 3
    NVRTC_ERROR_INVALID_PROGRAM = 4
    NVRTC_ERROR_COMPILATION = 6
    NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID = 10


_SUCCESS = nvrtcResult.NVRTC_SUCCESS


class nvrtcProgram:
    def __init__(self, source: str, name: str, headers: dict[str, str]) -> None:
        self.source, self.name, self.headers = source, name, headers
        self.name_expressions: list[str] = []
        self.lowered_names: dict[str, bytes] = {}
        self.image = self.log = b""


def _texts(items: Sequence[bytes] | None, count: int) -> list[str]:
    return [os.fsdecode(item) for item in (items or ())[:count]]


def _write(text: bytes, buffer: Any) -> tuple[Any, ...]:
    """cuda-python writes into the buffer even if it is `bytes`."""
    address, room = buffer_span(buffer)
    if room <= len(text):
        return (nvrtcResult.NVRTC_ERROR_INVALID_INPUT,)
    ctypes.memmove(address, text, len(text) + 1)
    return (_SUCCESS,)


def nvrtcGetErrorString(result: nvrtcResult) -> tuple[Any, ...]:
    return _SUCCESS, nvrtcResult(result).name.encode()


def nvrtcVersion() -> tuple[Any, ...]:
    return _SUCCESS, 12, 6


def nvrtcCreateProgram(
    src: bytes,
    name: bytes | None,
    numHeaders: int,
    headers: Sequence[bytes] | None,
    includeNames: Sequence[bytes] | None,
) -> tuple[Any, ...]:
    files = dict(zip(_texts(includeNames, numHeaders), _texts(headers, numHeaders)))
    file = os.path.basename(os.fsdecode(name or b"")) or "default_program"
    return _SUCCESS, nvrtcProgram(src.decode(errors="replace"), file, files)


def nvrtcDestroyProgram(prog: nvrtcProgram) -> tuple[Any, ...]:
    return (_SUCCESS,)


def nvrtcAddNameExpression(prog: nvrtcProgram, name_expression: bytes) -> tuple[Any, ...]:
    prog.name_expressions.append(name_expression.decode())
    return (_SUCCESS,)


def nvrtcCompileProgram(
    prog: nvrtcProgram, numOptions: int, options: Sequence[bytes] | None
) -> tuple[Any, ...]:
    flags = _texts(options, numOptions)
    try:
        compiled = compile_source(
            prog.source, flags, prog.name, prog.headers, prog.name_expressions
        )
    except DeviceError as error:
        prog.log = str(error).encode()
        return (nvrtcResult.NVRTC_ERROR_COMPILATION,)
    prog.image = IMAGE_START + base64.b64encode(compiled.code)
    prog.log, prog.lowered_names = compiled.log.encode(), compiled.lowered_names
    return (_SUCCESS,)


def nvrtcGetLoweredName(prog: nvrtcProgram, name_expression: bytes) -> tuple[Any, ...]:
    name = prog.lowered_names.get(name_expression.decode())
    return _SUCCESS if name else nvrtcResult.NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID, name


def nvrtcGetProgramLogSize(prog: nvrtcProgram) -> tuple[Any, ...]:
    return _SUCCESS, len(prog.log) + 1


def nvrtcGetProgramLog(prog: nvrtcProgram, log: Any) -> tuple[Any, ...]:
    # Python shares each `bytes` of length 1, so an empty log must not be written into one.
    return _write(prog.log, log) if prog.log else (_SUCCESS,)


def nvrtcGetPTXSize(prog: nvrtcProgram) -> tuple[Any, ...]:
    return _SUCCESS if prog.image else nvrtcResult.NVRTC_ERROR_INVALID_PROGRAM, len(prog.image) + 1


def nvrtcGetPTX(prog: nvrtcProgram, ptx: Any) -> tuple[Any, ...]:
    return _write(prog.image, ptx) if prog.image else (nvrtcResult.NVRTC_ERROR_INVALID_PROGRAM,)


nvrtcGetCUBINSize, nvrtcGetCUBIN = nvrtcGetPTXSize, nvrtcGetPTX

__all__ = [name for name in dir() if name.startswith("nvrtc")]


def __getattr__(name: str) -> Any:
    refuse("nvrtc", name)
