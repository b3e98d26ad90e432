"""Only the result type of `nvrtc`, which error-checking helpers import without compiling."""

import enum
from typing import Any

from .._unsupported import ADVICE, UnsupportedError


class nvrtcResult(enum.IntEnum):
    NVRTC_SUCCESS = 0


def nvrtcGetErrorString(result: nvrtcResult) -> Any:
    return nvrtcResult.NVRTC_SUCCESS, result.name.encode()


def __getattr__(name: str) -> Any:
    raise UnsupportedError(f"rocm_compat does not provide nvrtc.{name}: {ADVICE['nvrtc']}")
