"""rocPRIM's radix sort can lose keys when it sorts only their high bits.

```diff
sort.cu:
  void sort(void *temp, size_t &bytes, long *in, long *out, int count) {
!   cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 32, 64);
    cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 32, 48);
    cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 0, 64);
  }
  void wrapper(void *temp, size_t &bytes, int *in, int *out, int first, int always_zero) {
!   cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, 100, first, 32);
    cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, 100, always_zero, 32);
  }
  void caller(void *t, size_t &n, int *in, int *out) { wrapper(t, n, in, out, 8, 0); }
```

It happens when the first bit is not 0 and the last is the key's own last. Sort the whole key.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.callers import passed_for
from rocm_migrate.hipify.analysis.cub_calls import device_wide_calls, sorts_double_buffer
from rocm_migrate.hipify.api import Call, CudaSource, Token, kernel_rule

_KEY_WIDTHS = ("8", "16", "32", "64", "128")
_MAX_CALL_DEPTH = 3


@kernel_rule(trigger="DeviceRadixSort")
def cub_sort_bits(source: CudaSource) -> Iterator[Finding]:
    for call in device_wide_calls(source, "DeviceRadixSort"):
        bits = call.arguments[_first_bit_position(source, call) :]
        if bits and "decomposer" in bits[0].text.lower():
            bits = bits[1:]
        if not bits or (bits[1:] and bits[1].text.isdigit() and bits[1].text not in _KEY_WIDTHS):
            continue
        if not _is_zero(source, bits[0], _MAX_CALL_DEPTH):
            yield source.manual(
                call.name,
                "This sort may start above bit 0 and end at the key's last bit. rocPRIM then loses "
                "keys without an error. Sort from bit 0, or end below the last bit.",
            )


def _is_zero(source: CudaSource, value: Token, depth: int) -> bool:
    """Whether the value is 0, or a variable or parameter that is visibly always 0."""
    declaration, function = source.declaration_of(value), source.function_at(value.start)
    if not declaration or not depth:
        return value.text == "0"
    values = (
        list(passed_for(source, function, declaration.name))
        if function and declaration.is_parameter
        else []
    )
    values += [(source, declaration.value)] if declaration.value else []
    changes = rf"\b{value.text}\s*(?:[-+|]?=(?!=)|\+\+)|\+\+\s*{value.text}\b"
    writes = source.search(changes, function.body) if function else []
    is_changed = any(write.start != declaration.name.start for write in writes)
    return bool(values) and not is_changed and all(_is_zero(*each, depth - 1) for each in values)


def _first_bit_position(source: CudaSource, call: Call) -> int:
    arrays = 2 if call.name.text.startswith("SortPairs") else 1
    return 3 + arrays * (1 if sorts_double_buffer(source, call) else 2)
