"""`cuda.bindings`: the same modules under the names that cuda-python 12.6 gave them."""

from __future__ import annotations

import sys

from . import cuda as driver
from . import cudart as runtime
from . import nvrtc

__all__ = ["driver", "nvrtc", "runtime"]
__path__: list[str] = []

sys.modules.update({f"{__name__}.{name}": globals()[name] for name in __all__})
