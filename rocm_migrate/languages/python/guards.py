"""The conditions on the way to a node, and whether an error there is caught."""

import ast
import re
from collections.abc import Callable, Hashable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from rocm_migrate.languages.python.names import Names, dotted_name
from rocm_migrate.languages.python.syntax import FUNCTIONS, Syntax

_FAILING_CALL = re.compile(r"(?:^|\.)(?:_?exit|quit|abort|fail)$|(?:parser|\bap|\bp)\.error$")
_SKIPPING_CALL = re.compile(r"(?:^|\.)skip(?:Test)?$")
_SELECTS_TESTS = re.compile(r"skip|require|need|only|mark\.")


class Reason(Enum):
    """Why a condition is known."""

    BRANCH = auto()  # the node is in one branch of a choice
    EXIT = auto()  # the other outcome returned, or skipped the test
    DEMAND = auto()  # the other outcome is an error
    SKIP_MARK = auto()  # the test of a `skipif` or `skipUnless` decorator
    NAMED_MARK = auto()  # a decorator such as `require_network`, which is itself the test


class Condition(NamedTuple):
    """A test that had this outcome on the way to a node."""

    test: ast.expr
    outcome: bool
    reason: Reason = Reason.BRANCH

    @property
    def is_demanded(self) -> bool:
        return self.reason is Reason.DEMAND


class Guards:
    def __init__(self, syntax: Syntax, names: Names) -> None:
        self._syntax = syntax
        self._names = names
        self._behind_exit: dict[Hashable, set[ast.AST]] = {}

    def is_behind(self, node: ast.AST, accepts: Callable[..., object], *arguments: object) -> bool:
        """Whether `accepts(condition, *arguments)` is true of any condition on the way here.

        The answers are kept, so pass a module-level function, not a new lambda each time.
        """
        for above, child in self._steps(node):
            if any(accepts(each, *arguments) for each in _entering(above, child)):
                return True
            if isinstance(child, ast.stmt):
                key = above, accepts, *arguments
                if key not in self._behind_exit:
                    self._behind_exit[key] = _past_exit(above, lambda c: accepts(c, *arguments))
                if child in self._behind_exit[key]:
                    return True
        return False

    def enclosing(self, node: ast.AST) -> Iterator[Condition]:
        """The branches and decorators around a node, innermost first, without the early exits."""
        for above, child in self._steps(node):
            yield from _entering(above, child)

    def catcher(self, node: ast.AST, *errors: str) -> ast.ExceptHandler | ast.With | None:
        """The `except` or `with suppress` that gets one of these errors, if it is raised here."""
        wanted = {"Exception", "BaseException", *errors}

        def names_one(kinds: ast.expr) -> bool:
            names = filter(None, map(dotted_name, ast.walk(kinds)))
            return any(name.rpartition(".")[2] in wanted for name in names)

        for above, child in self._steps(node):
            if isinstance(above, FUNCTIONS) and isinstance(child, ast.stmt):
                break
            if isinstance(above, ast.With) and isinstance(child, ast.stmt):
                for call in (item.context_expr for item in above.items):
                    function = self._names.qualified(getattr(call, "func", call))
                    if function == "contextlib.suppress" and names_one(call):
                        return above
            handlers: list[ast.ExceptHandler] = getattr(above, "handlers", [])
            for handler in handlers if handlers and _is_in_body(above, child) else ():
                if handler.type is None or names_one(handler.type):
                    return handler
        return None

    def is_caught(self, node: ast.AST, *errors: str) -> bool:
        """Whether the program goes on if one of these errors is raised here."""
        catcher = self.catcher(node, *errors)
        if not isinstance(catcher, ast.ExceptHandler):
            return catcher is not None
        last = catcher.body[-1]
        if isinstance(last, ast.Raise):
            raised = _raised_by(last)
            if not raised.startswith("Skip"):
                return self.is_caught(last, *([raised] if raised[:1].isupper() else errors))
        return not fails(last)

    def _steps(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        for above in self._syntax.ancestors(node):
            yield above, node
            node = above


def conditions_after(statement: ast.stmt) -> list[Condition]:
    """What is known to be true below an assert, an early exit or a module's `pytestmark`."""
    if isinstance(statement, ast.Assert):
        return [Condition(statement.test, True, Reason.DEMAND)]
    if isinstance(statement, ast.If):
        for block, outcome in ((statement.body, False), (statement.orelse, True)):
            if block and fails(block[-1]):
                return [Condition(statement.test, outcome, Reason.DEMAND)]
            if block and _leaves(block[-1]):
                return [Condition(statement.test, outcome, Reason.EXIT)]
    if isinstance(statement, ast.Assign) and dotted_name(statement.targets[0]) == "pytestmark":
        return list(_marks(getattr(statement.value, "elts", [statement.value])))
    return []


def fails(statement: ast.stmt) -> bool:
    """Whether the statement ends the run with an error. Skipping a test does not."""
    if isinstance(statement, ast.Raise):
        return not _raised_by(statement).startswith("Skip")
    return bool(_FAILING_CALL.search(_called_by(statement)))


def _leaves(statement: ast.stmt) -> bool:
    jumps = isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break)
    return jumps or bool(_SKIPPING_CALL.search(_called_by(statement)))


def _called_by(statement: ast.stmt) -> str:
    call = statement.value if isinstance(statement, ast.Expr) else None
    return dotted_name(call.func) or "" if isinstance(call, ast.Call) else ""


def _raised_by(statement: ast.Raise) -> str:
    error = getattr(statement.exc, "func", statement.exc)
    return (dotted_name(error) or "").rpartition(".")[2] if error else ""


def _past_exit(owner: ast.AST, accepts: Callable[[Condition], object]) -> set[ast.AST]:
    """The statements directly under `owner` that follow an accepted early exit."""
    behind: set[ast.AST] = set()
    for field in ("body", "orelse", "finalbody"):
        block = getattr(owner, field, [])
        for index, statement in enumerate(block):
            if any(map(accepts, conditions_after(statement))):
                behind.update(block[index + 1 :])
                break
    return behind


def _entering(above: ast.AST, child: ast.AST) -> Iterator[Condition]:
    if isinstance(above, ast.If) and child is not above.test:
        yield Condition(above.test, _is_in_body(above, child))
    elif isinstance(above, ast.IfExp) and child is not above.test:
        yield Condition(above.test, child is above.body)
    elif isinstance(above, ast.BoolOp):
        for value in above.values:
            if value is child:
                break
            yield Condition(value, isinstance(above.op, ast.And))
    elif isinstance(above, ast.Match) and isinstance(child, ast.match_case):
        yield from _matched(above.subject, child.pattern)
    elif isinstance(child, ast.stmt):
        if isinstance(above, ast.match_case) and above.guard:
            yield Condition(above.guard, True)
        yield from _marks(getattr(above, "decorator_list", []))


def _is_in_body(above: ast.AST, child: ast.AST) -> bool:
    """By position, as searching a long block for each node would take quadratic time."""
    last = vars(above)["body"][-1]
    position = getattr(child, "lineno", 0), getattr(child, "col_offset", 0)
    return bool(position <= (last.lineno, last.col_offset))


def _matched(subject: ast.expr, pattern: ast.pattern) -> Iterator[Condition]:
    """`case "a" | "b":` is given as `subject in ("a", "b")`."""
    choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
    values = [choice.value for choice in choices if isinstance(choice, ast.MatchValue)]
    if len(values) == len(choices):
        right = values[0] if len(values) == 1 else ast.copy_location(ast.Tuple(values), pattern)
        test = ast.Compare(subject, [ast.Eq() if len(values) == 1 else ast.In()], [right])
        yield Condition(ast.copy_location(test, pattern), True)


def _marks(decorators: list[ast.expr]) -> Iterator[Condition]:
    for mark in decorators:
        name = (dotted_name(getattr(mark, "func", mark)) or "").lower()
        tests = [*getattr(mark, "args", ()), *(k.value for k in getattr(mark, "keywords", ()))]
        if tests and name.endswith(("skipif", "skipunless")):
            yield Condition(tests[0], name.endswith("unless"), Reason.SKIP_MARK)
        elif _SELECTS_TESTS.search(name):
            yield Condition(mark, "skip" not in name or "unless" in name, Reason.NAMED_MARK)
