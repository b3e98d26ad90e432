"""After `cudaDeviceReset`, hipFFT cannot make another plan.

```diff
transform.cu:
  void plan(cufftHandle *handle) { cufftPlan1d(handle, 64, CUFFT_C2C, 1); }
! void clean_up() { cudaDeviceReset(); }
```

A reset in `main` is taken to be the program's last step, and is not reported.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_PLANNERS = ("cufftPlan1d", "cufftPlan2d", "cufftPlan3d", "cufftPlanMany", "cufftCreate")


@kernel_rule(trigger="cudaDeviceReset")
def reset_with_fft(source: CudaSource) -> Iterator[Finding]:
    if not source.sees(*_PLANNERS):
        return
    for name in source.first_in_each_function(source.find("cudaDeviceReset")):
        function = source.function_at(name.start)
        if function and function.name.text != "main":
            yield source.manual(
                name,
                "On ROCm this reset destroys hipFFT's state, and every later plan fails. If the "
                "program goes on to use FFTs, free the buffers instead of resetting the device.",
                blocking=False,
            )
