"""hipcc needs the keyword `template` to call a member template of a dependent type.

```diff
step.cu:
  template <class Grid> __global__ void step(Grid *grid) {
-   grid->advance<true>(1);
+   grid->template advance<true>(1);
  }
```

The C++ standard requires it, but nvcc accepts the call without it. It means the same to both
compilers, so the fix needs no `#if`.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_MEMBER_CALL = r"(?:->|\.)\w+ ?<[\w\s,:*]{1,200}> ?\("
_TEMPLATE_HEAD = re.compile(r"\btemplate\s*<[^;{}()]{0,400}>")
_PARAMETER = re.compile(r"\w[\s.]+(\w+)\s*[,>=]")


@kernel_rule(trigger=("template <", "template<"))
def dependent_template(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda or not source.is_read_by_hipcc:
        return
    cpp = source.cpp
    for call in source.search(_MEMBER_CALL):
        function = source.function_at(call.start)
        heads = _TEMPLATE_HEAD.findall(function.head.text) if function else []
        parameters = {name for head in heads for name in _PARAMETER.findall(head)}
        owner = cpp.before(call.start)
        is_variable = parameters and not cpp.is_member(owner)
        declaration = source.local_declaration_of(owner) if is_variable else None
        if declaration and not parameters.isdisjoint(re.findall(r"\w+", declaration.type)):
            member = cpp.after(call.start + (2 if call.text.startswith("->") else 1))
            yield source.mechanical(
                member,
                f"The type of {owner.text} depends on a template parameter, so hipcc needs the "
                f"keyword `template` before {member.text}.",
                Fix([source.insert(member.start, "template ")]),
            )
