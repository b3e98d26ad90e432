"""The types of simple expressions, and the places where code converts one type to another."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rocm_migrate.hipify.analysis.project_file import declarations_of, declares, mentions
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.hipify.catalog.names import VECTOR_TYPES
from rocm_migrate.languages.cpp.spans import Nest
from rocm_migrate.languages.cpp.tokens import LONGEST_CALL, Token
from rocm_migrate.languages.cpp.tree import Declaration

BUILT_IN_INDEX = "built-in index"
"""The type of `threadIdx` and the like, which in HIP is neither `uint3` nor `dim3`."""
_INDICES = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_SUBSCRIPT = r"\[(?:[^][]|\[[^][]{0,200}\]){0,200}\]"
_VARIABLE = re.compile(rf"(\*?)(?:\w+(?:{_SUBSCRIPT})*(?:\.|->))*(\w+)((?:{_SUBSCRIPT})*)")
_ENDS_IN_A_VARIABLE = re.compile(rf"(?<![\w.>:\])]){_VARIABLE.pattern}(?=\s*$)")
_STRUCT = re.compile(
    r"(typedef\s+)?\b(?:struct|class|union)\b\s*(?:\w+\([^()]*\)\s*)?(\w*)(?:\s+final)?\s*"
    r"(?::[^;{}()]*)?\{"
)
_QUALIFIER = re.compile(r"(\w+)(?:<[^;(){}]*>)?::~?$")
_CHANGES_SOMETHING = re.compile(r"\+\+|--|[=(]")
_RESULTS = {
    **{f"make_{vector}": vector for vector in VECTOR_TYPES},
    **{name: name for name in (*VECTOR_TYPES, "dim3")},
    **dict.fromkeys(("__float2half", "__float2half_rn", "__low2half", "__high2half"), "half"),
    **dict.fromkeys(("__float2bfloat16", "__float2bfloat16_rn"), "nv_bfloat16"),
}
_INNER_FUNCTION = r"[=(,&[]\s*\]|\[[&=]|[=(,]\s*\[\w|\b(?:struct|class)\b[^;()]*\{"


class Conversion(NamedTuple):
    value: Token
    to: str


def type_of(source: CudaSource, expression: Token) -> str | None:
    """The type of a variable, member, element or call, as its declaration spells it."""
    cpp = source.cpp
    if expression.text in _INDICES and not source.local_declaration_of(expression):
        return BUILT_IN_INDEX
    if variable := _VARIABLE.fullmatch(expression.text):
        declaration = _declaration(source, expression)
        steps = len(variable[1]) + len(re.findall(_SUBSCRIPT, variable[3]))
        if not declaration or declaration.pointers + len(declaration.lengths) != steps:
            return None
        return declaration.type if steps else _deduced(source, declaration, expression.start)
    call = cpp.call(cpp.after(expression.start))
    if not call or call.close + 1 != expression.end:
        return None
    return _RESULTS.get(call.name.text) or _result_of(source, call.name.text)


def member_of(source: CudaSource, owner: str, name: str) -> Declaration | None:
    """A data member that a class of the project declares itself. `owner` is a type as written."""
    plain = re.findall(r"\w+", owner.partition("<")[0])[-1:]
    alike = [
        member
        for file in source.included_where(mentions, name)
        for member in file.tree.globals.get(name, ())
        if member.is_member and not _class_names(file, member.name.start).isdisjoint(plain)
    ]
    return alike[0] if len(alike) == 1 else None


def can_be_repeated(expression: Token) -> bool:
    """Whether code may evaluate it once for each component, as in `value.x, value.y`."""
    variable = _VARIABLE.fullmatch(expression.text)
    return bool(variable and not variable[1] and not _CHANGES_SOMETHING.search(expression.text))


def assigned_variable(source: CudaSource, sign: int) -> Token | None:
    """The variable, member or element to the left of the `=` at this offset."""
    cpp = source.cpp
    target = _ENDS_IN_A_VARIABLE.search(cpp.masked, max(cpp.line_start(sign), sign - 200), sign)
    return cpp.token(*target.span()) if target else None


def returned_type(source: CudaSource, offset: int) -> str | None:
    """The type that a `return` here converts to. In a lambda or local class it is unknown."""
    function = source.function_at(offset)
    if not function or _is_in_inner_function(source, function.body.start, offset):
        return None
    return source.cpp.before(function.name.start).text


def conversions(source: CudaSource, *types: str) -> Iterator[Conversion]:
    """The simple expressions that are cast, assigned, returned or passed to one of these types."""
    found = (*casts(source, *types), *_assignments(source), *_arguments(source, types))
    return (conversion for conversion in found if conversion.to in types)


def casts(source: CudaSource, *types: str) -> Iterator[Conversion]:
    """`(T)value`, `static_cast<T>(value)`, `T(value)` and `T name(value)`, also with braces."""
    cpp = source.cpp
    for kind in source.find(*types):
        before, after = cpp.before(kind.start), cpp.after(kind.end)
        outer = cpp.before(before.start).text
        if (before.text, after.text) == ("(", ")"):
            is_a_parameter = outer.isidentifier() and outer != "return"  # or that of sizeof
            values = [] if is_a_parameter else [_operand(source, after.end)]
        elif after.text.isidentifier():
            values = list(_constructor_arguments(source, after))
        else:
            is_static_cast = (outer, after.text) == ("static_cast", ">")
            values = [_only_item(source, cpp.after(after.end) if is_static_cast else after)]
        yield from (Conversion(value, kind.text) for value in values if value)


def _is_in_inner_function(source: CudaSource, body: int, offset: int) -> bool:
    """Whether a statement with a lambda or a local class has begun, and has not yet ended."""
    first = next(source.cpp.search(_INNER_FUNCTION, body, offset), None)
    if not first:
        return False
    depth, began_at = 0, None
    for mark in source.cpp.search(rf"{_INNER_FUNCTION}|[{{}};]", first.start, offset):
        if mark.text not in ("{", "}", ";") and (began_at is None or depth < began_at):
            began_at = depth
        depth += mark.text.endswith("{") - (mark.text == "}")
        if mark.text == ";" and began_at is not None and depth <= began_at:
            began_at = None
    return began_at is not None


def _constructor_arguments(source: CudaSource, first: Token) -> Iterator[Token | None]:
    """Those of each variable that a statement declares, as in `a(1), b = 2, c{3};`."""
    cpp = source.cpp
    earlier = cpp.before(cpp.before(first.start).start)
    earlier = cpp.before(earlier.start) if earlier.text == "const" else earlier
    end = next(cpp.search(";", first.start, first.start + LONGEST_CALL), first)
    for declarator in cpp.split(first.start, end.start) if earlier.text not in ("(", ",") else ():
        yield _only_item(source, cpp.after(cpp.after(declarator.start).end))


def _only_item(source: CudaSource, opening: Token) -> Token | None:
    listed = source.cpp.listed(opening) if opening.text in ("(", "{") else None
    return listed[0][0] if listed and len(listed[0]) == 1 else None


def _class_names(source: CudaSource, offset: int) -> set[str]:
    """The names of the class around an offset: its own, and that of a `typedef struct`."""
    body = next(source.fact(_struct_bodies).around(offset), None)
    return set(body.text.split()) if body else set()


def _struct_bodies(source: CudaSource) -> Nest[Token]:
    cpp, bodies = source.cpp, []
    opened: list[Token] = []
    for mark in cpp.search(rf"{_STRUCT.pattern}|[{{}}]"):
        if mark.text != "}":
            opened.append(mark)
        elif opened and (head := _STRUCT.fullmatch((opening := opened.pop()).text)):
            alias = cpp.after(mark.end).text if head[1] else ""
            bodies.append(Token(f"{head[2]} {alias}", opening.start, mark.end))
    return Nest(bodies)


def _declaration(source: CudaSource, variable: Token) -> Declaration | None:
    """That of the last name in `a.b[i]->c`. Many classes may have a member of one name."""
    first, *members = re.findall(r"\w+", re.sub(_SUBSCRIPT, "", variable.text))
    if first == "this" and members:
        found = member_of(source, _class_at(source, variable.start), members.pop(0))
    else:
        found = _variable(source, source.cpp.after(variable.start + variable.text.index(first)))
    for name in members:
        owner = _deduced(source, found, variable.start) if found else None
        found = member_of(source, owner, name) if owner else None
    return found


def _deduced(source: CudaSource, declaration: Declaration, use: int) -> str | None:
    """The type of a declaration. For a local `auto` variable, that is the type of its value."""
    value, function = declaration.value, source.function_at(use)
    if declaration.type != "auto":
        return declaration.type
    is_local = function and source.local_declaration_of(declaration.name) == declaration
    return type_of(source, value) if is_local and value and value.end <= use else None


def _variable(source: CudaSource, name: Token) -> Declaration | None:
    function = source.function_at(name.start)
    binding = rf"\bauto[\s&]*\[[\w\s,]*\b{name.text}\b"
    if function and any(source.cpp.search(binding, function.body.start, name.start)):
        return None
    if local := source.local_declaration_of(name):
        return local
    if owner := _class_at(source, name.start):
        if member := member_of(source, owner, name.text):
            return member
        if source.includes_any(_has_member, name.text):  # it may be inherited
            return None
    found = source.declaration_of(name)
    return found if found and not found.is_member else None


def _has_member(source: CudaSource, name: str) -> bool:
    alike = source.tree.globals.get(name, ()) if source.cpp.mentions(name) else ()
    return any(each.is_member for each in alike)


def _class_at(source: CudaSource, offset: int) -> str:
    """The class or namespace that the code at an offset belongs to, if any."""
    function = source.function_at(offset)
    qualified = function and _QUALIFIER.search(
        source.cpp.masked, function.head.start, function.name.start
    )
    return qualified[1] if qualified else "".join(source.scope_at(offset)[:1])


def _result_of(source: CudaSource, function: str) -> str | None:
    """The type that all of the project's declarations of a function return."""
    results = {
        file.cpp.before(name.start).text
        for file in source.included_where(declares, function)
        for name in file.fact(declarations_of, function)
    }
    return results.pop() if len(results) == 1 else None


def _operand(source: CudaSource, offset: int) -> Token | None:
    """The variable, member, element or call that starts after an offset."""
    cpp = source.cpp
    first = cpp.after(offset)
    if first.text.isidentifier() and (call := cpp.call(first)):
        end = call.close + 1
    elif variable := _VARIABLE.match(cpp.masked, first.start):
        end = variable.end()
    else:
        return None
    continues = cpp.masked.startswith((".", "->", "(", "[", "::", "++", "--"), cpp.after(end).start)
    return None if continues else cpp.token(first.start, end)


def _assignments(source: CudaSource) -> Iterator[Conversion]:
    cpp = source.cpp
    for sign in source.search(r"(?<![-+*/%&|^=!<>])=(?!=)|\breturn\b"):
        value = _operand(source, sign.end)
        if value and cpp.after(value.end).text not in (";", ","):
            continue
        if (first := cpp.after(sign.end)).text == "{":
            value = _only_item(source, first)
        if not value or value.text[:1].isdigit():
            continue
        if sign.text == "return":
            kind = returned_type(source, sign.start)
        else:
            target = assigned_variable(source, sign.start)
            kind = type_of(source, target) if target else None
        if kind:
            yield Conversion(value, kind)


def _arguments(source: CudaSource, types: tuple[str, ...]) -> Iterator[Conversion]:
    """An overloaded function may also take the argument's own type, so it does not count."""
    takers = (
        name for file in source.included_where(_takers, types) for name in _takers(file, types)
    )
    for name in sorted(source.cpp.names.intersection(takers)):
        overloads = {
            _parameter_types(file, declared)
            for file in source.included_where(declares, name)
            for declared in file.fact(declarations_of, name)
        }
        for call in source.calls(name) if len(overloads) == 1 else ():
            if not source.is_declaration(call.name):
                yield from map(Conversion, call.arguments, min(overloads))


def _takers(source: CudaSource, types: tuple[str, ...]) -> list[str]:
    """The functions that take one of these types."""
    names = [function.name for function in source.functions] if source.cpp.mentions(*types) else []
    return [name.text for name in names if set(_parameter_types(source, name)).intersection(types)]


def _parameter_types(source: CudaSource, function: Token) -> tuple[str, ...]:
    call = source.cpp.call(function)
    words = [re.findall(r"\w+|[*[]", each.text) for each in call.arguments] if call else []
    return tuple("".join([word for word in each if word != "const"][:-1]) for each in words)
