"""This code calls an NVIDIA library that has no equivalent on ROCm.

```diff
main.cu:
  void start() {
!   cudnnCreate(&handle);
  }
```

It covers cuDNN, CUTLASS, NPP, OptiX, nvJPEG, NVML, cuTENSOR, CUPTI, OpenCV's CUDA modules, and the
parts of WMMA and libcu++ that the port does not supply. Each is reported at its first use in each
function.
"""

from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.libraries import OPENCV

# Every build of OpenCV declares these, and one without CUDA counts no devices.
_OPENCV = r"\bcv::(?:cuda|gpu)::(?!getCudaEnabledDeviceCount)\w+|(?<=namespace )cv::(?:cuda|gpu)\b"


@kernel_rule()
def no_twin_library(source: CudaSource) -> Iterator[Finding]:
    uses = defaultdict(list)
    for _, token, advice in source.obstacles(ObstacleKind.LIBRARY) if source.may_use_cuda else ():
        uses[advice].append(token)
    if b"cv::" in source.code:
        uses[OPENCV.advice] += source.search(_OPENCV)
    for advice, tokens in uses.items():
        for token in source.first_in_each_function(tokens):
            yield source.manual(token, f"ROCm has no {token.text}. {advice}.")
