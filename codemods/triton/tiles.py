"""How much shared memory a kernel's matrix products need on an AMD GPU.

Triton keeps the tiles that a loop loads for `tl.dot` in shared memory, once for each stage of its
pipeline but the last. Types are not known here, so the result is a low estimate. What is loaded
through a tensor descriptor is not counted, because the AMD back end does not pipeline it.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping

from rocm_migrate.api import PythonSource, dotted_name

DEFAULT_STAGES = 2
_EIGHT_BITS = re.compile(r"(?i)f(?:p|loat)?8|int8|[ew]\dm\d|quant")
_DEEPEST_FOLLOW = 12

Tile = tuple[ast.expr, ...]  # the length of each side


def pipelined_tiles(source: PythonSource, kernel: ast.FunctionDef) -> list[list[Tile]]:
    """For each loop of the kernel, the tiles that it loads and multiplies."""
    loops: dict[ast.AST, dict[ast.expr, Tile]] = {}
    for call in ast.walk(kernel):
        if isinstance(call, ast.Call) and source.called(call) == "triton.language.dot":
            loop = _loop_of(call, source)
            tests = (condition.test for condition in source.guards.enclosing(call))
            if loop is None or any(isinstance(test, ast.Name) for test in tests):
                continue  # a flag of the kernel may switch it off
            for load in (load for operand in call.args[:2] for load in _loads(operand, source)):
                sides = _sides(load.args[0], source, 0) if _loop_of(load, source) is loop else {}
                if len(sides) == 2:
                    loops.setdefault(loop, {})[load] = tuple(sides.values())
    return [list(tiles.values()) for tiles in loops.values()]


def element_bytes(kernel: ast.FunctionDef) -> int:
    words = (dotted_name(node) or "" for node in ast.walk(kernel))
    return 1 if any(map(_EIGHT_BITS.search, [kernel.name, *words])) else 2


def shared_elements(loops: list[list[Tile]], sizes: Mapping[str, int], stages: int) -> int:
    """A tile with a side of unknown length counts as empty."""

    def length(side: ast.expr) -> int:
        value = getattr(side, "value", None)
        return value if type(value) is int else sizes.get(getattr(side, "id", ""), 0)

    counts = [[math.prod(map(length, tile)) for tile in tiles] for tiles in loops]
    return max(
        (sum(each) * (stages - 1) if stages > 1 else max(each) for each in counts), default=0
    )


def _loop_of(node: ast.AST, source: PythonSource) -> ast.AST | None:
    return next((each for each in source.syntax.ancestors(node) if isinstance(each, ast.For)), None)


def _loads(operand: ast.expr, source: PythonSource) -> Iterator[ast.Call]:
    """The one `tl.load` that gives an operand, at most transposed on the way."""
    for _ in range(_DEEPEST_FOLLOW):
        if isinstance(operand, ast.Call) and source.called(operand) == "triton.language.load":
            yield from [operand] if operand.args else []
            return
        if isinstance(operand, ast.Name):
            values = source.names.values(operand)
            loaded = [each for each in values if source.called(each) == "triton.language.load"]
            wanted = loaded or values
            if len(wanted) != 1 or not wanted[0]:
                return
            operand = wanted[0]
        elif isinstance(operand, ast.Attribute) and operand.attr == "T":
            operand = operand.value
        elif isinstance(operand, ast.Call) and source.called(operand) == "triton.language.trans":
            operand = operand.args[0] if operand.args else operand
        else:
            return


def _sides(node: ast.expr | None, source: PythonSource, depth: int) -> dict[int, ast.expr]:
    """The length of each axis of a block of pointers, as far as `tl.arange` shows it."""
    if depth > _DEEPEST_FOLLOW:
        return {}
    if isinstance(node, ast.BinOp):
        return _sides(node.right, source, depth + 1) | _sides(node.left, source, depth + 1)
    if isinstance(node, ast.Name):
        return _sides(next(iter(source.names.values(node)), None), source, depth + 1)
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple):
        axes = [at for at, index in enumerate(node.slice.elts) if isinstance(index, ast.Slice)]
        return dict(zip(axes, _sides(node.value, source, depth + 1).values(), strict=False))
    if not isinstance(node, ast.Call):
        return {}
    name = (source.called(node) or "").removeprefix("triton.language.")
    if name == "arange" and len(node.args) == 2:
        return {0: node.args[1]}
    if name == "make_block_ptr":
        shapes = [*(k.value for k in node.keywords if k.arg == "block_shape"), *node.args[4:5]]
        return dict(enumerate(getattr(shapes[0], "elts", ()))) if shapes else {}
    is_hint = name in ("max_contiguous", "multiple_of") and node.args
    return _sides(node.args[0], source, depth + 1) if is_hint else {}
