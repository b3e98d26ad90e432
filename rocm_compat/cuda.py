"""cuda-python on an NVIDIA machine. Anywhere else, the same calls on HIP or the host."""

from typing import TYPE_CHECKING

from . import _shims

if TYPE_CHECKING:
    from ._cuda import *  # noqa: F403

_shims.become(__name__, "cuda")
