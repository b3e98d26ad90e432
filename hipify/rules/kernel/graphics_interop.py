"""Instinct GPUs cannot share buffers with OpenGL, as they have no graphics hardware.

```diff
view.cu:
  void share(cudaGraphicsResource_t *resource, unsigned buffer) {
!   cudaGraphicsGLRegisterBuffer(resource, buffer, 0);
  }
```

Radeon GPUs can. On an Instinct GPU, copy the data through the host.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_REGISTRATIONS = ("cudaGraphicsGLRegisterBuffer", "cudaGraphicsGLRegisterImage")


@kernel_rule(trigger="cudaGraphicsGLRegister")
def graphics_interop(source: CudaSource) -> Iterator[Finding]:
    for name in source.find(*_REGISTRATIONS)[:1]:
        yield source.manual(
            name,
            "Sharing memory with OpenGL needs a Radeon GPU, and fails on an Instinct GPU. To run "
            "there, copy the data through the host.",
            blocking=False,
        )
