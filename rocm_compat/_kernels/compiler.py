"""CUDA C++ to an AMD code object, through hiprtc's C library."""

from __future__ import annotations

import ctypes
import functools
import re
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any, Iterator, Mapping, NamedTuple, Sequence

from .. import _rocm
from .._device import DeviceError
from .headers import HEADERS, prelude
from .modules import CompileError, gpu

_TEXTS = POINTER(c_char_p)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "hiprtcAddNameExpression": (c_void_p, c_char_p),
    "hiprtcCompileProgram": (c_void_p, c_int, _TEXTS),
    "hiprtcCreateProgram": (POINTER(c_void_p), c_char_p, c_char_p, c_int, _TEXTS, _TEXTS),
    "hiprtcDestroyProgram": (POINTER(c_void_p),),
    "hiprtcGetCode": (c_void_p, c_char_p),
    "hiprtcGetCodeSize": (c_void_p, POINTER(c_size_t)),
    "hiprtcGetLoweredName": (c_void_p, c_char_p, _TEXTS),
    "hiprtcGetProgramLog": (c_void_p, c_char_p),
    "hiprtcGetProgramLogSize": (c_void_p, POINTER(c_size_t)),
}
# The options that change what the source means, by their names without dashes. All others tune
# NVIDIA's compiler, or allow it less exact results, and are left out.
_OPTIONS = {
    **dict.fromkeys(["D", "define-macro"], "-D{}"),
    **dict.fromkeys(["U", "undefine-macro"], "-U{}"),
    **dict.fromkeys(["I", "include-path"], "-I{}"),
    **dict.fromkeys(["include", "pre-include"], "-include{}"),
    "std": "-std={}",
}
_SWITCHES = {"fmad=false": "-ffp-contract=off", "ftz=true": "-fgpu-flush-denormals-to-zero"}


class Compiled(NamedTuple):
    code: bytes
    log: str
    lowered_names: dict[str, bytes]


@functools.lru_cache(maxsize=None)
def _library() -> ctypes.CDLL:
    gpu()  # hiprtc asks the runtime which GPU to compile for
    try:
        return _rocm.load_hiprtc(SIGNATURES)
    except OSError as error:
        raise DeviceError(f"{error}: kernels need ROCm's hiprtc, so install it") from None


def _translated(options: Sequence[str]) -> Iterator[str]:
    words = iter(options)
    for word in words:
        option = word.strip().lstrip("-")
        name, value = re.findall(r"(?s)([DUI]|[^= ]*)[= ]?(.*)", option)[0]
        if option in _SWITCHES:
            yield _SWITCHES[option]
        elif name in _OPTIONS:
            value = value or next(words, "")
            # HIP's own header needs C++17.
            if not (name == "std" and re.fullmatch(r"c\+\+(03|11|14)", value)):
                yield _OPTIONS[name].format(value)


def _texts(texts: Sequence[str]) -> Any:
    return (c_char_p * len(texts))(*(text.encode() for text in texts))


def _read(program: c_void_p, function: str) -> bytes:
    size = c_size_t()
    getattr(_library(), f"{function}Size")(program, byref(size))
    buffer = ctypes.create_string_buffer(size.value + 1)
    getattr(_library(), function)(program, buffer)
    return buffer.raw[: size.value]


def compile_source(
    source: str,
    options: Sequence[str] = (),
    name: str = "kernel.cu",
    headers: Mapping[str, str] | None = None,
    name_expressions: Sequence[str] = (),
) -> Compiled:
    """For the current GPU. `options` are those of nvcc or NVRTC."""
    hiprtc, program = _library(), c_void_p()
    files = {**HEADERS, **(headers or {})}
    text = f"{prelude(source, *files.values())}\n#line 1\n{source}\n"
    contents, names = _texts([*files.values()]), _texts([*files])
    if hiprtc.hiprtcCreateProgram(
        byref(program), text.encode(), name.encode(), len(files), contents, names
    ):
        raise CompileError(f"hiprtc does not take the program {name} or the names of its headers")
    try:
        for expression in name_expressions:
            hiprtc.hiprtcAddNameExpression(program, expression.encode())
        # nvcc allows narrowing in braces, and has no warnings that these sources were written for.
        flags = ["-w", "-Wno-c++11-narrowing", *_translated(options)]
        status = hiprtc.hiprtcCompileProgram(program, len(flags), _texts(flags))
        log = _read(program, "hiprtcGetProgramLog").rstrip(b"\0").decode(errors="replace")
        if status:
            raise CompileError(f"hiprtc could not compile {name} for the AMD GPU:\n{log}")
        lowered = {}
        for expression in name_expressions:
            mangled = c_char_p()
            hiprtc.hiprtcGetLoweredName(program, expression.encode(), byref(mangled))
            lowered[expression] = mangled.value or b""
        return Compiled(_read(program, "hiprtcGetCode"), log, lowered)
    finally:
        hiprtc.hiprtcDestroyProgram(byref(program))
