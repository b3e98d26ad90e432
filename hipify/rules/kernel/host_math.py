"""CUDA has some of its device functions for the host too, and HIP does not.

```diff
price.cu:
! double price(double d) { return normcdf(d); }
```

A shim supplies `normcdf`, `rsqrt` and `rcbrt`. For the others, such as `erfinv`, use a library.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.host_calls import is_on_host
from rocm_migrate.hipify.api import SHIMS, Call, CudaSource, kernel_rule

_SUPPLIED = ("normcdf", "rsqrt", "rcbrt")
_IN_MATH_H = ("isfinite", "isnan", "isinf", "signbit")
_MISSING = ("erfinv", "erfcinv", "erfcx", "normcdfinv")


@kernel_rule(trigger=(*_SUPPLIED, *_MISSING, *_IN_MATH_H))
def host_math(source: CudaSource) -> Iterator[Finding]:
    def on_host(names: tuple[str, ...]) -> list[Call]:
        calls = source.calls(*names, *(f"{name}f" for name in names))
        return [call for call in calls if source.is_cu and _is_on_host(source, call)]

    for name, _, _ in on_host(_SUPPLIED)[:1]:
        yield source.mechanical(
            name, f"HIP has {name.text} only for the device.", Fix(needs=[SHIMS["host_math"]])
        )
    calls = (call for call in source.calls(*_IN_MATH_H) if _is_on_host(source, call))
    plain = [call.name for call in calls if source.has_device_code]
    if plain and "math.h" not in source.graph.headers_reached(source.path):
        message = f"On the host, HIP has {plain[0].text} only in the namespace std."
        yield source.mechanical(plain[0], message, Fix(needs=[SHIMS["math_header"]]))
    for name, _, _ in on_host(_MISSING):
        yield source.manual(
            name,
            f"HIP has {name.text} only for the device, so this does not compile. Use Boost.Math.",
        )


def _is_on_host(source: CudaSource, call: Call) -> bool:
    return is_on_host(source, call) and not source.defines_for_hip(call.name.text)
