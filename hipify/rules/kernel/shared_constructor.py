"""hipcc refuses a `__shared__` variable whose type has a constructor that does something.

```diff
kernel.cu:
  struct Best { float value = 0; };
  __global__ void search(float *out) {
+ #if defined(USE_HIP) || defined(__HIPCC__)
+   alignas(Best) __shared__ char best_bytes[sizeof(Best[32])];
+   auto &best = *reinterpret_cast<Best (*)[32]>(best_bytes);
+ #else
!   __shared__ Best best[32];
+ #endif
    *out = best[0].value;
  }
```

nvcc warns, and does not run the constructor. The fix gives hipcc the same memory as plain bytes. A
declaration outside a function, or with several variables, must be changed by hand. So must one
in a function with a `[=]` lambda, which would copy the memory through the new reference.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule
from rocm_migrate.hipify.catalog.names import ARITHMETIC_TYPES, VECTOR_TYPES

_DECLARATION = re.compile(
    r"__shared__\s+((?:\w+::)*(\w+)(?:<[^;]*>)?)\s+(\w+)\s*((?:\[[^]]+\])*)\s*([;,])"
)
_PLAIN = frozenset((*ARITHMETIC_TYPES, *VECTOR_TYPES))
_HAS_A_VALUE = re.compile(
    r"(?s)(?!.*\b(?:static|using|operator|template|enum)\b)[^=]*\w[\s*]+\w+\s*(?:\[\w*\]\s*)*=.*"
)


@kernel_rule(trigger="__shared__")
def shared_constructor(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    for word in source.find("__shared__"):
        found = _DECLARATION.match(cpp.masked, word.start, word.start + 400)
        if not found or found[2] in _PLAIN or not source.includes_any(_initializes, found[2]):
            continue
        kind, _, name, lengths, ending = found.groups()
        message = f"hipcc refuses a __shared__ {kind}, because its constructor is not empty."
        line = cpp.token(cpp.line_start(word.start), cpp.line_end(word.start))
        function = source.function_at(word.start)
        can_be_a_reference = function and not source.search(r"\[\s*=", function.body)
        if ending == "," or line.text != found[0] or not can_be_a_reference:
            yield source.manual(word, f"{message} Declare bytes, and cast them to {kind}.")
            continue
        indent = source.indent_at(word.start)
        pointer = f"{kind} (*){lengths}" if lengths else f"{kind} *"
        lines = (
            f"{indent}alignas({kind}) __shared__ char {name}_bytes[sizeof({kind}{lengths})];\n"
            f"{indent}auto &{name} = *reinterpret_cast<{pointer}>({name}_bytes);\n"
        )
        yield source.mechanical(word, message, Fix(source.under_hip(line, lines)))


def _initializes(source: CudaSource, name: str) -> bool:
    return source.cpp.mentions(name) and name in source.fact(_types_that_initialize)


def _types_that_initialize(source: CudaSource) -> set[str]:
    """The structs with a default value for a member, or a default constructor that is not empty."""
    cpp, names = source.cpp, set()
    for head in cpp.search(r"(?:struct|class)\s+(?:\w+\([^()]*\)\s*)?\w+\s*\{"):
        name, brace = cpp.before(head.end - 1).text, cpp.after(head.end - 1)
        _, end = cpp.listed(brace) or ([], brace.end)
        body = cpp.masked[brace.end : end]
        constructs = re.search(
            rf"(?<![~\w]){name}\s*\(\s*(?:void\s*)?\)\s*(?::|\{{\s*[^\s}}])", body
        )
        members = re.sub(r"#.*", "", body)
        while (flat := re.sub(r"\{[^{}]*\}|\([^()]*\)", ";", members)) != members:
            members = flat
        if constructs or any(map(_HAS_A_VALUE.fullmatch, members.split(";"))):
            names.add(name)
    return names
