"""HIP's `float3` and its kin have operators, which clash with a project's own.

    inline __device__ float3 operator*(float3 a, float3 b) { ... }

Operators that work component by component do what HIP's do, so they are left out under HIP. Any
other that clashes, such as a complex product on `float2`, needs a person: leaving it out would
compile, and silently compute something else.
"""

import re
from collections.abc import Iterator

from rocm_migrate.hipify.cpp.functions import Function
from rocm_migrate.hipify.names import VECTOR_TYPE
from rocm_migrate.hipify.repairs import Manual, Repair, Report, kernel_rule
from rocm_migrate.hipify.source import CudaSource

_VECTOR = re.compile(VECTOR_TYPE)
_PARAMETER = re.compile(r"(?:const\s+)?([\w ]+?)(?:\s+const)?\s*(?:&\s*|\s)(\w+)")
_SPELLINGS = {"unsigned": "uint", "unsigned int": "uint"}


@kernel_rule("operator")
def vector_operator(source: CudaSource) -> Iterator[Report]:
    cpp = source.cpp
    if not any(map(_VECTOR.fullmatch, cpp.names)) or not source.may_use_cuda:
        return
    runs: list[list[Function]] = []
    for function in source.functions:
        operator = _Operator.of(source, function)
        if not operator or not source.sides.is_live(function.name.start):
            continue
        if operator.is_componentwise() and source.own_lines(function):
            if runs and not cpp.token(runs[-1][-1].end, function.head.start).text:
                runs[-1].append(function)
            else:
                runs.append([function])
        elif operator.clashes() or operator.spares_a_component():
            yield Manual(
                function.name,
                f"This clashes with HIP's own {function.name.text} on {operator.vector}, which "
                "works component by component. If this one does not, make it a named function.",
            )
    for run in runs:
        start, end = cpp.line_start(run[0].head.start), cpp.line_end(run[-1].end)
        count = "This operator clashes" if len(run) == 1 else f"These {len(run)} operators clash"
        message = f"{count} with HIP's own, which do the same."
        yield Repair(run[0].name, message, source.under_hip(start, end, ""))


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

    def clashes(self) -> bool:
        """Against HIP's templates the project's function wins; these meet plain functions."""
        both_vectors = [kind for kind, _ in self.operands] == [self.vector] * 2
        return both_vectors and self.sign not in ("+", "-")

    def spares_a_component(self) -> bool:
        """Such as a complex sum with a real. HIP's wins where the scalar needs a conversion."""
        scalars = [name for kind, name in self.operands if kind == self.vector[:-1]]
        words = re.findall(r"\w+", self.function.body.text)
        is_sum = self.sign[0] in "+-" and "x" in words
        return is_sum and any(words.count(name) < int(self.vector[-1]) for name in scalars)

    def is_componentwise(self) -> bool:
        if any(kind not in (self.vector, self.vector[:-1]) for kind, _ in self.operands):
            return False
        body = re.sub(r"\s+", "", self.function.body.text)
        fields, sign, first = "xyzw"[: int(self.vector[-1])], self.sign[0], self.operands[0][1]
        parts = [re.escape(sign).join(self._operands(field)) for field in fields]
        if len(self.operands) == 1:
            parts = [f"-{part}" for part in parts]
        elif sign in "+*":
            swapped = [re.escape(sign).join(self._operands(field)[::-1]) for field in fields]
            parts = [f"(?:{one}|{other})" for one, other in zip(parts, swapped, strict=True)]
        listed = ",".join(rf"\(?{part}\)?" for part in parts)
        made = rf"(?:make_{self.vector}\({listed}\)|(?:{self.vector})?\{{{listed}\}})"

        def assigned(target: str) -> str:
            return "".join(rf"{target}\.{f}={part};" for f, part in zip(fields, parts, strict=True))

        last = self._operands
        updated = "".join(rf"{first}\.{f}\{sign}={last(f)[-1]};" for f in fields)
        if self.sign.endswith("="):
            whole = rf"{first}={first}\{sign}{self.operands[-1][1]};"
            forms = rf"(?:{updated}|{assigned(first)}|{first}={made};|{whole})(?:return{first};)?"
        else:
            local = rf"{self.vector}(?P<r>\w+)(?:;{assigned('(?P=r)')}|={made};)return(?P=r);"
            forms = rf"return{made};|{local}|(?:{updated}|{assigned(first)})return{first};"
        return bool(re.fullmatch(forms, body))

    def _operands(self, field: str) -> list[str]:
        return [
            rf"{name}\.{field}" if kind == self.vector else name for kind, name in self.operands
        ]
