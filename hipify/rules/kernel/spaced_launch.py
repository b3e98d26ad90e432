"""clang does not read a kernel launch whose brackets hold spaces.

```diff
main.cu:
- void launch() { kernel << <grid, block >> > (data); }
+ void launch() { kernel <<<grid, block >>> (data); }
```

Editors' formatters leave launches like this. nvcc takes both spellings.
"""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.output.repairs import Repair, Report, kernel_rule
from rocm_migrate.languages.cpp.tokens import Token


@kernel_rule()
def spaced_launch(source: CudaSource) -> Iterator[Report]:
    for opening, closing in source.launches:
        spaced = [mark for mark in (opening, closing) if len(mark.text) > 3]
        if spaced:
            yield Repair(
                Token("", opening.start, closing.end),
                "hipcc does not accept spaces inside a launch's <<< and >>>.",
                [(mark.start, mark.end, mark.text[0] * 3) for mark in spaced],
            )
