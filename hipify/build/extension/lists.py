"""Follows a list of flags back to the literals that fill it, and gives those a HIP form."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.api import Edit, Finding, Fix, PythonSource
from rocm_migrate.codemods.pytorch.blocking import fails_to_build
from rocm_migrate.codemods.pytorch.hip_test import either, hip_test, on_rocm, starts_line
from rocm_migrate.codemods.pytorch.on_rocm import is_skipped_by_build
from rocm_migrate.hipify.catalog import flags
from rocm_migrate.hipify.catalog.flags import Swap
from rocm_migrate.languages.python.flow import appended_by, operands

Translate = Callable[[Sequence[str]], list[Swap]]


class Piece(NamedTuple):
    """Items that go into a list together: a literal, or `append` calls in a row."""

    node: ast.expr
    items: Sequence[ast.expr]
    statements: Sequence[ast.stmt] = ()  # one for each item, if they are appended

    @property
    def words(self) -> list[str]:
        return [word_of(item, index) for index, item in enumerate(self.items)]


def word_of(item: ast.expr, index: int) -> str:
    """A string's text, with `$(N)` for what is computed."""
    if isinstance(item, ast.Constant) and isinstance(item.value, str):
        return item.value
    start: ast.expr | None = None
    if isinstance(item, ast.JoinedStr) and item.values:
        start = item.values[0]
    elif isinstance(item, ast.BinOp):
        start = item.left
    elif isinstance(item, ast.Call) and isinstance(item.func, ast.Attribute):
        start = item.func.value if item.func.attr == "format" else None
    known = word_of(start, index).partition("$(")[0] if start else ""
    return f"{known}$({index})"


def pieces_of(source: PythonSource, value: ast.expr, seen: set[ast.AST]) -> Iterator[Piece]:
    flow = source.flow
    for origin in flow.origins(
        value, seen, lambda node: flow.inputs(node) + flow.call_inputs(node)
    ):
        if isinstance(origin, ast.List | ast.Tuple):
            yield Piece(origin, origin.elts)
        elif isinstance(origin, ast.Call) and appended_by(origin):
            yield from _appends(source, origin, seen)


def _appends(source: PythonSource, call: ast.Call, seen: set[ast.AST]) -> Iterator[Piece]:
    def appending(statement: ast.stmt) -> ast.Call | None:
        other = statement.value if isinstance(statement, ast.Expr) else None
        is_alike = isinstance(other, ast.Call) and ast.dump(other.func) == ast.dump(call.func)
        return other if is_alike and isinstance(other, ast.Call) and other.args else None

    statement = source.syntax.statement_of(call)
    block = source.syntax.block_of(statement)
    at = block.index(statement)
    if at and appending(block[at - 1]):
        return  # the first of the row yields it
    row = []
    for later in block[at:]:
        if not (other := appending(later)):
            break
        row.append((later, other))
        seen.add(other)
    if row:
        yield Piece(call, [other.args[0] for _, other in row], [later for later, _ in row])


def is_dropped_whole(piece: Piece, translate: Translate) -> bool:
    return not flags.swapped(piece.words, translate(piece.words))


def ported(
    source: PythonSource, value: ast.expr, translate: Translate, seen: set[ast.AST]
) -> Iterator[Finding]:
    """The findings for all that flows into `value`, except for the nodes in `seen`."""
    for name in _dropped_variables(source, value, translate):
        if name not in seen:
            list(pieces_of(source, name, seen))
            yield _without_variable(source, name)
    for piece in pieces_of(source, value, seen):
        swaps = translate(piece.words)
        if swaps and is_skipped_by_build(piece.node, source):
            yield source.works(piece.node, "Ported already: only the CUDA build gets these.")
        elif swaps:
            yield _with_hip_form(source, piece, swaps)


def _dropped_variables(
    source: PythonSource, value: ast.expr, translate: Translate
) -> Iterator[ast.Name]:
    """The variables with only nvcc's flags. One test at the use replaces one for each piece."""
    if isinstance(value, ast.Name):
        pieces = [piece for piece in pieces_of(source, value, set()) if piece.items]
        is_known = all(isinstance(v, ast.List) for v in source.names.values(value) if v)
        if len(pieces) > 1 and is_known and all(is_dropped_whole(p, translate) for p in pieces):
            yield value
    else:
        for part in operands(value):
            yield from _dropped_variables(source, part, translate)


def _without_variable(source: PythonSource, name: ast.Name) -> Finding:
    if is_skipped_by_build(name, source):
        return source.works(name, f"Ported already: only the CUDA build gets {name.id}.")
    edits = on_rocm(source, name, "[]")
    return fails_to_build(
        name, source, f"{name.id} contains only flags that hipcc rejects.", Fix(edits)
    )


def _with_hip_form(source: PythonSource, piece: Piece, swaps: list[Swap]) -> Finding:
    words = piece.words
    message = f"The ROCm build cannot use {flags.listed([words[swap.start] for swap in swaps])}"
    message = re.sub(r"\$\(\d+\)", "...", message)
    is_computed = any(re.search(r".\$\(|\)[^$]", word) for swap in swaps for word in swap.words)
    if is_computed or not all(starts_line(source, each) for each in piece.statements):
        return fails_to_build(
            piece.node, source, f"{message}. Choose the flags by torch.version.hip."
        )
    test = hip_test(source, piece.node)
    if piece.statements:
        edits = [e for s in _merged(swaps) for e in _branch_appends(source, piece, s, test.text)]
    elif piece.node.lineno == piece.node.end_lineno:
        items = [source.text(item) for item in piece.items]
        hip = flags.swapped(items, [s._replace(words=_literals(source, piece, s)) for s in swaps])
        written = f"[{', '.join(hip)}]"
        if isinstance(piece.node, ast.Tuple):
            written = f"({', '.join(hip)}{',' * (len(hip) == 1)})"
        edits = either(source, piece.node, f"{written} if {test.text} else ")
    else:
        edits = [e for s in _merged(swaps) for e in _branch_items(source, piece, s, test.text)]
    needs_link = any("-fgpu-rdc" in swap.words for swap in swaps)
    unsafe = "PyTorch links with the host compiler, which cannot link -fgpu-rdc objects"
    fix = Fix([*test.edits, *edits], flags.notes(swaps), unsafe if needs_link else None)
    return fails_to_build(piece.node, source, f"{message}.", fix)


def _merged(swaps: list[Swap]) -> list[Swap]:
    runs: list[Swap] = []
    for swap in swaps:
        if runs and runs[-1].end == swap.start:
            runs[-1] = Swap(runs[-1].start, swap.end, runs[-1].words + swap.words)
        else:
            runs.append(swap)
    return runs


def _literals(source: PythonSource, piece: Piece, swap: Swap) -> tuple[str, ...]:
    is_single = source.text(piece.items[swap.start]).lstrip("frb").startswith("'")

    def literal(word: str) -> str:
        if computed := re.fullmatch(r"\$\((\d+)\)", word):
            return source.text(piece.items[int(computed[1])])
        is_plain = re.fullmatch(r"[\w ,./:=+$-]*", word, re.ASCII)
        return f'"{word}"' if is_plain and not is_single else ascii(word)

    return tuple(map(literal, swap.words))


def _branch_items(source: PythonSource, piece: Piece, swap: Swap, test: str) -> list[Edit]:
    """In a list of many lines, the other items and all comments stay where they are."""
    first, last = piece.items[swap.start], piece.items[swap.end - 1]
    start, end = source.span(first)[0], source.span(last)[1]
    opening = f"*([{', '.join(_literals(source, piece, swap))}] if {test} else ["
    if first.lineno == last.end_lineno or not starts_line(source, first):
        return [source.insert(start, opening), source.insert(end, "])")]
    indent = source.indent_at(start)
    step = "\t" if "\t" in indent else "    "
    edits = [
        source.insert(start, f"{opening}\n{indent}{step}"),
        *_indents(source, start, end, step),
    ]
    rest = source.text((end, source.line_span(source.line_at(end))[1]))
    if re.fullmatch(r",?\s*(?:#.*)?", rest) and "," in rest[:1]:
        return [*edits, source.insert(source.line_span(source.line_at(end))[1], f"\n{indent}]),")]
    return [*edits, source.insert(end, f"\n{indent}])")]


def _branch_appends(source: PythonSource, piece: Piece, swap: Swap, test: str) -> list[Edit]:
    first, last = piece.statements[swap.start], piece.statements[swap.end - 1]
    start, end = source.span(first)[0], source.span(last)[1]
    indent = source.indent_at(start)
    step = "\t" if "\t" in indent else "    "
    opening = f"if not {test}:"
    if swap.words and isinstance(piece.node, ast.Call):
        calls = (f"{source.text(piece.node.func)}({w})" for w in _literals(source, piece, swap))
        opening = (
            f"if {test}:{''.join(f'{chr(10)}{indent}{step}{c}' for c in calls)}\n{indent}else:"
        )
    return [source.insert(start, f"{opening}\n{indent}{step}"), *_indents(source, start, end, step)]


def _indents(source: PythonSource, start: int, end: int, step: str) -> Iterator[Edit]:
    for line in range(source.line_at(start) + 1, source.line_at(end) + 1):
        line_start, line_end = source.line_span(line)
        if line_start < line_end:
            yield source.insert(line_start, step)
