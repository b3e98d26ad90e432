"""rocPRIM is stricter than CUB about the memory that a device-wide algorithm is given.

```diff
scan.cu:
  void scan(char *pool, size_t &bytes, int *in, int *out, int count) {
!   cub::DeviceScan::ExclusiveSum(pool + 4 * count, bytes, in, out, count);
    cub::DeviceScan::ExclusiveSum(pool, bytes, in, out, count);
  }
```

A scan needs aligned temporary storage. A sort of pairs may need more of it than a sort of keys. A
segmented sort of a `DoubleBuffer` leaves the elements outside all segments undefined.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.cub_calls import device_wide_calls, sorts_double_buffer
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_OFFSET = re.compile(r"\+|&\s*\w+\s*\[")
_NULL = ("nullptr", "NULL", "0")


@kernel_rule(trigger=("DeviceScan", "DeviceRadixSort", "DeviceSegmentedRadixSort"))
def cub_device_storage(source: CudaSource) -> Iterator[Finding]:
    yield from _unaligned_scans(source)
    yield from _sorts_sized_for_keys(source)
    segmented = device_wide_calls(source, "DeviceSegmentedRadixSort")
    in_place = (call.name for call in segmented if sorts_double_buffer(source, call))
    for name in source.first_in_each_function(in_place):
        yield source.manual(
            name,
            "After this sort on AMD, elements outside all segments are undefined. If the segments "
            "leave gaps, copy the input to both halves of the DoubleBuffer first.",
            blocking=False,
        )


def _unaligned_scans(source: CudaSource) -> Iterator[Finding]:
    for call in device_wide_calls(source, "DeviceScan"):
        declaration = source.declaration_of(call.arguments[0])
        storage = declaration.value if declaration and declaration.value else call.arguments[0]
        if _OFFSET.search(storage.text) and "align" not in storage.text.lower():
            yield source.manual(
                call.name,
                "This scan's temporary storage starts inside another buffer. rocPRIM gives wrong "
                "sums if that address is not aligned. Align it to 256 bytes.",
            )


def _sorts_sized_for_keys(source: CudaSource) -> Iterator[Finding]:
    last_query = {}
    for call in device_wide_calls(source, "Device(?:Segmented)?RadixSort"):
        storage, size = call.arguments[:2]
        key = source.function_at(size.start), size.text
        if storage.text in _NULL:
            last_query[key] = call.name.text
        elif "Pairs" in call.name.text and "Keys" in last_query.get(key, ""):
            yield source.manual(
                call.name,
                f"This sort of pairs uses storage that was sized by {last_query[key]}, which is "
                f"not promised to be enough. Ask {call.name.text} for the size.",
                blocking=False,
            )
