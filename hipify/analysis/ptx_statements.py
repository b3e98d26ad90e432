"""The inline PTX of a file, each statement with its C++ or the reason why it has none."""

import re
from typing import NamedTuple

from rocm_migrate.hipify.analysis.project_file import ProjectFile
from rocm_migrate.hipify.ptx.translation import Argument, Translation, translate
from rocm_migrate.languages.cpp.asm import AsmStatement, asm_statements
from rocm_migrate.languages.cpp.ptx import PtxError
from rocm_migrate.languages.cpp.tokens import Token

_IS_PTX = re.compile(
    r"\.(?:b?[bfsu](?:8|16|32|64)(?:x2)?|sync|global|shared|async|pred|aligned|cta|gl|gpu|sys)\b"
    r"|%(?:lane|warp|sm|clock|globaltimer)|\b(?:trap|exit|brkpt) *;|griddepcontrol|prefetchu?\.L"
)


class PtxStatement(NamedTuple):
    where: Token
    translation: Translation | None
    fault: str = ""
    """What has no translation, such as an instruction's name."""


def ptx_statements(source: ProjectFile) -> list[PtxStatement]:
    """The statements in all branches of every `#if`. Get them with `source.fact`."""
    found = []
    carries: dict[int, str] = {}  # what the statements so far leave in each function
    for statement in asm_statements(source.cpp):
        where = statement.whole
        if (
            not _IS_PTX.search(source.cpp.text, where.start, where.end)
            or not source.has_device_code
        ):
            continue
        function = None if source.cpp.directive_at(where.start) else source.function_at(where.start)
        try:
            translation = _translated(source, statement)
            if translation.carry_in not in (None, function and carries.get(function.end)):
                raise PtxError("a carry from another function, macro or operation")
            if function and translation.carry_out:
                carries[function.end] = translation.carry_out
            found.append(PtxStatement(where, translation))
        except PtxError as error:
            found.append(PtxStatement(where, None, str(error)))
    return found


def _translated(source: ProjectFile, statement: AsmStatement) -> Translation:
    if statement.template is None or statement.operands is None:
        raise PtxError("text that a macro puts together")
    cpp, where = source.cpp, statement.whole
    if re.search(r"\n[ \t]*#", cpp.masked[where.start : where.end]):
        raise PtxError("a statement with an #if in it")
    line, function = cpp.directive_at(where.start), source.function_at(where.start)
    parameters = re.findall(r"\w+", line.argument.text.partition(")")[0])[1:] if line else []
    scope = (
        cpp.masked[max(function.head.start, where.start - 4000) : where.start] if function else ""
    )
    arguments = []
    for constraint, expression in statement.operands:
        has_literal = re.search("[\"']", expression.text)
        text = cpp.text[expression.start : expression.end] if has_literal else expression.text
        text = re.sub(r"\s+", " ", text) if not has_literal else text
        is_pointer = constraint in ("=l", "+l") and text.isidentifier()
        is_pointer = is_pointer and bool(re.search(rf"\w[\s>]*\*\s*{text}\s*[;,=)]", scope))
        has_parameter = not set(parameters).isdisjoint(re.findall(r"\w+", text))
        variable = source.declaration_of(expression) if function and not line else None
        declared = variable.type if variable and variable.is_a(variable.type) else ""
        arguments.append(Argument(constraint, text, is_pointer, has_parameter, declared))
    return translate(statement.template, arguments)
