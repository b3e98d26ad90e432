"""PTX operands as C++: how each is read and written as one of PTX's types."""

import re
from collections import Counter
from typing import NamedTuple

from rocm_migrate.hipify.ptx.formulas import SPECIAL_REGISTERS
from rocm_migrate.languages.cpp import ptx
from rocm_migrate.languages.cpp.ptx import PtxError

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long long"}
CPP_TYPES = {
    **{f"s{bits}": "signed char" if bits == 8 else name for bits, name in _INTEGERS.items()},
    **{
        f"{kind}{bits}": f"unsigned {name}".removesuffix(" int")
        for kind in "ub"
        for bits, name in _INTEGERS.items()
    },
    "f16": "_Float16",
    "bf16": "__bf16",
    "f32": "float",
    "f64": "double",
    "pred": "bool",
}
CONSTRAINT_TYPES = {"c": "b8", "h": "b16", "r": "b32", "l": "b64", "f": "f32", "d": "f64"}
_PRIMARY = re.compile(r"(?:[\w.]|::|->|\[[^][]*\]|\([^()]*\))+", re.ASCII)


class Register(NamedTuple):
    text: str
    """The C++ variable or expression."""
    type: str
    cpp_type: str
    """Empty if it is not known. Such an operand has the size of `type`, but may be any C++ type."""
    is_pointer: bool = False


def bits_of(kind: str) -> int:
    return int(kind.lstrip("bsuf")) if kind != "pred" else 1


def is_float(kind: str) -> bool:
    return "f" in kind


def storage_type(declared: str) -> str:
    """The type of the variable that stands for a register."""
    if declared in ("f16x2", "bf16x2"):
        return "b32"
    if declared not in CPP_TYPES:
        raise PtxError(f".reg .{declared}")
    return declared if declared in ("f32", "f64", "pred") else f"b{bits_of(declared)}"


def parenthesized(text: str) -> str:
    return text if _PRIMARY.fullmatch(text) else f"({text})"


class Registers:
    """The registers in scope. `reads` counts how often each placeholder has been read."""

    def __init__(self, placeholders: list[Register]) -> None:
        self._placeholders = placeholders
        self.named: dict[str, Register] = {}
        self.reads: Counter[int] = Counter()

    def read(self, operand: ptx.Operand, kind: str) -> str:
        """An expression of that type, which binds at least as tightly as a cast."""
        if isinstance(operand, ptx.Negated) and kind == "pred":
            return f"!{self.read(operand.predicate, kind)}"
        if isinstance(operand, ptx.Number):
            return _number(operand.text, kind)
        if isinstance(operand, ptx.Name) and operand.text in SPECIAL_REGISTERS:
            value = parenthesized(SPECIAL_REGISTERS[operand.text])
            is_exact = CPP_TYPES[kind] == "unsigned" and "__lane_id" in value
            return value if is_exact else f"({CPP_TYPES[kind]}){value}"
        if isinstance(operand, ptx.Placeholder):
            self.reads[operand.number] += 1
        register = self.register(operand)
        if re.fullmatch(r"0x[0-9a-fA-F]{1,8}|\d{1,9}", register.text) and not is_float(kind):
            return _number(register.text, kind)
        if register.type == "constant":
            return f"({CPP_TYPES[kind]}){register.text}"
        if is_float(register.type):  # nvcc accepts only that type for such an operand
            is_same = kind == register.type
            return register.text if is_same else _reinterpreted(register.text, register.type, kind)
        if is_float(kind):
            return _reinterpreted(f"({CPP_TYPES[f'b{bits_of(kind)}']}){register.text}", "", kind)
        if register.cpp_type == CPP_TYPES[kind]:
            return register.text
        may_be_pointer = register.type == "b64" and bits_of(kind) < 64
        is_exact = register.cpp_type == CPP_TYPES[register.type]
        if not is_exact and (may_be_pointer or bits_of(kind) > bits_of(register.type)):
            return f"({CPP_TYPES[kind]})({CPP_TYPES[register.type]}){register.text}"
        return f"({CPP_TYPES[kind]}){register.text}"

    def write(self, operand: ptx.Operand, kind: str, value: str) -> list[str]:
        """The statement, if any, that stores a value of that type."""
        if operand == ptx.Name("_"):
            return []
        register = self.register(operand)
        if kind != register.type and (is_float(kind) or is_float(register.type)):
            target = register.type if is_float(register.type) else f"b{bits_of(kind)}"
            cast = f"({CPP_TYPES[kind]})"
            is_cast = value.startswith(cast) and _PRIMARY.fullmatch(value)
            value = _reinterpreted(value if is_cast else cast + parenthesized(value), kind, target)
        elif register.is_pointer:
            value = f"(decltype(+{register.text})){parenthesized(value)}"
        return [f"{register.text} = {value};"]

    def register(self, operand: ptx.Operand) -> Register:
        if isinstance(operand, ptx.Placeholder) and operand.number < len(self._placeholders):
            return self._placeholders[operand.number]
        if isinstance(operand, ptx.Name):
            if operand.text in self.named:
                return self.named[operand.text]
            raise PtxError(operand.text if "%" in operand.text else f"the name {operand.text}")
        raise PtxError("an operand of this form")

    def address(self, operand: ptx.Operand, *, is_shared: bool) -> str:
        """A `void *`. An address in shared memory is an offset, which may have only 32 bits."""
        if not isinstance(operand, ptx.Address):
            raise PtxError("an address without brackets")
        total = " + ".join(self.read(term, "b32" if is_shared else "b64") for term in operand.terms)
        if is_shared:
            return f"__cvta_shared_to_generic({total})"
        if len(operand.terms) == 1:
            return "(void *)" + total.removeprefix(f"({CPP_TYPES['b64']})")
        return f"(void *)({total})"


def _reinterpreted(value: str, source: str, target: str) -> str:
    if source and bits_of(source) != bits_of(target):
        raise PtxError(f"a .{source} value in a .{target} register")
    return f"__builtin_bit_cast({CPP_TYPES[target]}, {value})"


def _number(text: str, kind: str) -> str:
    if bits := re.fullmatch(r"(?i)(-?)0(?:f([0-9a-f]{8})|d([0-9a-f]{16}))", text):
        literal, source = (f"0x{bits[2]}u", "f32") if bits[2] else (f"0x{bits[3]}ull", "f64")
        if not is_float(kind) and not bits[1]:
            return literal
        value = bits[1] + _reinterpreted(literal, "", source)
        return value if kind == source else f"({CPP_TYPES[kind]}){value}"
    is_integer = re.fullmatch(r"(?i)-?(?:0x[0-9a-f]+|0b[01]+|\d+)u?", text)
    if not is_integer and not (is_float(kind) and re.fullmatch(r"(?i)-?\d+\.\d*(?:e.\d*)?", text)):
        raise PtxError(f"the number {text}")
    text = text.rstrip("uU")
    if CPP_TYPES[kind] == "unsigned" and re.fullmatch(r"(?i)0x[0-9a-f]{1,8}|\d{1,9}", text):
        return f"{text}u"
    if kind == "s32" and re.fullmatch(r"\d{1,9}", text):
        return text
    return f"({CPP_TYPES[kind]}){text}"
