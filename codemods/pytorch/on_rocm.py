"""Whether the code around a node already handles ROCm."""

import ast
import operator
import re
from collections.abc import Callable, Iterator

from rocm_migrate.api import PythonSource, dotted_name
from rocm_migrate.languages.python.guards import Condition

_HIP = r"(?<!left_)(?<!right_)(?<!mid_)(?<!\b[lr]_)hip(?!_(?:cent|joint))"  # not a body's joint
_AMD_WORD = re.compile(
    rf"(?i)(?<![a-z])(?:rocm(?!_compat|[-_]migrate)|{_HIP}|amd|radeon)(?![a-z]|64)"
)
_AMD_FAMILY = re.compile(r"(?i)(?<![a-z])(?:[cr]dna|gfx\d)")
_NEGATED_WORD = re.compile(r"(?i)(?<![a-z])(?:not?|non|without)(?![a-z])")
CUDA_HOME = "torch.utils.cpp_extension.CUDA_HOME"
CUDA_VERSION = "torch.version.cuda"
_OTHER_ACCELERATORS = ("hpu", "mlu", "mps", "musa", "npu", "xla", "xpu")
_COUNTS_NVIDIA_GPUS = ("getCudaEnabledDeviceCount", "get_cuda_device_count", "get_num_gpus")
_RELATIONS: dict[type[ast.cmpop], Callable[[int, int], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_DEEPEST_FOLLOW = 4

# Says whether a use of CUDA_HOME is still None on ROCm after `apply`, which widens some.
StaysUnset = Callable[[PythonSource, ast.expr], bool]


def _always(source: PythonSource, use: ast.expr) -> bool:
    return True


def _never(source: PythonSource, use: ast.expr) -> bool:
    return False


def is_handled(node: ast.AST, source: PythonSource) -> bool:
    """Whether ROCm never reaches this node, or the code around it mentions ROCm."""
    return is_skipped(node, source) or _names_amd(node, source)


def is_skipped(
    node: ast.AST, source: PythonSource, stays_unset: StaysUnset = _always, depth: int = 0
) -> bool:
    """Whether ROCm takes another branch. An earlier error on ROCm does not count as one."""
    if source.guards.is_behind(node, _excludes_rocm, source, stays_unset):
        return True
    function = source.syntax.function_of(node)
    if function is None or depth >= _DEEPEST_FOLLOW:
        return False
    return source.fact(_is_never_called, function, stays_unset, depth + 1)


def origins_on_rocm(
    value: ast.expr, source: PythonSource, inputs: Callable[[ast.expr], list[ast.expr]]
) -> Iterator[ast.expr]:
    """Like `source.flow.origins`, but without the branches that ROCm never takes."""

    def taken(node: ast.expr) -> list[ast.expr]:
        return [each for each in inputs(node) if not is_skipped(each, source)]

    return iter(()) if is_skipped(value, source) else source.flow.origins(value, inputs=taken)


def is_rocm_only(node: ast.AST, source: PythonSource) -> bool:
    """Whether NVIDIA never reaches this node, so that it is the project's own ROCm code."""
    return source.guards.is_behind(node, _excludes_nvidia, source)


def _excludes_nvidia(condition: Condition, source: PythonSource) -> bool:
    return source.fact(_Truths, _always, False).of(condition.test, 0) is (not condition.outcome)


def is_skipped_by_build(node: ast.AST, source: PythonSource) -> bool:
    """A test of CUDA_HOME does not count here, since another fix may be about to widen it."""
    return is_skipped(node, source, _never)


def _excludes_rocm(condition: Condition, source: PythonSource, stays_unset: StaysUnset) -> bool:
    if condition.is_demanded:
        return False
    return truth_on_rocm(condition.test, source, stays_unset) is (not condition.outcome)


def _is_never_called(
    source: PythonSource,
    function: ast.FunctionDef | ast.AsyncFunctionDef,
    stays_unset: StaysUnset,
    depth: int,
) -> bool:
    """This is known only for a private or nested function, or one in `setup.py`."""
    is_private = function.name.startswith("_") and not function.name.endswith("__")
    if not (is_private or source.name == "setup.py" or source.syntax.function_of(function)):
        return False
    uses = [use for use in source.names.mentions(function.name) if use is not function]
    return bool(uses) and all(is_skipped(use, source, stays_unset, depth) for use in uses)


def _names_amd(node: ast.AST, source: PythonSource) -> bool:
    """Looks in the whole function. At module level, looks in the statement and its conditions."""
    scope = source.syntax.function_of(node) or source.syntax.top_statement_of(node)
    if isinstance(scope, ast.ClassDef):
        scope = source.syntax.statement_of(node)
    return source.fact(_has_amd_word, scope) or source.guards.is_behind(
        node, _tests_for_amd, source
    )


def _tests_for_amd(condition: Condition, source: PythonSource) -> bool:
    return not condition.is_demanded and source.fact(_has_amd_word, condition.test)


def _has_amd_word(source: PythonSource, part: ast.AST) -> bool:
    prose = {each.value for each in ast.walk(part) if isinstance(each, ast.Expr)}
    words = (_word_of(each) for each in ast.walk(part) if each not in prose)
    return any(_AMD_WORD.search(word) or _AMD_FAMILY.search(word) for word in words)


def _word_of(node: ast.AST) -> str:
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) and len(node.value) < 30 else ""
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))


def truth_on_rocm(
    test: ast.expr, source: PythonSource, stays_unset: StaysUnset = _always
) -> bool | None:
    """The result of a test with a ROCm build of PyTorch; None if that is not known."""
    return source.fact(_Truths, stays_unset, True).of(test, 0)


class _Truths:
    def __init__(self, source: PythonSource, stays_unset: StaysUnset, on_rocm: bool) -> None:
        self._source = source
        self._on_rocm = on_rocm  # or else on NVIDIA
        self._absent = False if on_rocm else None  # the truth of what only NVIDIA has
        self._stays_unset = stays_unset
        self._known: dict[tuple[ast.expr, int], bool | None] = {}

    def of(self, test: ast.expr, depth: int) -> bool | None:
        if (test, depth) not in self._known:
            self._known[test, depth] = self._evaluate(test, depth)
        return self._known[test, depth]

    def _evaluate(self, test: ast.expr, depth: int) -> bool | None:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            inner = self.of(test.operand, depth)
            return None if inner is None else not inner
        if isinstance(test, ast.BoolOp):
            parts = [self.of(value, depth) for value in test.values]
            decisive = isinstance(test.op, ast.Or)
            return decisive if decisive in parts else None if None in parts else not decisive
        if isinstance(test, ast.Compare):
            return self._compared(test, depth)
        if isinstance(test, ast.NamedExpr):
            return self.of(test.value, depth)
        if isinstance(test, ast.Call):
            return self._called(test, depth)
        return self._variable(test, depth) if isinstance(test, ast.Name | ast.Attribute) else None

    def _variable(self, test: ast.Name | ast.Attribute, depth: int) -> bool | None:
        name = self._source.qualified(test) or dotted_name(test) or ""
        if name.endswith("version.cuda"):
            return self._absent
        if name == CUDA_HOME:
            return self._absent if self._stays_unset(self._source, test) else None
        if isinstance(test, ast.Name) and depth < _DEEPEST_FOLLOW:
            values = self._source.names.values(test)
            known = {self.of(value, depth + 1) if value else None for value in values}
            if known in ({True}, {False}):
                return known.pop()
        return self._by_name(_word_of(test))

    def _compared(self, test: ast.Compare, depth: int) -> bool | None:
        is_positive = isinstance(test.ops[0], ast.Is | ast.Eq | ast.In)
        if compares_with_none(test):
            inner = self.of(test.left, depth)
            return None if inner is None else inner != is_positive
        bound = getattr(test.comparators[0], "value", None)
        if type(bound) is int and isinstance(test.left, ast.Call | ast.Name):
            relation = _RELATIONS.get(type(test.ops[0]))
            return relation(0, bound) if relation and self.of(test.left, depth) is False else None
        if bound in _OTHER_ACCELERATORS and isinstance(test.ops[0], ast.Eq):
            return self._absent
        for side in (test.left, test.comparators[0]):
            vendor = self._by_name(_word_of(side)) if isinstance(side, ast.Constant) else None
            if vendor is not None:
                return vendor == is_positive
        return None

    def _called(self, call: ast.Call, depth: int) -> bool | None:
        source = self._source
        name = (dotted_name(call.func) or "").rpartition(".")[2]
        if name == "bool" and call.args:
            return self.of(call.args[0], depth)
        if name in ("getattr", "which", "find_executable"):
            asked = next((_word_of(arg) for arg in call.args if isinstance(arg, ast.Constant)), "")
            is_version = bool(call.args) and source.qualified(call.args[0]) == "torch.version"
            is_nvidias = asked == "nvcc" or (is_version and asked == "cuda")
            return self._absent if is_nvidias else self._by_name(asked)
        if name in _COUNTS_NVIDIA_GPUS:
            return self._absent
        if isinstance(call.func, ast.Name) and depth < _DEEPEST_FOLLOW:
            for function in source.names.bindings(name, call):
                last = function.body[-1] if isinstance(function, ast.FunctionDef) else None
                if isinstance(last, ast.Return) and last.value:
                    returned = self.of(last.value, depth + 1)
                    if returned is not None:
                        return returned
        return self._by_name(name)

    def _by_name(self, word: str) -> bool | None:
        truth = _by_name(word)
        return None if truth is None else truth == self._on_rocm


def compares_with_none(test: ast.Compare) -> bool:
    other = test.comparators[0]
    return len(test.ops) == 1 and isinstance(other, ast.Constant) and other.value is None


def _by_name(word: str) -> bool | None:
    """`IS_ROCM`, `skipIfRocm` and `is_nvidia` show their value by their name."""
    word = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", word)
    is_amd, is_nvidia = bool(_AMD_WORD.search(word)), "nvidia" in word.lower()
    if is_amd == is_nvidia or re.search("(?i)cuda", word):
        return None
    return is_amd != bool(_NEGATED_WORD.search(word))
