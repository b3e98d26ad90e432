"""rocPRIM's radix sort can lose keys when it sorts only their high bits.

```diff
sort.cu:
  void sort(void *temp, size_t &bytes, long *in, long *out, int count) {
!   cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 32, 64);
    cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 32, 48);
    cub::DeviceRadixSort::SortKeys(temp, bytes, in, out, count, 0, 64);
  }
```

It happens when the first bit is not 0 and the last is the key's own last. Sort the whole key.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.analysis.cub_calls import device_wide_calls, sorts_double_buffer
from rocm_migrate.hipify.api import Call, CudaSource, kernel_rule

_KEY_WIDTHS = ("8", "16", "32", "64", "128")


@kernel_rule(trigger="DeviceRadixSort")
def cub_sort_bits(source: CudaSource) -> Iterator[Finding]:
    for call in device_wide_calls(source, "DeviceRadixSort"):
        bits = call.arguments[_first_bit_position(source, call) :]
        if bits and "decomposer" in bits[0].text.lower():
            bits = bits[1:]
        if not bits or (bits[1:] and bits[1].text.isdigit() and bits[1].text not in _KEY_WIDTHS):
            continue
        declaration = source.declaration_of(bits[0])
        first = declaration.value if declaration and declaration.value else bits[0]
        if first.text != "0":
            yield source.manual(
                call.name,
                "This sort may start above bit 0 and end at the key's last bit. rocPRIM then loses "
                "keys without an error. Sort from bit 0, or end below the last bit.",
                # A wrapper that passes the bits on is nearly always given 0.
                blocking=not (declaration and declaration.is_parameter),
            )


def _first_bit_position(source: CudaSource, call: Call) -> int:
    arrays = 2 if call.name.text.startswith("SortPairs") else 1
    return 3 + arrays * (1 if sorts_double_buffer(source, call) else 2)
