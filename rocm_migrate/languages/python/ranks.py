"""The order of insertions at one offset. A lower rank comes first; the default is 0."""

from rocm_migrate.engine.edits import Span

FIRST_IMPORT = -(1 << 30)  # a line above all else that is inserted before a statement
KEYWORD = -(1 << 29)  # `name=`, outside any call that is wrapped around the argument
LINE_ABOVE = -1
LINE_BELOW = 1


def opening(wrapped: Span, *, outermost: bool = False) -> int:
    """For the text that opens a call around a span: the wider call opens first.

    `outermost` also puts it outside a call that another fix wraps around the same span.
    """
    return wrapped[0] - wrapped[1] - outermost


def closing(wrapped: Span, *, outermost: bool = False) -> int:
    return -opening(wrapped, outermost=outermost)
