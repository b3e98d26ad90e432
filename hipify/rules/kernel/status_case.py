"""A `case` for a status that HIP never returns, or has no separate value for, does not compile.

```diff
errors.cu:
  const char *describe(cufftResult status) {
    switch (status) {
+ #if !defined(USE_HIP) && !defined(__HIPCC__)
!   case CUFFT_LICENSE_ERROR:
      return "licence error";
+ #endif
    }
  }
```

The fix leaves the case out of the HIP build.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.obstacles import is_status_case
from rocm_migrate.hipify.api import CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import table

_STATEMENTS = r"(?:(?!\b(?:case|default)\b)[^;{}#])*"
_CLOSED_CASE = re.compile(
    rf"\s*case\s+\w+\s*:(?:{_STATEMENTS};)*?\s*(?:return\b[^;{{}}#]*|break\s*);[ \t\r]*\n"
    r"(?=\s*(?:case\b|default\b|}|#))"
)
_LABEL_ALONE = re.compile(r"\s*case\s+\w+\s*:[ \t\r]*\n")


@kernel_rule(trigger=("cudaError", "CUFFT_", "_STATUS_", "_ERROR_"))
def status_case(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    cpp = source.cpp
    runs: list[tuple[list[Token], int, int]] = []
    for label in _labels_without_value(source):
        start = cpp.line_start(label.start)
        is_fallen_into = not re.search(
            r"(?:\{|\b(?:break|return\b[^;]*)\s*;|#\s*endif)\s*$",
            cpp.masked[max(start - 400, 0) : start],
        )
        case = None if is_fallen_into else _CLOSED_CASE.match(cpp.masked, start)
        case = case or _LABEL_ALONE.match(cpp.masked, start)
        if not case or label.start > case.end():
            yield source.manual(
                label,
                f"HIP has no separate {label.text}, so this does not compile. Skip it for HIP.",
            )
        elif runs and not cpp.token(runs[-1][2], start).text:
            runs[-1] = ([*runs[-1][0], label], runs[-1][1], case.end())
        else:
            runs.append(([label], start, case.end()))
    for labels, start, end in runs:
        more = f", or the next {len(labels) - 1} values" if len(labels) > 1 else ""
        message = f"HIP has no separate {labels[0].text}{more}."
        yield source.mechanical(labels[0], message, Fix(source.under_hip((start, end), "")))


def _labels_without_value(source: CudaSource) -> Iterator[Token]:
    """The labels that HIP lacks, and those whose HIP value an earlier label of the switch has."""
    cpp, known = source.cpp, table()
    taken: set[str] = set()
    for keyword in source.live(cpp.find(("switch", "case"))):
        label = cpp.after(keyword.end)
        if keyword.text == "switch":
            taken.clear()
        elif is_status_case(cpp, label):
            hip = known.equivalents.get(label.text)
            if hip in taken or (label.text in known.missing and not source.defines(label.text)):
                yield label
            elif hip:
                taken.add(hip)
