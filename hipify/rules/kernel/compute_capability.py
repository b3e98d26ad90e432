"""AMD GPUs report a compute capability too, and it says nothing of NVIDIA's features.

```diff
main.cu:
  void dispatch(cudaDeviceProp prop) {
!   if (prop.major >= 9) use_hopper_path();
  }
```

gfx90a reports 9.0, gfx942 9.4 and gfx1100 11.0. Test the feature itself, or `gcnArchName`. A check
for a capability of 3 or less only keeps out ancient cards, and is not reported.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import (
    CudaSource,
    Token,
    kernel_rule,
)

_COMPARED = re.compile(r"\s*(?:[<>]=?|[=!]=)\s*(\w+)")
_COMPARED_FROM_LEFT = re.compile(r"\b(\d+)\s*(?:[<>]=?|[=!]=)\s*[\w.>\[\]()-]*$")
_COMBINED = re.compile(r"\s*(?:\*\s*10+\b|<<\s*\d)")
_ANCIENT = re.compile(r"[^;&|]{0,80}minor[\s)]*[<>]=?\s*(?:0x)?[1-3]\d0?\b(?<!\b1[0-2]\d)")
_ATTRIBUTES = ("cudaDevAttrComputeCapabilityMajor", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR")
_PROPERTIES = ("cudaDeviceProp", "getCurrentDeviceProperties", "getDeviceProperties")


@kernel_rule(trigger=("major", "Major", "MAJOR"))
def compute_capability(source: CudaSource) -> Iterator[Finding]:
    masked = source.cpp.masked
    lines = set()
    for place in _majors(source):
        before = masked[max(source.cpp.line_start(place.start), place.start - 80) : place.start]
        compared = _COMPARED.match(masked, place.end) or _COMPARED_FROM_LEFT.search(before)
        if compared and compared[1].isdigit():
            decides = 3 < int(compared[1]) < 100
        else:
            is_combined = _COMBINED.match(masked, place.end)
            decides = bool(compared or (is_combined and not _ANCIENT.match(masked, place.end)))
        decides = decides or bool(re.search(r"\bswitch\s*\([^()]*$", before))
        line = source.line_at(place.start)
        if decides and line not in lines and not source.branches.is_written_for_hip(place.start):
            lines.add(line)
            yield source.manual(
                place,
                "AMD GPUs report a compute capability of 9 or more, whatever they can do. Ask the "
                "device for the feature or limit itself, or test gcnArchName.",
            )


def _majors(source: CudaSource) -> list[Token]:
    """The `major` of device properties, and the variables that receive the attribute."""
    places = source.search(r"(?:\.|->)\s*major\b") if source.sees(*_PROPERTIES) else []
    set_at: dict[tuple[str, int], int] = {}
    for call in source.calls("cudaDeviceGetAttribute", "cuDeviceGetAttribute"):
        target = re.fullmatch(r"&\s*(\w+)", call.arguments[0].text) if call.arguments else None
        function = source.function_at(call.close)
        if target and function and any(a.text in _ATTRIBUTES for a in call.arguments):
            set_at.setdefault((target[1], function.end), call.close)
    for use in source.find_all({name for name, _ in set_at}):
        function = source.function_at(use.start)
        if function and use.start > set_at.get((use.text, function.end), function.end):
            places.append(use)
    return sorted(places, key=lambda place: place.start)
