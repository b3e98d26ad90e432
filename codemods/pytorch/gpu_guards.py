"""Whether a node runs only when there is a GPU, or only when the user has asked for one."""

import ast
import re
from enum import IntEnum

from rocm_migrate.api import PythonSource, dotted_name
from rocm_migrate.codemods.pytorch.input_checks import cuda_checks_in
from rocm_migrate.languages.python.guards import Condition, Reason


class Guard(IntEnum):
    NONE = 0
    REQUESTED = 1  # behind a flag, where a silent fallback to the CPU would hide a missing GPU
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
_ASKS_FOR_GPU = re.compile(
    r"(?i)(cuda|gpu|rocm|flash_?att)\w*_avail|(^|_)(has|have)_(cuda|gpu|flash_?att|fa\d)"
)
_GPU_FLAG = re.compile(r"(?i)cuda|gpu")
_CPU_FLAG = re.compile(
    r"(?i)(no|disable|without)_?(cuda|gpu)|(^|_)(use|on|force)_?cpu$|^cpu(_only)?$"
)
_GPU_DECORATOR = re.compile(r"(?i)(requires?_?|only_?|needs?_|mark\.)\w*(cuda|gpu|accelerator)")
_DEEPEST_FOLLOW = 4


def guard_of(node: ast.AST, source: PythonSource) -> Guard:
    guards = source.fact(_Guards)
    statement = source.syntax.statement_of(node)
    nodes = [node]
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        nodes.append(statement.body[0])  # a default or a test's parameter is only used there
    for guard in (Guard.GPU, Guard.REQUESTED):
        if any(source.guards.is_behind(each, guards.ensures, guard) for each in nodes):
            return Guard.NONE if guard is Guard.REQUESTED and _is_on_cpu(node, source) else guard
    return Guard.NONE


def demands_gpu(condition: Condition, source: PythonSource) -> bool:
    """Whether this check raises when there is no GPU."""
    return condition.is_demanded and source.fact(_Guards).ensures(condition, Guard.GPU)


def _is_on_cpu(node: ast.AST, source: PythonSource) -> bool:
    """Right under `if device.type == "cpu":`, the code itself insists on a GPU."""
    test, outcome, _ = next(source.guards.enclosing(node), (None, False, None))
    if not outcome or not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    return getattr(test.comparators[0], "value", None) == "cpu"


class _Guards:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        self._conditions: dict[tuple[Condition, int], Guard] = {}
        self._variables: dict[tuple[object, ...], Guard] = {}

    def ensures(self, condition: Condition, guard: Guard) -> bool:
        return self._follows_from(condition, 0) >= guard

    def _follows_from(self, condition: Condition, depth: int) -> Guard:
        if (condition, depth) not in self._conditions:
            test, outcome, reason = condition
            if reason is Reason.NAMED_MARK:
                name = dotted_name(getattr(test, "func", test)) or ""
                guard = Guard.GPU if _GPU_DECORATOR.search(name) else Guard.NONE
            elif reason is Reason.DEMAND and cuda_checks_in(test, self._source):
                guard = Guard.NONE
            else:
                guard = self._implies(test, outcome, depth)
            # A skipped test hides no missing GPU, even if a flag skips it.
            is_skip = reason is Reason.SKIP_MARK and guard is Guard.REQUESTED
            self._conditions[condition, depth] = Guard.GPU if is_skip else guard
        return self._conditions[condition, depth]

    def _around(self, node: ast.AST, depth: int) -> Guard:
        conditions = self._source.guards.enclosing(node)
        return max((self._follows_from(each, depth) for each in conditions), default=Guard.NONE)

    def _implies(self, test: ast.expr, truth: bool, depth: int) -> Guard:
        """What follows about the GPU when the value of `test` is `truth`."""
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
            return (
                Guard.GPU if bool(test.value) != truth else Guard.NONE
            )  # this outcome is impossible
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
            targets = names.stores(node)
            # A constant that cannot give this outcome is not where the value came from.
            values = {target: names.value_bound_to(target) for target in targets[:50]}
            known = (
                max(self._implies(value, truth, depth + 1), self._around(target, depth + 1))
                if value
                else Guard.NONE
                for target, value in values.items()
                if not isinstance(value, ast.Constant) or bool(value.value) == truth
            )
            self._variables[key] = max(min(known, default=Guard.NONE), _flag(word, truth))
        return self._variables[key]


def _flag(word: str, truth: bool) -> Guard:
    if _CPU_FLAG.search(word):
        return Guard.NONE if truth else Guard.REQUESTED
    return Guard.REQUESTED if truth and _GPU_FLAG.search(word) else Guard.NONE
