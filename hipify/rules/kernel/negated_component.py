"""hipcc can drop a negation when a branch chooses which component of a vector to negate.

```diff
reflect.cu:
  __device__ void reflect(float4 *v, int axis) {
!   axis == 0 ? (v->x = -v->x) : (axis == 1 ? (v->y = -v->y) : (v->z = -v->z));
  }
```

This is a fault in HIP 7.2's compiler, at `-O1` and above. Multiply every component by a sign
instead: `v->x *= axis == 0 ? -1.f : 1.f`.
"""

from collections.abc import Iterator
from itertools import pairwise

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule

_NEGATION = r"\b(\w+(?:\.|->)[xyzw])\s*(?:=\s*-\s*\1\b|\*=\s*-1(?:\.0*)?f?(?=\s*[;)]))"
_ALTERNATIVE = r"\b(?:else|case)\b|(?<!:):(?!:)"
_NEAR = 200  # the alternatives of one choice are within a few lines of each other


@kernel_rule(trigger=(".y", "->y"), narrow=r"y\s*\*?=\s*-")
def negated_component(source: CudaSource) -> Iterator[Finding]:
    for use in source.first_in_each_function(_chosen_negations(source)):
        function = source.function_at(use.start)
        if function and function.is_device_code:
            yield source.manual(
                use,
                "A branch chooses the component to negate here, and hipcc has silently dropped "
                "such negations. Multiply every component by 1 or -1 instead.",
            )


def _chosen_negations(source: CudaSource) -> Iterator[Token]:
    for first, second in pairwise(source.search(_NEGATION)):
        one, other = (t.text.partition("=")[0].rstrip("* \t") for t in (first, second))
        is_pair = one != other and one[:-1] == other[:-1] and second.start - first.end < _NEAR
        if is_pair and any(source.cpp.search(_ALTERNATIVE, first.end, second.start)):
            yield first
