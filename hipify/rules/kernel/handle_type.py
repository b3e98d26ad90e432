"""A texture is declared with the type of a surface, or the reverse. In HIP the two types differ.

```diff
image.cu:
- cudaSurfaceObject_t image;
+ cudaTextureObject_t image;
  void create(cudaResourceDesc *what, cudaTextureDesc *how) {
    cudaCreateTextureObject(&image, what, how, nullptr);
  }
```

In CUDA both are the same integer type, so the fix changes nothing there. It is made if the files
that see the declaration create only the other kind of object in a variable of that name.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_TYPES = {"cudaTextureObject_t": "Texture", "cudaSurfaceObject_t": "Surface"}
_CREATION = re.compile(
    r"cudaCreate(Texture|Surface)Object\s*\([^,;]{0,200}?(\w+)(?:\[\w*\])?[\s)]*,"
)


@kernel_rule(trigger=tuple(_TYPES))
def handle_type(source: CudaSource) -> Iterator[Finding]:
    for declared in source.find(*_TYPES):
        name = source.cpp.after(declared.end)
        if not name.text.isidentifier() or source.cpp.after(name.end).text not in (";", "[", "="):
            continue
        kinds = {
            kind
            for user in source.users_where(_creations)
            for kind, variable in user.fact(_creations)
            if variable == name.text
        }
        is_named_once = len(source.search(rf"Object_t\s+{name.text}\s*[;=\[]")) == 1
        if kinds and _TYPES[declared.text] not in kinds and is_named_once:
            right = f"cuda{min(kinds)}Object_t"
            yield source.mechanical(
                declared,
                f"{name.text} is created as a {right}, which is another type in HIP, so hipcc "
                "refuses the call.",
                Fix([source.edit(declared, right)]),
            )


def _creations(source: CudaSource) -> list[tuple[str, str]]:
    """The kind of each object that the file creates, and the variable that receives it."""
    return _CREATION.findall(source.cpp.masked) if b"cudaCreate" in source.code else []
