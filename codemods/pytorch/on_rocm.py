"""Whether the code around a place has already dealt with ROCm."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from rocm_migrate.api import PythonSource, dotted_name

_AMD_WORD = re.compile(r"(?i)(?<![a-z])(?:rocm(?!_compat|[-_]migrate)|hip|amd|radeon)(?![a-z]|64)")
_NEGATED_WORD = re.compile(r"(?i)(?<![a-z])(?:not?|non|without)(?![a-z])")
_ABSENT = ("version.cuda", "torch.utils.cpp_extension.CUDA_HOME")
_DEEPEST_FOLLOW = 4
_MOST_EXITS = 20


class Condition(NamedTuple):
    """A test that was passed on the way to a place."""

    test: ast.expr
    outcome: bool
    is_demanded: bool = False  # the other outcome is an error


def is_handled(node: ast.AST, source: PythonSource) -> bool:
    """ROCm never gets here, or whoever wrote this had ROCm in mind."""
    return is_skipped(node, source) or _names_amd(node, source)


def is_skipped(node: ast.AST, source: PythonSource) -> bool:
    """ROCm takes another way. To fail before it gets here is no such way."""
    return any(
        not each.is_demanded and truth_on_rocm(each.test, source) is (not each.outcome)
        for each in conditions(node, source)
    )


def _names_amd(node: ast.AST, source: PythonSource) -> bool:
    """Anywhere in the function; at the top of a module, in the statement or a test above it."""
    scope = source.syntax.function_of(node) or source.syntax.top_statement_of(node)
    if isinstance(scope, ast.ClassDef):
        scope = source.syntax.statement_of(node)
    around = [scope, *(each.test for each in conditions(node, source) if not each.is_demanded)]
    return any(source.fact(_has_amd_word, part) for part in around)


def _has_amd_word(source: PythonSource, part: ast.AST) -> bool:
    prose = {each.value for each in ast.walk(part) if isinstance(each, ast.Expr)}
    return any(_AMD_WORD.search(_word_of(each)) for each in ast.walk(part) if each not in prose)


def _word_of(node: ast.AST) -> str:
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) and len(node.value) < 30 else ""
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def conditions(node: ast.AST, source: PythonSource) -> Iterator[Condition]:
    child = node
    for above in source.syntax.ancestors(node):
        if isinstance(above, ast.If) and child is not above.test:
            yield Condition(above.test, child in above.body)
        elif isinstance(above, ast.IfExp) and child is not above.test:
            yield Condition(above.test, child is above.body)
        elif isinstance(above, ast.BoolOp):
            earlier = above.values[: above.values.index(child)]  # type: ignore[arg-type]
            yield from (Condition(value, isinstance(above.op, ast.And)) for value in earlier)
        if isinstance(child, ast.stmt):
            yield from source.fact(_early_exits, above).get(child, ())
            yield from _decorators(above)
        child = above


def _early_exits(source: PythonSource, owner: ast.AST) -> dict[ast.AST, tuple[Condition, ...]]:
    """For each statement under `owner`, the last few asserts and early exits above it."""
    passed = {}
    for name in ("body", "orelse", "finalbody"):
        known: tuple[Condition, ...] = ()
        for statement in getattr(owner, name, ()):
            passed[statement] = known = known[-_MOST_EXITS:]
            known += (demand,) if (demand := condition_after(statement)) else ()
    return passed


def condition_after(statement: ast.stmt) -> Condition | None:
    """What holds below an assert or an early exit."""
    if isinstance(statement, ast.Assert):
        return Condition(statement.test, True, is_demanded=True)
    if not isinstance(statement, ast.If):
        return None
    last = statement.body[-1]
    if _fails(last):
        return Condition(statement.test, False, is_demanded=True)
    leaves = isinstance(last, ast.Return | ast.Raise | ast.Continue | ast.Break)
    is_skip = _called_by(last) in ("skip", "skipTest")
    return Condition(statement.test, False) if leaves or is_skip else None


def _fails(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Raise):
        return not _called_by(statement).startswith("Skip")
    return _called_by(statement) in ("exit", "_exit", "quit")


def _called_by(statement: ast.stmt) -> str:
    call = statement.exc if isinstance(statement, ast.Raise) else getattr(statement, "value", None)
    is_bare_call = isinstance(statement, ast.Raise | ast.Expr)
    return _word_of(call.func) if is_bare_call and isinstance(call, ast.Call) else ""


def _decorators(owner: ast.AST) -> Iterator[Condition]:
    for decorator in getattr(owner, "decorator_list", ()):
        is_call = isinstance(decorator, ast.Call)
        name = (dotted_name(decorator.func if is_call else decorator) or "").lower()
        if is_call and decorator.args and name.endswith(("skipif", "skipunless")):
            yield Condition(decorator.args[0], name.endswith("unless"))
        elif "require" in name or "skip" in name:
            yield Condition(decorator, "require" in name)


def truth_on_rocm(test: ast.expr, source: PythonSource, depth: int = 0) -> bool | None:
    """How a test comes out with a ROCm build of PyTorch; None if that depends on more."""
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        inner = truth_on_rocm(test.operand, source, depth)
        return None if inner is None else not inner
    if isinstance(test, ast.BoolOp):
        parts = [truth_on_rocm(value, source, depth) for value in test.values]
        decisive = isinstance(test.op, ast.Or)
        return decisive if decisive in parts else None if None in parts else not decisive
    if isinstance(test, ast.Compare):
        return _compared(test, source, depth)
    if isinstance(test, ast.NamedExpr):
        return truth_on_rocm(test.value, source, depth)
    if isinstance(test, ast.Call):
        return _called(test, source, depth)
    if (source.qualified(test) or dotted_name(test) or "").endswith(_ABSENT):
        return False
    if isinstance(test, ast.Name) and depth < _DEEPEST_FOLLOW:
        values = source.names.values(test)
        known = {truth_on_rocm(value, source, depth + 1) if value else None for value in values}
        if known in ({True}, {False}):
            return known.pop()
    return _by_name(_word_of(test)) if isinstance(test, ast.Name | ast.Attribute) else None


def _compared(test: ast.Compare, source: PythonSource, depth: int) -> bool | None:
    is_positive = isinstance(test.ops[0], ast.Is | ast.Eq | ast.In)
    right = test.comparators[0]
    if isinstance(right, ast.Constant) and right.value is None:
        inner = truth_on_rocm(test.left, source, depth)
        return None if inner is None else inner != is_positive
    for side in (test.left, right):
        vendor = _by_name(_word_of(side)) if isinstance(side, ast.Constant) else None
        if vendor is not None:
            return vendor == is_positive
    return None


def _called(call: ast.Call, source: PythonSource, depth: int) -> bool | None:
    name = (dotted_name(call.func) or "").rpartition(".")[2]
    if name == "bool" and call.args:
        return truth_on_rocm(call.args[0], source, depth)
    if name in ("getattr", "which", "find_executable"):
        asked = next((_word_of(arg) for arg in call.args if isinstance(arg, ast.Constant)), "")
        is_version = bool(call.args) and source.qualified(call.args[0]) == "torch.version"
        return False if asked == "nvcc" or (is_version and asked == "cuda") else _by_name(asked)
    if isinstance(call.func, ast.Name) and depth < _DEEPEST_FOLLOW:
        for function in source.names.bindings(name, call):
            last = function.body[-1] if isinstance(function, ast.FunctionDef) else None
            if isinstance(last, ast.Return) and last.value:
                returned = truth_on_rocm(last.value, source, depth + 1)
                if returned is not None:
                    return returned
    return _by_name(name)


def _by_name(word: str) -> bool | None:
    """`IS_ROCM`, `skipIfRocm` and `is_nvidia` say what they hold."""
    word = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", word)
    is_amd, is_nvidia = bool(_AMD_WORD.search(word)), "nvidia" in word.lower()
    if is_amd == is_nvidia or re.search("(?i)cuda", word):
        return None
    return is_amd != bool(_NEGATED_WORD.search(word))


def is_caught(node: ast.AST, source: PythonSource, *errors: str) -> bool:
    """Whether the program goes on if this raises one of these errors."""
    wanted = {"Exception", "BaseException", *errors}

    def names_one(kinds: ast.expr) -> bool:
        return any(_word_of(each) in wanted for each in ast.walk(kinds))

    child = node
    for above in source.syntax.ancestors(node):
        if isinstance(above, ast.FunctionDef | ast.AsyncFunctionDef):
            break
        for handler in above.handlers if isinstance(above, ast.Try) and child in above.body else ():
            if handler.type is None or names_one(handler.type):
                return not _fails(handler.body[-1])
        for item in above.items if isinstance(above, ast.With) else ():
            suppresses = source.called(item.context_expr) == "contextlib.suppress"
            if suppresses and names_one(item.context_expr):
                return True
        child = above
    return False
