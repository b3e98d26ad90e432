"""PyTorch's hipify damages a copy of GLM that is on an extension's include path.

```diff
$ rocm-migrate apply --layout auto
setup.py:
  from torch.utils.cpp_extension import CUDAExtension
  CUDAExtension("render", ["render.cu"], include_dirs=["third_party"])
third_party/glm/glm.hpp:
  #include "detail/func_common.inl"
render.cu:
! #include <glm/glm.hpp>
```

It copies the headers and leaves the `.inl` files behind. Pass GLM's folder with `-I` in the
compiler's flags instead of in `include_dirs`, so that hipify does not process it.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Layout, kernel_rule


@kernel_rule(trigger="glm/glm.hpp")
def bundled_glm(source: CudaSource) -> Iterator[Finding]:
    project = source.project
    is_bundled = project.glob("glm/glm.hpp") or b"glm" in (project.read(".gitmodules") or b"")
    if (
        not is_bundled
        or source.layout is not Layout.TORCH_EXTENSION
        or "/glm/" in f"/{source.path}"
    ):
        return
    if not any(
        re.search(rb"-I.*glm", project.read(path) or b"") for path in project.glob("setup.py")
    ):
        includes = [i.header for i in source.cpp.includes if i.header.text.endswith("glm/glm.hpp")]
        for header in source.live(includes)[:1]:
            yield source.manual(
                header,
                "PyTorch's hipify copies a bundled GLM without its .inl files, so the build fails. "
                "Pass GLM's folder with -I in the compiler's flags, and not in include_dirs.",
            )
