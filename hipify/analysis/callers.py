"""Follows a function's parameter back to the arguments that its callers pass."""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.project_file import mentions
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.functions import Function
from rocm_migrate.languages.cpp.tokens import Call, Token


def passed_for(
    source: CudaSource, function: Function, parameter: Token
) -> Iterator[tuple[CudaSource, Token]]:
    """The argument for a parameter, in each call or launch of its function."""
    own = source.cpp.call(function.name)
    index = sum(each.end < parameter.start for each in own.arguments) if own else 0
    for file in source.users_where(mentions, function.name.text):
        for call in file.fact(_calls_of, function.name.text):
            yield from ((file, argument) for argument in call.arguments[index : index + 1])


def _calls_of(source: CudaSource, name: str) -> list[Call]:
    closing = {opening.start: end for opening, end in source.launches}
    uses = (use for use in source.find(name) if not source.is_declaration(use))
    ends = (closing.get(source.cpp.after(source.cpp.template_end(u.end)).start, u) for u in uses)
    return list(filter(None, map(source.cpp.call, ends)))
