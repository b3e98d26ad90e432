"""HIP's `float3` and other vector types have operators, which clash with a project's own.

```diff
vector.cu:
+ #if !defined(USE_HIP) && !defined(__HIPCC__)
! inline __device__ float2 operator*(float2 a, float2 b) {
    return make_float2(a.x * b.x, a.y * b.y);
  }
+ #endif
```

Operators that work component by component do what HIP's do, so they are left out under HIP. Any
other that clashes, such as a complex product on `float2`, is a manual finding. Without it
the code would compile, and silently compute something else.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.api import CudaSource, Function, kernel_rule
from rocm_migrate.hipify.catalog.names import VECTOR_TYPE

_VECTOR = re.compile(VECTOR_TYPE)
_PARAMETER = re.compile(r"(?:const\s+)?([\w ]+?)(?:\s+const)?\s*(?:&\s*|\s)(\w+)")
_IN_PARENTHESES = re.compile(r"(?<=[(,{=])\(([\w.]*[-+*/][\w.]+)\)(?=[,)};])")
_SPELLINGS = {"unsigned": "uint", "unsigned int": "uint"}


@kernel_rule(trigger="operator")
def vector_operator(source: CudaSource) -> Iterator[Finding]:
    cpp = source.cpp
    if not source.may_use_cuda or not any(map(_VECTOR.fullmatch, cpp.names)):
        return
    runs: list[list[Function]] = []
    harmless = set()
    for function in source.functions:
        operator = _Operator.of(source, function)
        if not operator or not source.branches.is_live(function.name.start):
            continue
        if operator.is_plain_sum():
            harmless.add(function)
        if operator.is_componentwise() and source.own_lines(function):
            if runs and not cpp.token(runs[-1][-1].end, function.head.start).text:
                runs[-1].append(function)
            else:
                runs.append([function])
        elif operator.clashes() or operator.skips_a_component():
            yield source.manual(
                function.name,
                f"This clashes with HIP's own {function.name.text} on {operator.vector}, which "
                "works component by component. If this one does not, make it a named function.",
            )
    for run in filter(lambda run: not harmless.issuperset(run), runs):
        start, end = cpp.line_start(run[0].head.start), cpp.line_end(run[-1].end)
        count = "This operator clashes" if len(run) == 1 else f"These {len(run)} operators clash"
        message = f"{count} with HIP's own, which do the same."
        yield source.mechanical(run[0].name, message, Fix(source.under_hip((start, end), "")))


class _Operator:
    def __init__(self, function: Function, operands: list[tuple[str, str]], vector: str) -> None:
        self.sign = "".join(function.name.text.split()).removeprefix("operator")
        self.function = function
        self.operands = operands
        self.vector = vector

    @classmethod
    def of(cls, source: CudaSource, function: Function) -> "_Operator | None":
        """The function, if it is arithmetic on one of CUDA's vector types."""
        call = source.cpp.call(function.name)
        if not re.fullmatch(r"operator\s*[-+*/]=?", function.name.text) or not call:
            return None
        parameters = [_PARAMETER.fullmatch(argument.text) for argument in call.arguments]
        operands = [(_SPELLINGS.get(p[1], p[1]), p[2]) for p in parameters if p]
        vectors = [kind for kind, _ in operands if _VECTOR.fullmatch(kind)]
        is_unary = len(operands) == 1 and function.name.text.endswith("-")
        if not vectors or len(operands) != len(parameters) or not (len(operands) == 2 or is_unary):
            return None
        return None if source.defines(vectors[0]) else cls(function, operands, vectors[0])

    def is_plain_sum(self) -> bool:
        """HIP's sum and difference are templates, so the project's own is chosen."""
        return self._has_two_vectors() and self.sign in ("+", "-")

    def clashes(self) -> bool:
        return self._has_two_vectors() and not self.is_plain_sum()

    def _has_two_vectors(self) -> bool:
        return [kind for kind, _ in self.operands] == [self.vector] * 2

    def skips_a_component(self) -> bool:
        """As in a complex number plus a real. HIP's is chosen if the scalar needs a conversion."""
        scalars = [name for kind, name in self.operands if kind == self.vector[:-1]]
        words = re.findall(r"\w+", self.function.body.text)
        is_sum = self.sign[0] in "+-" and "x" in words
        return is_sum and any(words.count(name) < int(self.vector[-1]) for name in scalars)

    def is_componentwise(self) -> bool:
        if any(kind not in (self.vector, self.vector[:-1]) for kind, _ in self.operands):
            return False
        body = _IN_PARENTHESES.sub(r"\1", "".join(self.function.body.text.split()))
        local = re.search(r"return(\w+);$", body)
        orders = (1, -1) if self.sign[0] in "+*" else (1,)
        return any(body in self._bodies(order, local[1] if local else "") for order in orders)

    def _bodies(self, order: int, local: str) -> list[str]:
        """The usual ways to write it, with no spaces and with the operands in this order."""
        vector, sign, first = self.vector, self.sign[0], self.operands[0][1]
        operands = {
            field: [f"{name}.{field}" if kind == vector else name for kind, name in self.operands]
            for field in "xyzw"[: int(vector[-1])]
        }
        negation = "-" * (len(self.operands) == 1)
        parts = {field: negation + sign.join(each[::order]) for field, each in operands.items()}
        listed = ",".join(parts.values())
        made = [f"make_{vector}({listed})", f"{vector}{{{listed}}}", f"{{{listed}}}"]

        def assigned(target: str) -> str:
            return "".join(f"{target}.{field}={part};" for field, part in parts.items())

        updated = "".join(f"{first}.{f}{sign}={each[-1]};" for f, each in operands.items())
        in_place = [assigned(first)] if negation else [assigned(first), updated]
        is_reference = "&" in self.function.head.text.rpartition("(")[2].partition(",")[0]
        if is_reference != self.sign.endswith("="):
            in_place = []  # HIP's `+=` changes its left operand, and its `+` does not
        if self.sign.endswith("="):
            values = [*made, f"{first}{sign}{self.operands[-1][1]}"]
            in_place += [f"{first}={value};" for value in values if is_reference]
            return [*in_place, *(f"{steps}return{first};" for steps in in_place)]
        return [
            *(f"return{value};" for value in made),
            *(f"{vector}{local}={value};return{local};" for value in made),
            f"{vector}{local};{assigned(local)}return{local};",
            *(f"{steps}return{first};" for steps in in_place),
        ]
