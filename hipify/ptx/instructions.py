"""The C++ statements for one PTX instruction. Each reads its operands before it writes one."""

import re
from collections.abc import Callable, Sequence

from rocm_migrate.hipify.ptx.formulas import GROUP_VALUES, Formula, formula_for
from rocm_migrate.hipify.ptx.registers import CPP_TYPES, Registers, bits_of, is_float
from rocm_migrate.languages.cpp import ptx
from rocm_migrate.languages.cpp.ptx import PtxError

CARRY = "ptx_carry"
"""The variable that stands for the carry flag."""

Operands = Sequence[ptx.Operand]
Handler = Callable[[Registers, re.Match[str], Operands], list[str]]
_HANDLERS: list[tuple[str, Handler]] = []

_SPACE = r"global|shared(?:::cta)?|local|const"
_HINT = r"nc|ca|cs|lu|wb|wt|weak|L[12]::(?:evict_\w+|no_allocate|\d+B)"
_ORDERS = {
    "relaxed": "__ATOMIC_RELAXED",
    "acquire": "__ATOMIC_ACQUIRE",
    "release": "__ATOMIC_RELEASE",
    "acq_rel": "__ATOMIC_ACQ_REL",
}
_SCOPES = {
    "cta": "__HIP_MEMORY_SCOPE_WORKGROUP",
    "gpu": "__HIP_MEMORY_SCOPE_AGENT",
    "sys": "__HIP_MEMORY_SCOPE_SYSTEM",
}
_ORDERING = "|".join([*_ORDERS, *_SCOPES])
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_UNSIGNED = {"lo": "lt", "ls": "le", "hi": "gt", "hs": "ge"}
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt"}


def statements(registers: Registers, instruction: ptx.Instruction) -> list[str]:
    name, operands = instruction.name, instruction.operands
    try:
        if name.startswith("mov.") and any(isinstance(part, ptx.Vector) for part in operands):
            return _move_parts(registers, name.removeprefix("mov."), operands)
        for pattern, handler in _HANDLERS:
            if match := re.fullmatch(pattern, name):
                return handler(registers, match, operands)
        return _computed(registers, name, operands)
    except PtxError:
        raise
    except (ValueError, KeyError):  # too few operands, too many, or a type that does not fit
        raise PtxError(f"{name} with these operands") from None


def _handles(pattern: str) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS.append((pattern, handler))
        return handler

    return register


def _computed(registers: Registers, name: str, operands: Operands) -> list[str]:
    formula, around = formula_for(name), set[str]()
    if not formula and re.search(r"\.b?f(?:16|32|64)", name):
        around = set(re.findall(r"\.ftz|\.sat\b|x2$", name))
        formula = formula_for(re.sub(r"\.ftz|\.sat\b|x2$", "", name))
    if not formula or ("x2" in around and name.startswith("cvt")):
        raise PtxError(name)
    result, *sources = operands
    kind, *kinds = (_resolved(formula, kind) for kind in formula.types)

    def value(read: Callable[[ptx.Operand, str], str]) -> str:
        def flushed(text: str, kind: str) -> str:
            return (
                f"hip_ptx::ftz<{CPP_TYPES[kind]}>({text})" if _flushes(around, name, kind) else text
            )

        fields = {
            group: GROUP_VALUES.get(group, {}).get(text, text)
            for group, text in formula.groups.items()
        }
        fields |= {key: CPP_TYPES.get(_resolved(formula, key), "") for key in "TUW"}
        for letter, (source, its_kind) in zip(
            "abcd", [*zip(sources, kinds, strict=True)], strict=False
        ):
            for _ in range(formula.text.count(f"{{{letter}}}")):  # each use counts as a read
                fields[letter] = flushed(read(source, its_kind), its_kind)
        text = flushed(formula.text.format(**fields), kind)
        return f"__saturatef({text})" if ".sat" in around and is_float(kind) else text

    if ".sat" in around and kind == "f64":
        raise PtxError(name)
    if "x2" not in around:
        return registers.write(result, kind, value(registers.read))

    def half(which: str) -> str:
        return value(
            lambda at, _: f"hip_ptx::{which}<{CPP_TYPES[kind]}>({registers.read(at, 'b32')})"
        )

    pair = f"hip_ptx::pack<{CPP_TYPES[kind]}>({half('low')}, {half('high')})"
    return registers.write(result, "b32", pair)


def _flushes(around: set[str], name: str, kind: str) -> bool:
    """In a conversion, `.ftz` concerns single precision alone."""
    return ".ftz" in around and (kind == "f32" if name.startswith("cvt") else is_float(kind))


def _resolved(formula: Formula, kind: str) -> str:
    own = formula.groups.get("T", "b32")
    if kind == "U":
        return f"u{bits_of(own)}"
    return f"{own[0]}{2 * bits_of(own)}" if kind == "W" else formula.groups.get(kind, kind)


def _move_parts(registers: Registers, kind: str, operands: Operands) -> list[str]:
    target, source = operands
    whole = CPP_TYPES[kind]
    if isinstance(target, ptx.Vector):
        bits = bits_of(kind) // len(target.parts)
        lines = [f"const {whole} ptx_whole = {registers.read(source, kind)};"]
        for n, part in enumerate(target.parts):
            shifted = f"(ptx_whole >> {n * bits})" if n else "ptx_whole"
            lines += registers.write(part, f"b{bits}", f"({CPP_TYPES[f'b{bits}']}){shifted}")
        return lines
    parts = _parts(source)
    bits = bits_of(kind) // len(parts)
    terms = (f"({whole}){registers.read(part, f'b{bits}')}" for part in parts)
    joined = " | ".join(f"{term} << {n * bits}" if n else term for n, term in enumerate(terms))
    return registers.write(target, kind, joined)


def _parts(operand: ptx.Operand) -> Operands:
    return operand.parts if isinstance(operand, ptx.Vector) else [operand]


@_handles(r"(add|sub|mad)(?=c|.*\.cc)(c?)(?:\.(lo|hi))?(\.cc)?\.([su](?:32|64))")
def _with_carry(registers: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    operation, takes_carry, half, gives_carry, kind = match.groups()
    unsigned = f"u{bits_of(kind)}"
    result, *sources = operands
    if operation == "mad":
        factors = [registers.read(at, kind if half == "hi" else unsigned) for at in sources[:2]]
        high = f"hip_ptx::mul_hi<{CPP_TYPES[kind]}>({', '.join(factors)})"
        (addend,) = sources[2:]
        a, b = high if half == "hi" else " * ".join(factors), registers.read(addend, unsigned)
    else:
        a, b = (registers.read(at, unsigned) for at in sources)
    helper, sign = ("sub_cc", "-") if operation == "sub" else ("add_cc", "+")
    if not gives_carry:
        return registers.write(result, unsigned, f"{a} {sign} {b} {sign} {CARRY}")
    arguments = f"{a}, {b}, {CARRY if takes_carry else 0}, {CARRY}"
    call = f"hip_ptx::{helper}<{CPP_TYPES[unsigned]}>({arguments})"
    return registers.write(result, unsigned, call) or [f"{call};"]


@_handles(r"(setp?)\.(\w+)(?:\.(and|or|xor))?(?:\.([us]32|f32))?\.([bsu](?:16|32|64)|f16|f32|f64)")
def _compare(registers: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    name, relation, joint, result_kind, kind = match.groups()
    result, left, right, *rest = operands
    test = _relation(_UNSIGNED.get(relation, relation), kind, registers, left, right)

    def joined(text: str) -> str:
        if not joint:
            return text
        (other,) = rest
        return f"({text}) {GROUP_VALUES['sign'][joint]} {registers.read(other, 'pred')}"

    if name == "set":
        true = "1.0f" if result_kind == "f32" else "-1"
        return registers.write(result, result_kind or "", f"({joined(test)}) ? {true} : 0")
    if not isinstance(result, ptx.Pair):
        return registers.write(result, "pred", joined(test))
    return [
        f"const bool ptx_result = {test}, ptx_opposite = {joined('!ptx_result')};",
        *registers.write(result.first, "pred", joined("ptx_result")),
        *registers.write(result.second, "pred", "ptx_opposite"),
    ]


def _relation(relation: str, kind: str, registers: Registers, *sides: ptx.Operand) -> str:
    a, b = (registers.read(side, kind) for side in sides)
    if not is_float(kind):
        return f"{a} {_COMPARISONS[relation]} {b}"
    special = {
        "ne": f"__builtin_islessgreater({a}, {b})",
        "equ": f"!__builtin_islessgreater({a}, {b})",
        "neu": f"{a} != {b}",
        "nan": f"__builtin_isunordered({a}, {b})",
        "num": f"!__builtin_isunordered({a}, {b})",
        **{f"{key}u": f"!({a} {_COMPARISONS[other]} {b})" for key, other in _OPPOSITES.items()},
    }
    return special.get(relation) or f"{a} {_COMPARISONS[relation]} {b}"


def _ordering(modifiers: list[str]) -> str:
    order = next((_ORDERS[word] for word in modifiers if word in _ORDERS), _ORDERS["relaxed"])
    return f"{order}, {next((_SCOPES[w] for w in modifiers if w in _SCOPES), _SCOPES['gpu'])}"


@_handles(
    rf"(ldu?|st)((?:\.(?:{_SPACE}|{_HINT}|{_ORDERING}|volatile|cg|cv|v[24]))*)"
    r"\.([bsu](?:8|16|32|64)|f32|f64)"
)
def _access(registers: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    is_store, modifiers, kind = match[1] == "st", match[2].split("."), match[3]
    if {"local", "const"}.intersection(modifiers):
        raise PtxError(match[0])
    values, location = reversed(operands) if is_store else operands
    address = registers.address(location, is_shared=".shared" in match[2])
    parts, element = _parts(values), CPP_TYPES[kind]
    coherent = {"volatile", *_ORDERS, *(() if is_store else ("cg", "cv"))}
    options = f"{element}, {len(parts)}"
    if coherent.intersection(modifiers):
        options += ", " + _ordering(
            [*modifiers, "sys" if {"volatile", "cv"} & {*modifiers} else ""]
        )
    if is_store:
        listed = ", ".join(registers.read(part, kind) for part in parts)
        return [f"hip_ptx::store<{options}>({address}, {{{{{listed}}}}});"]
    load = f"hip_ptx::load<{options}>({address})"
    if len(parts) == 1:
        return registers.write(parts[0], kind, f"{load}.at[0]")
    writes = (registers.write(part, kind, f"ptx_loaded.at[{n}]") for n, part in enumerate(parts))
    return [f"const auto ptx_loaded = {load};", *(line for lines in writes for line in lines)]


@_handles(
    rf"(atom|red)((?:\.(?:global|shared(?:::cta)?|{_ORDERING}))*)"
    rf"\.(add|min|max|and|or|xor|exch|cas|inc|dec)((?:\.(?:global|shared|{_ORDERING}))*)"
    r"\.([bsu](?:32|64)|f32|f64)"
)
def _atomic(registers: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    name, operation, kind, modifiers = match[1], match[3], match[5], match[2] + match[4]
    result, location, *sources = operands if name == "atom" else (ptx.Name("_"), *operands)
    pointer = (
        f"({CPP_TYPES[kind]} *){registers.address(location, is_shared='.shared' in modifiers)}"
    )
    arguments = ", ".join([pointer, *(registers.read(source, kind) for source in sources)])
    ordering = _ordering(modifiers.split("."))
    if operation in ("cas", "inc", "dec"):
        call = f"hip_ptx::atomic_{operation}<{ordering}>({arguments})"
    else:
        builtin = "exchange" if operation == "exch" else f"fetch_{operation}"
        call = f"__hip_atomic_{builtin}({arguments}, {ordering})"
    return registers.write(result, kind, call) or [f"{call};"]


@_handles(r"(?:membar|fence(?:\.sc|\.acq_rel|\.acquire|\.release)?)\.(cta|gl|gpu|sys)")
def _fence(_: Registers, match: re.Match[str], __: Operands) -> list[str]:
    return [f"__threadfence{ {'cta': '_block', 'sys': '_system'}.get(match[1], '') }();"]


@_handles(r"(?:bar|barrier)(?:\.cta)?\.sync(?:\.aligned)?")
def _barrier(_: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    if len(operands) > 1:
        raise PtxError(f"{match[0]} for a part of a block")
    return ["__syncthreads();"]


@_handles(r"bar\.warp\.sync")
def _warp_barrier(_: Registers, __: re.Match[str], ___: Operands) -> list[str]:
    return ["__syncwarp();"]


@_handles(r"trap|brkpt")
def _trap(_: Registers, __: re.Match[str], ___: Operands) -> list[str]:
    return ["__builtin_trap();"]


@_handles(r"nanosleep\.u32")
def _sleep(registers: Registers, _: re.Match[str], operands: Operands) -> list[str]:
    (nanoseconds,) = operands
    return [f"__nanosleep({registers.read(nanoseconds, 'u32')});"]


@_handles(
    r"cp\.async\.(?:commit_group|wait_group|wait_all)|prefetchu?(?:\.global)?\.L[12](?:::\w+)?"
)
def _nothing(_: Registers, __: re.Match[str], ___: Operands) -> list[str]:
    """A prefetch is a hint, and the copies below are complete when they are issued."""
    return []


@_handles(r"cp\.async\.c[ag]\.shared(?:::cta)?\.global(?:\.L2::\d+B)?")
def _copy(registers: Registers, _: re.Match[str], operands: Operands) -> list[str]:
    target, source, size, *rest = operands
    arguments = [
        registers.address(target, is_shared=True),
        registers.address(source, is_shared=False),
    ]
    total = registers.read(size, "u32")
    if rest:
        (limit,) = rest
        is_switch = isinstance(limit, ptx.Name) and registers.register(limit).type == "pred"
        arguments.append(
            f"{registers.read(limit, 'pred')} ? 0 : {total}"
            if is_switch
            else registers.read(limit, "u32")
        )
    return [f"hip_ptx::copy<{total}>({', '.join(arguments)});"]


@_handles(r"shfl(?:\.sync)?\.(up|down|bfly|idx)\.b32")
def _shuffle(registers: Registers, match: re.Match[str], operands: Operands) -> list[str]:
    result, *sources = operands[:4]
    value, lane, limits = (registers.read(source, "b32") for source in sources)
    call = f"hip_ptx::shfl<hip_ptx::{match[1]}>({value}, {lane}, {limits})"
    if not isinstance(result, ptx.Pair):
        return registers.write(result, "b32", f"{call}.value")
    return [
        f"const auto ptx_shuffled = {call};",
        *registers.write(result.first, "b32", "ptx_shuffled.value"),
        *registers.write(result.second, "pred", "ptx_shuffled.is_in_range"),
    ]
