"""clang refuses a default argument where a member of a class template is defined outside its class.

```diff
table.cu:
  template <class T> struct Table { int size(int part); int count(int part = 0); };
! template <class T> int Table<T>::size(int part = 0) { return part; }
  template <class T> int Table<T>::count(int part) { return part; }
```

nvcc accepts it. Move the default value to the declaration in the class.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_WITH_A_DEFAULT = r">\s*::\s*\w+\s*\([^(){};=]{1,600}[^(){};=<>!]=[^=]"


@kernel_rule(trigger=">::", narrow=_WITH_A_DEFAULT)
def default_argument(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.is_read_by_hipcc:
        return
    for found in source.search(_WITH_A_DEFAULT):
        name = source.cpp.after(source.cpp.after(found.start + 1).end)
        function = source.function_at(name.start)
        if function and function.name == name:
            yield source.manual(
                name,
                f"hipcc refuses a default argument in this definition of {name.text}. Move it to "
                "the declaration in the class.",
            )
