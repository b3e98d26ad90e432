"""The values of a project's integer constants, as far as its text shows them."""

import re
from collections import defaultdict

from rocm_migrate.hipify.analysis.project_file import mentions
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Token

_SIZES = {
    1: "char bool int8_t uint8_t",
    2: "short half __half nv_bfloat16 __nv_bfloat16 int16_t uint16_t",
    4: "int unsigned float half2 __half2 int32_t uint32_t",
    8: "double float2 int2 size_t int64_t uint64_t",
    16: "float4 int4 uint4 double2",
}
_SIZE_OF = {name: str(size) for size, names in _SIZES.items() for name in names.split()}
_ASSIGNED = r"\b([A-Za-z_]\w*)\s*([-+*/|&]?=(?!=)|\+\+|--)\s*([^;,{}]{0,200})"
_DEEPEST, _LONGEST = 8, 2000


def with_constants(source: CudaSource, expression: Token) -> str:
    """The expression, with a value in place of each name that is given just one."""
    function = source.function_at(expression.start)
    local = _values(source, function.body) if function else {}
    parameters = set(re.findall(r"\w+", function.head.text)) if function else set()

    def value(name: re.Match[str]) -> str:
        files = source.included_where(mentions, name[0])
        outer = (text for file in files for text in file.fact(_outer).get(name[0], ()))
        values = local.get(name[0]) or set(outer)
        return values.copy().pop() if len(values) == 1 and name[0] not in parameters else name[0]

    text = expression.text
    for _ in range(_DEEPEST):
        text = re.sub(r"\bsizeof\s*\(\s*(\w+)\s*\)", lambda m: _SIZE_OF.get(m[1], "?"), text)
        text = re.sub(r"\bstatic_cast\s*<[\w ]+>|\((?:int|size_t|unsigned)\)", "", text)
        text = re.sub(r"(?<![\w.>])[A-Za-z_]\w*", value, text) if len(text) < _LONGEST else "?"
    return text


def _values(source: CudaSource, within: Token | None) -> dict[str, set[str]]:
    values = defaultdict(set)
    for place in source.search(_ASSIGNED, within):
        parts = re.match(_ASSIGNED, place.text)
        if parts and (within or not source.function_at(place.start)):
            values[parts[1]].add(f"({parts[3]})" if parts[2] == "=" else "?")
    return values


def _outer(source: CudaSource) -> dict[str, set[str]]:
    values = _values(source, None)
    for macro in source.cpp.macros:
        if macro.parameters is None and source.branches.is_live(macro.body.start):
            values[macro.name].add(macro.body.text)
    return values
