"""Whether a place runs only when there is a GPU, or only when the user has asked for one."""

import ast
import re
from collections.abc import Iterator
from enum import IntEnum

from rocm_migrate.api import PythonSource, dotted_name


class Guard(IntEnum):
    NONE = 0
    REQUESTED = 1  # behind a flag, where a quiet fall to the CPU would hide a missing GPU
    GPU = 2


_GPU_QUESTIONS = {
    "torch.cuda.is_available",
    "torch.cuda.is_initialized",
    "torch.cuda.device_count",
    "torch.accelerator.is_available",
    "torch.accelerator.device_count",
    "torch.backends.cuda.is_built",
    "torch.backends.cudnn.is_available",
    "torch.version.cuda",
    "torch.version.hip",
}
_ASKS_FOR_GPU = re.compile(r"(?i)(cuda|gpu|rocm)\w*_avail|(^|_)(has|have)_(cuda|gpu)")
_GPU_FLAG = re.compile(r"(?i)cuda|gpu")
_CPU_FLAG = re.compile(
    r"(?i)(no|disable|without)_?(cuda|gpu)|(^|_)(use|on|force)_?cpu$|^cpu(_only)?$"
)
_GPU_DECORATOR = re.compile(r"(?i)(requires?_?|only_?|needs?_|mark\.)\w*(cuda|gpu|accelerator)")
_EXITS = re.compile(r"(^|\.)(_?exit|quit|abort|skip|skipTest|fail)$|(?:parser|\bap|\bp)\.error$")
_DEEPEST_FOLLOW = 4


def guard_of(node: ast.AST, source: PythonSource) -> Guard:
    return source.fact(_Guards).at(node, 0)


class _Guards:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        self._passed: dict[ast.AST, dict[ast.AST, Guard]] = {}
        self._variables: dict[tuple[object, ...], Guard] = {}

    def at(self, node: ast.AST, depth: int) -> Guard:
        guard = Guard.NONE
        child = node
        for above in self._source.syntax.ancestors(node):
            for test, truth in self._conditions(above, child):
                guard = max(guard, self._implies(test, truth, depth))
            if isinstance(child, ast.stmt) and depth == 0:
                guard = max(guard, self._after_exits(above).get(child, Guard.NONE))
            if isinstance(above, ast.match_case) and "cuda" in self._source.text(above.pattern):
                return Guard.GPU
            for decorator in getattr(above, "decorator_list", ()):
                if decorator is not child and self._skips_without_gpu(decorator):
                    return Guard.GPU
            child = above
        return guard

    @staticmethod
    def _conditions(above: ast.AST, child: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
        """What is known to be true or false wherever `child` runs."""
        if isinstance(above, ast.If | ast.IfExp) and child is not above.test:
            body = above.body
            start = _position(body[-1] if isinstance(body, list) else body)
            in_body = _position(child) <= start if isinstance(body, list) else child is body
            yield above.test, in_body
        elif isinstance(above, ast.BoolOp):
            for value in above.values:
                if value is child:
                    break
                yield value, isinstance(above.op, ast.And)

    def _after_exits(self, owner: ast.AST) -> dict[ast.AST, Guard]:
        """For each statement under `owner`, what the early exits above it have made sure of."""
        if owner not in self._passed:
            passed = self._passed[owner] = {}
            for name in ("body", "orelse", "finalbody"):
                guard = Guard.NONE
                for statement in getattr(owner, name, ()):
                    passed[statement] = guard
                    guard = max(guard, self._once_past(statement))
        return self._passed[owner]

    def _once_past(self, statement: ast.stmt) -> Guard:
        if isinstance(statement, ast.Assert):
            return self._implies(statement.test, True, 0)
        if isinstance(statement, ast.If):
            for block, truth in ((statement.body, False), (statement.orelse, True)):
                if block and _leaves(block[-1]):
                    return self._implies(statement.test, truth, 0)
        if isinstance(statement, ast.Assign) and dotted_name(statement.targets[0]) == "pytestmark":
            marks = getattr(statement.value, "elts", [statement.value])
            return Guard.GPU if any(map(self._skips_without_gpu, marks)) else Guard.NONE
        return Guard.NONE

    def _skips_without_gpu(self, decorator: ast.expr) -> bool:
        name = dotted_name(decorator.func if isinstance(decorator, ast.Call) else decorator) or ""
        if isinstance(decorator, ast.Call) and name.lower().endswith(("skipif", "skipunless")):
            tests = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
            runs_if = name.endswith("Unless")
            return bool(tests) and self._implies(tests[0], runs_if, 0) is not Guard.NONE
        return bool(_GPU_DECORATOR.search(name))

    def _implies(self, test: ast.expr, truth: bool, depth: int) -> Guard:
        """What follows about the GPU when `test` comes out as `truth`."""
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            return self._implies(test.operand, not truth, depth)
        if isinstance(test, ast.BoolOp):
            parts = [self._implies(value, truth, depth) for value in test.values]
            return max(parts) if isinstance(test.op, ast.And) == truth else min(parts)
        if isinstance(test, ast.IfExp):
            return min(
                max(self._implies(test.test, taken, depth), self._implies(value, truth, depth))
                for value, taken in ((test.body, True), (test.orelse, False))
            )
        if isinstance(test, ast.Constant):
            return Guard.GPU if bool(test.value) != truth else Guard.NONE  # it cannot come out so
        if isinstance(test, ast.NamedExpr):
            return self._implies(test.value, truth, depth)
        if isinstance(test, ast.Compare):
            return self._compared(test, truth, depth)
        if isinstance(test, ast.Call):
            return self._called(test, truth, depth)
        if isinstance(test, ast.Subscript) and isinstance(test.slice, ast.Constant):
            return _flag(str(test.slice.value), truth)
        if isinstance(test, ast.Name | ast.Attribute):
            return self._variable(test, truth, depth)
        return Guard.NONE

    def _compared(self, test: ast.Compare, truth: bool, depth: int) -> Guard:
        operator, right = test.ops[0], test.comparators[0]
        is_equal = truth != isinstance(operator, ast.NotEq | ast.NotIn | ast.IsNot)
        words = {
            node.value.lower().partition(":")[0]
            for side in (test.left, right)
            for node in [side, *getattr(side, "elts", ()), *getattr(side, "args", ())]
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        if words & {"cuda", "gpu", "hip", "rocm", "nccl", "cpu"}:
            return Guard.GPU if is_equal != ("cpu" in words) else Guard.NONE
        try:
            bound = ast.literal_eval(right)
        except (ValueError, TypeError):
            return Guard.GPU if self._has_more_gpus_than(test, truth) else Guard.NONE
        counts_gpus = self._source.called(test.left) in _GPU_QUESTIONS
        if counts_gpus and bound == 0 and isinstance(operator, ast.GtE | ast.Lt):
            return Guard.NONE
        if isinstance(operator, ast.Gt | ast.GtE | ast.Lt | ast.LtE):
            is_some = truth == isinstance(operator, ast.Gt | ast.GtE)
        else:
            is_some = is_equal != (bound in (None, 0, -1, "", [], "-1"))
        if isinstance(bound, bool):
            return self._implies(test.left, is_some, depth)
        return self._implies(test.left, True, depth) if is_some else Guard.NONE

    def _has_more_gpus_than(self, test: ast.Compare, truth: bool) -> bool:
        """As in `device_count() > rank`, or where `rank >= device_count()` is false."""
        sides = [test.left, test.comparators[0]]
        if isinstance(test.ops[0], ast.Lt | ast.GtE):
            sides.reverse()
        is_strict = isinstance(test.ops[0], (ast.Gt | ast.Lt) if truth else (ast.GtE | ast.LtE))
        return is_strict and self._source.called(sides[0]) in _GPU_QUESTIONS

    def _called(self, call: ast.Call, truth: bool, depth: int) -> Guard:
        name = self._source.called(call) or dotted_name(call.func) or ""
        first = call.args[0] if call.args else None
        if name in ("bool", "len", "int") and first:
            return self._implies(first, truth, depth)
        literals = [str(arg.value) for arg in call.args if isinstance(arg, ast.Constant)]
        if getattr(call.func, "attr", "") == "startswith" and literals:
            return Guard.GPU if truth and literals[0].startswith("cuda") else Guard.NONE
        if truth and (name in _GPU_QUESTIONS or _ASKS_FOR_GPU.search(name)):
            return Guard.GPU
        if name.rpartition(".")[2] in ("get", "getattr", "getenv") and literals:
            return _flag(literals[0], truth)
        if isinstance(call.func, ast.Name) and depth < _DEEPEST_FOLLOW:
            for function in self._source.names.bindings(call.func.id, call):
                last = function.body[-1] if isinstance(function, ast.FunctionDef) else None
                if isinstance(last, ast.Return) and last.value:
                    return self._implies(last.value, truth, depth + 1)
        return _flag(name.rpartition(".")[2], truth)

    def _variable(self, node: ast.Name | ast.Attribute, truth: bool, depth: int) -> Guard:
        word = node.id if isinstance(node, ast.Name) else node.attr
        is_tensors = isinstance(node, ast.Attribute) and word == "is_cuda"
        if is_tensors or _ASKS_FOR_GPU.search(word):
            return Guard.GPU if truth else Guard.NONE
        if word in ("cuda", "hip") and self._source.qualified(node) in _GPU_QUESTIONS:
            return Guard.GPU if truth else Guard.NONE
        if depth >= _DEEPEST_FOLLOW:
            return _flag(word, truth)
        names = self._source.names
        written = dotted_name(node)
        key = (written, self._source.syntax.function_of(node), truth, depth)
        if key not in self._variables:
            if isinstance(node, ast.Name):
                targets = names.bindings(word, node)
            else:
                same = (n for n in names.mentions(word) if dotted_name(n) == written)
                targets = [n for n in same if isinstance(getattr(n, "ctx", None), ast.Store)]
            # A constant that cannot give this outcome is not where the value came from.
            values = {target: names.value_bound_to(target) for target in targets[:50]}
            known = (
                max(self._implies(value, truth, depth + 1), self.at(target, depth + 1))
                if value
                else Guard.NONE
                for target, value in values.items()
                if not isinstance(value, ast.Constant) or bool(value.value) == truth
            )
            self._variables[key] = max(min(known, default=Guard.NONE), _flag(word, truth))
        return self._variables[key]


def _position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _flag(word: str, truth: bool) -> Guard:
    if _CPU_FLAG.search(word):
        return Guard.NONE if truth else Guard.REQUESTED
    return Guard.REQUESTED if truth and _GPU_FLAG.search(word) else Guard.NONE


def _leaves(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return bool(_EXITS.search(dotted_name(statement.value.func) or ""))
    return isinstance(statement, ast.Return | ast.Raise | ast.Continue | ast.Break)
