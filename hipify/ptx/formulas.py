"""The PTX instructions that compute one value from their operands, as C++ expressions.

A row is `PATTERN  TYPES  FORMULA`. The pattern matches the whole name, so an instruction with an
unknown modifier has no row. Its group `T` is the instruction's type, and `S` a source type.

The types are those of the result and of each operand. Besides PTX's own they are `T`, `S`, `U` (T
without a sign, so that it wraps) and `W` (twice as wide as T). The formula has the operands as
`{a}`, `{b}`, ..., those C++ types as `{T}`, `{U}`, `{W}`, and the pattern's other groups by name.
`.ftz`, `.sat` on floats and packed pairs such as `f16x2` are applied around the formula.
"""

import re
from functools import cache
from typing import NamedTuple

_KINDS = {
    "INT": r"(?P<T>[su](?:16|32|64))",
    "BITS": r"(?P<T>b(?:16|32|64))",
    "FLOAT": r"(?P<T>f32|f64|b?f16)",
    "ANY": r"(?P<T>[bsu](?:16|32|64)|f32|f64)",
    "ROUND": r"(?P<mode>r[zmp])",
    "WHOLE": r"(?P<whole>r[nzmp]i)",
    "FROM_INT": r"(?P<S>[su](?:8|16|32|64))",
    "TO_INT": r"(?P<T>[su](?:8|16|32|64))",
}
GROUP_VALUES = {
    "mode": {"rz": "rz", "rm": "rd", "rp": "ru"},
    "whole": {"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"},
    "sign": {"add": "+", "sub": "-", "mul": "*", "and": "&", "or": "|", "xor": "^"},
}
"""How a formula spells what these groups matched."""

_ROWS = """
mov.ANY                              T T          {a}
mov.(?P<T>pred)                      T T          {a}
selp.ANY                             T T T pred   {c} ? {a} : {b}
slct.ANY.(?P<S>s32|f32)              T T T S      {c} >= 0 ? {a} : {b}

(?P<sign>add|sub).INT                U U U        {a} {sign} {b}
(?P<sign>add|sub).sat.(?P<T>s32)     T T T        hip_ptx::clamp<int>((long long){a} {sign} {b})
mul.lo.(?P<T>[su]16)                 U u32 u32    {a} * {b}
mul.lo.INT                           U U U        {a} * {b}
mul.hi.INT                           T T T        hip_ptx::mul_hi<{T}>({a}, {b})
mul.wide.(?P<T>[su](?:16|32))        W T T        ({W}){a} * {b}
mad.lo.(?P<T>[su]16)                 U u32 u32 U  {a} * {b} + {c}
mad.lo.INT                           U U U U      {a} * {b} + {c}
mad.hi.INT                           U T T U      hip_ptx::mul_hi<{T}>({a}, {b}) + {c}
mad.wide.(?P<T>[su]16)               u32 T T u32  ({W}){a} * {b} + {c}
mad.wide.(?P<T>[su]32)               u64 T T u64  ({W}){a} * {b} + {c}
mul24.lo.(?P<T>u32)                  T T T        __umul24({a}, {b})
mul24.lo.(?P<T>s32)                  T T T        __mul24({a}, {b})
mad24.lo.(?P<T>u32)                  U T T U      __umul24({a}, {b}) + {c}
mad24.lo.(?P<T>s32)                  U T T U      __mul24({a}, {b}) + {c}
sad.INT                  U T T U  ({a} < {b} ? 0ull + {b} - {a} : 0ull + {a} - {b}) + {c}
div.INT                              T T T        {a} / {b}
rem.INT                              T T T        {a} % {b}
neg.INT                              U U          0 - {a}
abs.INT                              U T          {a} < 0 ? 0 - ({U}){a} : {a}
min.INT                              T T T        {a} < {b} ? {a} : {b}
max.INT                              T T T        {a} > {b} ? {a} : {b}
vabsdiff4.u32.u32.(?P<T>u32).add     T T T T      hip_ptx::sad4({a}, {b}, {c})
dp4a.(?P<T>[su]32).(?P<S>[su]32)     u32 T S u32  hip_ptx::dp4a({a}, {b}, {c})

(?P<sign>and|or|xor).BITS            T T T        {a} {sign} {b}
(?P<sign>and|or|xor).(?P<T>pred)     T T T        {a} {sign} {b}
not.BITS                             T T          ~{a}
not.(?P<T>pred)                      T T          !{a}
cnot.BITS                            T T          !{a}
lop3.(?P<T>b32)                      T T T T T    hip_ptx::lop3({a}, {b}, {c}, {d})
shl.BITS                             T T u32      hip_ptx::shl<{T}>({a}, {b})
shr.(?P<T>[bsu](?:16|32|64))         T T u32      hip_ptx::shr<{T}>({a}, {b})
shf.(?P<way>l|r).wrap.(?P<T>b32)     T T T T      __funnelshift_{way}({a}, {b}, {c})
shf.(?P<way>l|r).clamp.(?P<T>b32)    T T T T      __funnelshift_{way}c({a}, {b}, {c})
v(?P<way>shl|shr).u32.u32.(?P<T>u32).clamp.add  T T T T  hip_ptx::{way}<{T}>({a}, {b}) + {c}
popc.(?P<T>b32)                      u32 T        __popc({a})
popc.(?P<T>b64)                      u32 T        __popcll({a})
clz.(?P<T>b32)                       u32 T        __clz({a})
clz.(?P<T>b64)                       u32 T        __clzll({a})
brev.(?P<T>b32)                      T T          __brev({a})
brev.(?P<T>b64)                      T T          __brevll({a})
bfind.(?P<T>u32)                     u32 T        31 - __clz({a})
bfind.(?P<T>u64)                     u32 T        63 - __clzll({a})
bfind.(?P<T>s32|s64)                 u32 T        63 - __clzll({a} < 0 ? ~{a} : {a})
bfind.shiftamt.(?P<T>u32)            u32 T        {a} ? __clz({a}) : -1
bfind.shiftamt.(?P<T>u64)            u32 T        {a} ? __clzll({a}) : -1
bfe.(?P<T>[su](?:32|64))             T T u32 u32  hip_ptx::bfe<{T}>({a}, {b}, {c})
bfi.(?P<T>b32|b64)                   T T T u32 u32  hip_ptx::bfi<{T}>({a}, {b}, {c}, {d})
prmt.(?P<T>b32)                      T T T T      hip_ptx::prmt({a}, {b}, {c})
fns.(?P<T>b32)                       T T T s32    __fns({a}, {b}, {c})

(?P<sign>add|sub|mul).(?P<T>f32|f64)            T T T    {a} {sign} {b}
(?P<sign>add|sub|mul)(?:.rn)?.(?P<T>b?f16)      T T T    ({T})((float){a} {sign} (float){b})
(?P<op>add|sub|mul|div).rn.(?P<T>f32)           T T T    __f{op}_rn({a}, {b})
(?P<op>add|sub|mul|div).rn.(?P<T>f64)           T T T    __d{op}_rn({a}, {b})
(?P<op>add|sub|mul|div).ROUND.(?P<T>f32)        T T T    __f{op}_{mode}({a}, {b})
(?P<op>add|sub|mul|div).ROUND.(?P<T>f64)        T T T    __d{op}_{mode}({a}, {b})
(?:fma|mad).rn.(?P<T>f32|f64)                   T T T T  fma({a}, {b}, {c})
fma.rn.(?P<T>f16)                               T T T T  __builtin_fmaf16({a}, {b}, {c})
fma.rn.(?P<T>bf16)                              T T T T  ({T})((double){a} * {b} + {c})
(?:fma|mad).ROUND.(?P<T>f32)                    T T T T  __fmaf_{mode}({a}, {b}, {c})
(?:fma|mad).ROUND.(?P<T>f64)                    T T T T  __fma_{mode}({a}, {b}, {c})
(?P<op>rcp|sqrt).rn.(?P<T>f32)                  T T      __f{op}_rn({a})
(?P<op>rcp|sqrt).rn.(?P<T>f64)                  T T      __d{op}_rn({a})
(?P<op>rcp|sqrt).ROUND.(?P<T>f32)               T T      __f{op}_{mode}({a})
(?P<op>rcp|sqrt).ROUND.(?P<T>f64)               T T      __d{op}_{mode}({a})
neg.FLOAT                                       T T      -{a}
abs.(?P<T>f32|f64)                              T T      fabs({a})
abs.(?P<T>b?f16)                                T T      fabsf({a})
(?P<op>min|max).(?P<T>f32|f64)                  T T T    f{op}({a}, {b})
(?P<op>min|max).(?P<T>b?f16)                    T T T    f{op}f({a}, {b})
copysign.(?P<T>f32|f64)                         T T T    copysign({b}, {a})
testp.finite.(?P<T>f32|f64)                     pred T   __builtin_isfinite({a})
testp.infinite.(?P<T>f32|f64)                   pred T   __builtin_isinf({a})
testp.notanumber.(?P<T>f32|f64)                 pred T   __builtin_isnan({a})
testp.number.(?P<T>f32|f64)                     pred T   !__builtin_isnan({a})

ex2.approx.ftz.(?P<T>f32)                       T T      __builtin_amdgcn_exp2f({a})
lg2.approx.ftz.(?P<T>f32)                       T T      __builtin_amdgcn_logf({a})
rcp.approx.ftz.(?P<T>f32)                       T T      __builtin_amdgcn_rcpf({a})
rsqrt.approx.ftz.(?P<T>f32)                     T T      __builtin_amdgcn_rsqf({a})
sqrt.approx.ftz.(?P<T>f32)                      T T      __builtin_amdgcn_sqrtf({a})
ex2.approx.(?P<T>f32|b?f16)                     T T      exp2f({a})
lg2.approx.(?P<T>f32)                           T T      log2f({a})
tanh.approx.(?P<T>f32|b?f16)                    T T      tanhf({a})
(?P<op>sin|cos).approx.(?P<T>f32)               T T      __{op}f({a})
(?P<op>sqrt|rsqrt).approx.(?P<T>f32)            T T      {op}f({a})
rsqrt.approx.(?P<T>f64)                         T T      rsqrt({a})
rcp.approx.(?P<T>f32|f64)                       T T      1 / {a}
div.(?:approx|full).(?P<T>f32)                  T T T    {a} / {b}

cvt.TO_INT.FROM_INT                             T S      ({T}){a}
cvt.sat.TO_INT.FROM_INT                         T S      hip_ptx::clamp<{T}>({a})
cvt.WHOLE.TO_INT.(?P<S>f64)                     T S      hip_ptx::to_integer<{T}>({whole}({a}))
cvt.WHOLE.TO_INT.(?P<S>f32|b?f16)               T S      hip_ptx::to_integer<{T}>({whole}f({a}))
cvt.WHOLE.(?P<T>f32|f64).(?P=T)                 T T      {whole}({a})
cvt.rn.(?P<T>f32|f64|f16).FROM_INT              T S      ({T}){a}
cvt.ROUND.(?P<T>f32).(?P<S>s32)                 T S      __int2float_{mode}({a})
cvt.ROUND.(?P<T>f32).(?P<S>u32)                 T S      __uint2float_{mode}({a})
cvt.ROUND.(?P<T>f32).(?P<S>f64)                 T S      __double2float_{mode}({a})
cvt.rn.(?P<T>f32|b?f16).(?P<S>f32|f64)          T S      ({T}){a}
cvt.(?P<T>f32|f64).(?P<S>f32|b?f16)             T S      ({T}){a}
cvt.rna.tf32.(?P<S>f32)                         u32 S    hip_ptx::to_tf32({a})
cvt.rn.f16x2.(?P<S>f32)                         u32 S S  hip_ptx::pack<_Float16>({b}, {a})
cvt.rn.bf16x2.(?P<S>f32)                        u32 S S  hip_ptx::pack<__bf16>({b}, {a})
cvta(?:.to)?.global.(?P<T>u64)                  T T      {a}
cvta.to.shared(?:::cta)?.(?P<T>u64)             T T      __cvta_generic_to_shared((const void *){a})
cvta.shared(?:::cta)?.(?P<T>u64)                T T      (size_t)__cvta_shared_to_generic({a})

activemask.(?P<T>b32)                           T           cuda_to_hip::activemask()
vote.sync.ballot.(?P<T>b32)                     T pred T    __ballot_sync({b}, {a})
vote.sync.(?P<op>all|any|uni).(?P<T>pred)       T T b32     __{op}_sync({b}, {a})
vote.ballot.(?P<T>b32)                          T pred      cuda_to_hip::ballot({a})
vote.(?P<op>all|any).(?P<T>pred)                T T         cuda_to_hip::{op}({a})
match.any.sync.(?P<T>b32|b64)                   b32 T b32   __match_any_sync({b}, {a})
redux.sync.(?P<op>add|min|max|and|or|xor).(?P<T>[bsu]32)  T T b32  __reduce_{op}_sync({b}, {a})
"""

_LANE = "__lane_id() % 32"
SPECIAL_REGISTERS = {
    **{
        f"%{register}.{axis}": f"{variable}.{axis}"
        for register, variable in zip(
            ("tid", "ntid", "ctaid", "nctaid"),
            ("threadIdx", "blockDim", "blockIdx", "gridDim"),
            strict=True,
        )
        for axis in "xyz"
    },
    "%laneid": _LANE,
    "%lanemask_eq": f"1u << {_LANE}",
    "%lanemask_lt": f"(1u << {_LANE}) - 1",
    "%lanemask_le": f"(2u << {_LANE}) - 1",
    "%lanemask_gt": f"~1u << {_LANE}",
    "%lanemask_ge": f"~0u << {_LANE}",
    "%clock": "clock64()",
    "%clock64": "clock64()",
    "%globaltimer": "hip_ptx::global_timer()",
    "WARP_SZ": "32",
}
"""`%smid` and `%warpid` are left out: AMD's numbers for them have gaps."""


class Formula(NamedTuple):
    groups: dict[str, str]
    types: list[str]
    text: str


@cache
def _rows() -> list[tuple[re.Pattern[str], list[str], str]]:
    rows = []
    for row in filter(None, _ROWS.splitlines()):
        pattern, types, text = re.split(r"  +", row)
        pattern = re.sub(r"[A-Z_]{3,}", lambda kind: _KINDS[kind[0]], pattern.replace(".", r"\."))
        rows.append((re.compile(pattern), types.split(), text))
    return rows


def formula_for(name: str) -> Formula | None:
    for pattern, types, text in _rows():
        if match := pattern.fullmatch(name):
            return Formula(match.groupdict(), types, text)
    return None
