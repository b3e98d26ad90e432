"""`torch.cuda.nvtx`. Its markers are for a GPU's profiler, so with no GPU they do nothing."""

from typing import Any

import torch

from .selector import device_type
from .torch_cuda import do_nothing


class _Nvtx:
    def __getattr__(self, name: str) -> Any:
        marker = getattr(torch.cuda.nvtx, name)
        if device_type() == "cuda":
            return marker
        return do_nothing if name == "range" else lambda *_, **__: 0


nvtx = _Nvtx()
