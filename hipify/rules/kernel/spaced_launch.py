"""clang does not accept spaces inside the brackets of a kernel launch.

```diff
main.cu:
- void launch() { kernel << <grid, block >> > (data); }
+ void launch() { kernel <<<grid, block >>> (data); }
```

Some code formatters add these spaces. nvcc accepts both forms.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule


@kernel_rule()
def spaced_launch(source: CudaSource) -> Iterator[Finding]:
    for opening, closing in source.launches if source.may_use_cuda else ():
        spaced = [mark for mark in (opening, closing) if len(mark.text) > 3]
        if spaced:
            yield source.mechanical(
                Token("", opening.start, closing.end),
                "hipcc does not accept spaces inside a launch's <<< and >>>.",
                Fix([source.edit(mark, mark.text[0] * 3) for mark in spaced]),
            )
