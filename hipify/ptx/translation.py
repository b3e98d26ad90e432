"""The C++ for a whole `asm` statement."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.hipify.ptx import instructions
from rocm_migrate.hipify.ptx.registers import (
    CONSTRAINT_TYPES,
    CPP_TYPES,
    Register,
    Registers,
    parenthesized,
    storage_type,
)
from rocm_migrate.languages.cpp import ptx
from rocm_migrate.languages.cpp.ptx import PtxError

_HAS_EFFECTS = re.compile(r"\+\+|--|[^<>=!]=[^=]|[\w>]\s*\(")
_SPELLINGS = {"unsigned int": "unsigned", "uint32_t": "unsigned", "int32_t": "int"}
_CARRIES = re.compile(r"(add|sub|mad)(c?)(?:\.lo|\.hi)?(\.cc)?\.")


class Argument(NamedTuple):
    """An operand of the `asm` statement."""

    constraint: str
    text: str
    is_pointer: bool = False
    is_macro_parameter: bool = False
    declared_type: str = ""
    """The C++ type, if the operand is a variable whose declaration is in sight."""


class Translation(NamedTuple):
    lines: list[str]
    """Whole statements. Where there are several, they need braces around them."""
    carry_in: str | None
    """`add` or `sub`, if it takes that operation's carry from an earlier statement."""
    carry_out: str | None
    """The same, for the carry that it leaves."""


def translate(template: str, arguments: Sequence[Argument]) -> Translation:
    """Raises PtxError, which names what has no translation."""
    program = ptx.parse(template)
    flat = list(_flattened(program))
    lines = _direct(flat, arguments)
    return Translation(
        _in_variables(program, arguments) if lines is None else lines, *_carries(flat)
    )


def _flattened(program: Sequence[ptx.Statement]) -> Iterator[ptx.Statement]:
    for statement in program:
        yield from (
            _flattened(statement.statements) if isinstance(statement, ptx.Scope) else [statement]
        )


def _carries(program: Sequence[ptx.Statement]) -> tuple[str | None, str | None]:
    carry_in = carry_out = None
    for statement in program:
        if isinstance(statement, ptx.Instruction) and (match := _CARRIES.match(statement.name)):
            operation = "sub" if match[1] == "sub" else "add"
            if match[2] and carry_out not in (None, operation):
                # NVIDIA's GPUs invert the flag between the two, and the manual does not say so.
                raise PtxError(f"{statement.name} on the carry of {carry_out}.cc")
            if match[2] and not carry_out:
                carry_in = operation
            carry_out = operation if match[3] else carry_out
    return carry_in, carry_out


def _type_of(argument: Argument) -> str:
    letter = argument.constraint.lstrip("=+&")
    if letter in ("n", "i"):
        return "constant"
    if letter not in CONSTRAINT_TYPES:
        raise PtxError(f'the constraint "{argument.constraint}"')
    return CONSTRAINT_TYPES[letter]


def _as_written(argument: Argument) -> Register:
    text = f"({argument.text})" if argument.is_macro_parameter else parenthesized(argument.text)
    declared = _SPELLINGS.get(argument.declared_type, argument.declared_type)
    return Register(text, _type_of(argument), declared, argument.is_pointer)


def _direct(program: Sequence[ptx.Statement], arguments: Sequence[Argument]) -> list[str] | None:
    """One instruction, on the operands themselves, if each is still evaluated just once."""
    if len(program) != 1 or not isinstance(program[0], ptx.Instruction) or program[0].guard:
        return None
    registers = Registers([*map(_as_written, arguments)])
    lines = instructions.statements(registers, program[0])
    for number, argument in enumerate(arguments):
        may_have_effects = argument.is_macro_parameter or _HAS_EFFECTS.search(argument.text)
        uses = registers.reads[number] + (argument.constraint[0] in "=+")
        if may_have_effects and uses != 1 and _type_of(argument) != "constant":
            return None
    return lines


def _in_variables(program: Sequence[ptx.Statement], arguments: Sequence[Argument]) -> list[str]:
    """As the compiler does it: read all inputs, run the instructions, then write all outputs."""
    before, after, variables = [], [], []
    for number, argument in enumerate(arguments):
        written = _as_written(argument)
        if written.type == "constant":
            variables.append(written)
            continue
        name, cpp_type, mode = f"ptx{number}", CPP_TYPES[written.type], argument.constraint[0]
        variables.append(Register(name, written.type, cpp_type))
        if mode == "+" and _HAS_EFFECTS.search(argument.text):
            before.append(f"auto &{name}_target = {argument.text};")
            written = written._replace(text=f"{name}_target")
        start = Registers([written]).read(ptx.Placeholder(0), written.type) if mode != "=" else "0"
        before.append(f"{cpp_type} {name} = {start};")
        if mode in "=+":
            after += Registers([written]).write(ptx.Placeholder(0), written.type, name)
    return [*before, *_scope(program, Registers(variables)), *after]


def _scope(program: Sequence[ptx.Statement], registers: Registers) -> list[str]:
    """Declarations come first, since C++ cannot jump past one."""
    while len(program) == 1 and isinstance(program[0], ptx.Scope):
        program = program[0].statements
    outer = dict(registers.named)
    labels = [_identifier(label.name) for label in program if isinstance(label, ptx.Label)]
    declarations, lines = [], []
    for statement in program:
        if isinstance(statement, ptx.Registers):
            kind = storage_type(statement.type)
            registers.named |= {
                name: Register(_identifier(name), kind, CPP_TYPES[kind]) for name in statement.names
            }
            names = ", ".join(f"{_identifier(name)} = 0" for name in statement.names)
            declarations.append(f"{CPP_TYPES[kind]} {names};")
        elif isinstance(statement, ptx.Label):
            lines.append(f"{_identifier(statement.name)}:;")
        elif isinstance(statement, ptx.Scope):
            lines += braced(_scope(statement.statements, registers))
        else:
            lines += _guarded(statement, registers)
    registers.named = outer
    if labels:  # local labels, so that a function may contain the statement twice
        return braced([f"__label__ {', '.join(labels)};", *declarations, *lines])
    return [*declarations, *lines]


def _guarded(instruction: ptx.Instruction, registers: Registers) -> list[str]:
    target = instruction.operands[0] if instruction.operands else None
    if instruction.name in ("bra", "bra.uni") and isinstance(target, ptx.Name):
        lines = [f"goto {_identifier(target.text)};"]
    else:
        lines = instructions.statements(registers, instruction)
    lines = braced(lines) if len(lines) > 1 else lines
    if instruction.guard and lines:
        lines[0] = f"if ({registers.read(instruction.guard, 'pred')}) {lines[0]}"
    return lines


def braced(lines: list[str]) -> list[str]:
    return ["{", *(f"  {line}" for line in lines), "}"]


def _identifier(name: str) -> str:
    identifier = "ptx_reg_" + name.replace("%", "P").replace("$", "S")
    if not identifier.isidentifier():
        raise PtxError(f"the name {name}")
    return identifier
