"""A functor returns a reference to its argument, which rocPRIM reads after the argument is gone.

```diff
cast.cu:
  struct Same {
!   __device__ int &&operator()(int &&value) const { return static_cast<int &&>(value); }
  };
  auto values = thrust::make_transform_iterator(input, Same());
```

That is undefined behaviour with CUDA too, but there the value usually survives in a register. It
blocks if the parameter is passed by value. For an rvalue reference, it depends on the caller.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_RETURNS_A_REFERENCE = r"&\s*operator\(\)"
_FUNCTOR = (
    rf"{_RETURNS_A_REFERENCE}\s*\((?P<type>[\w\s:]{{1,80}}?(?:&&\s*|\s))(?P<name>\w+)\s*\)[\w\s]{{0,40}}"
    r"\{\s*return\s+(?:(?P=name)|[\w:]*(?:move|forward|static_cast)[^();]{0,80}\((?P=name)\))\s*;"
)


@kernel_rule(trigger=("&operator()", "& operator()"))
def dangling_functor(source: CudaSource) -> Iterator[Finding]:
    if not source.has_device_code:
        return
    for functor in source.search(_FUNCTOR):
        parts = re.match(_FUNCTOR, functor.text)
        if parts:
            yield source.manual(
                source.cpp.after(functor.start + 1),
                f"This returns a reference to {parts['name']}, which may no longer exist when "
                "rocPRIM reads it, so sums and minima come out wrong. Return by value.",
                blocking="&&" not in parts["type"],
            )
