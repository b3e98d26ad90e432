"""Whether a file can do without a package that it imports."""

import ast
import re

from rocm_migrate.api import PythonSource, imported_by
from rocm_migrate.codemods.pytorch.on_rocm import is_handled
from rocm_migrate.codemods.pytorch.options import holds_by_default
from rocm_migrate.languages.python.guards import Condition, conditions_after

_ASKS = r"(?i)avail|install|find_spec|(?<![a-z])(?:has|have|require\w*)(?![a-z])|TYPE_CHECKING"


def is_optional(statement: ast.stmt | ast.expr, module: str, source: PythonSource) -> bool:
    """Whether this import is skipped, or may fail, on a machine without the package."""
    if source.is_import_guarded(statement) or is_handled(statement, source):
        return True
    stem = _stem(module)
    if source.guards.is_behind(statement, _asks_for_it, stem, source):
        return True
    # `pytest.importorskip("apex")` and `require_version("apex")` report a missing package.
    before = source.text((0, source.span(statement)[0]))
    return bool(re.search(rf"(?:importorskip|require\w*|check_\w+)\([^)]*{stem}", before))


def needed_at(statement: ast.stmt | ast.expr, module: str, source: PythonSource) -> int | None:
    """The line that fails with the default settings after this import's error was caught."""
    missing, flags = _left_by_failure(statement, source)
    needs = [read for read in _reads(missing, statement, source) if _is_used(read, source)]
    needs += [
        read for read in _reads(missing | flags, statement, source) if _is_demanded(read, source)
    ]
    reached = (need for need in needs if _runs_by_default(need, _stem(module), source))
    return min((need.lineno for need in reached), default=None)


def is_called_untested(statement: ast.stmt | ast.expr, source: PythonSource) -> bool:
    """Whether the file uses what a failed import leaves missing, and never tests for that."""
    missing, flags = _left_by_failure(statement, source)
    reads = _reads(missing | flags, statement, source)
    return bool(reads) and all(_is_used(read, source) for read in reads)


def _stem(module: str) -> str:
    return re.split(r"[._]", module)[0].lower()


def _asks_for_it(condition: Condition, stem: str, source: PythonSource) -> bool:
    test = source.text(condition.test)
    asks = stem in test.lower() or re.search(_ASKS, re.sub(r"\S*cuda\S*", "", test))
    return bool(asks) and not holds_by_default(condition, source)


def _left_by_failure(
    statement: ast.stmt | ast.expr, source: PythonSource
) -> tuple[set[str], set[str]]:
    """The imported names that get no replacement, and the variables that record the failure."""
    handler = source.guards.catcher(statement, "ImportError", "ModuleNotFoundError")
    if not handler or not isinstance(statement, ast.Import | ast.ImportFrom):
        return set(), set()
    if isinstance(handler.body[-1], ast.Return | ast.Continue):
        return set(), set()
    flags = {
        source.text(target)
        for each in handler.body
        if isinstance(each, ast.Assign) and source.text(each.value) in ("None", "False")
        for target in each.targets
    }

    def is_replaced(name: str) -> bool:
        return any(
            source.syntax.statement_of(each) is not statement
            and getattr(source.names.value_bound_to(each), "value", True) is not None
            for each in source.names.bindings(name, statement)
        )

    names = {item.name for item in imported_by(statement)}
    missing = {name for name in names if not is_replaced(name)}
    return missing, flags if missing else set()


def _reads(names: set[str], statement: ast.AST, source: PythonSource) -> list[ast.Name]:
    """The reads that may run after the import has failed."""
    attempts = (n for n in source.syntax.ancestors(statement) if isinstance(n, ast.Try | ast.With))
    attempt = next(attempts, None)
    mentions = (mention for name in names for mention in source.names.mentions(name))
    reads = [m for m in mentions if isinstance(m, ast.Name) and isinstance(m.ctx, ast.Load)]
    skipped = {*getattr(attempt, "body", ()), *getattr(attempt, "orelse", ())}

    def is_skipped(read: ast.Name) -> bool:
        path = [read, *source.syntax.ancestors(read)]
        annotations = (getattr(node, "annotation", None) for node in path)
        return not (skipped.isdisjoint(path) and set(annotations).isdisjoint(path))

    return [read for read in reads if not is_skipped(read)]


def _is_used(read: ast.Name, source: PythonSource) -> bool:
    above = source.parent(read)
    return isinstance(above, ast.Attribute) or getattr(above, "func", None) is read


def _is_demanded(read: ast.Name, source: PythonSource) -> bool:
    """As in `assert HAS_APEX`, or in `if apex is None: raise ...`."""
    return any(
        each.is_demanded and source.parent(read) in (each.test, source.parent(each.test))
        for each in conditions_after(source.syntax.statement_of(read))
        if not isinstance(each.test, ast.BoolOp)
    )


def _runs_by_default(node: ast.expr, stem: str, source: PythonSource) -> bool:
    """A function may never be called, so there a setting has to choose the package by its name."""
    guards = source.guards
    if guards.is_behind(node, _may_not_hold, source) or is_handled(node, source):
        return False
    if guards.is_caught(node, "NameError", "ImportError"):
        return False
    is_at_top = not any(
        isinstance(above, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
        for above in source.syntax.ancestors(node)
    )
    return is_at_top or guards.is_behind(node, _chooses, stem, source)


def _may_not_hold(condition: Condition, source: PythonSource) -> bool:
    return not (condition.is_demanded or holds_by_default(condition, source))


def _chooses(condition: Condition, stem: str, source: PythonSource) -> bool:
    is_named = stem in source.text(condition.test).lower()
    return is_named and condition.outcome and holds_by_default(condition, source)
