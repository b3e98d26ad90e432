"""What kind of object `.cuda()` or `.to()` is called on."""

import ast
import re
from enum import Enum

from rocm_migrate.api import PythonSource, Variable, dotted_name
from rocm_migrate.codemods.pytorch.survey import classes_with_moves, survey

OTHER_LIBRARIES = frozenset(
    "ctranslate2 cupy cv2 faiss faster_whisper jax jittor lightgbm mindspore mlx mxnet numba "
    "oneflow onnxruntime open3d paddle pycuda taichi tensorflow tinygrad tvm warp xgboost".split()
)
_KEEPS_KIND = frozenset(
    "bool clone contiguous cpu cuda detach double eval float half int long permute reshape squeeze "
    "t to train transpose type unsqueeze view".split()
)
_TENSOR_METHODS = _KEEPS_KIND - set("clone cpu cuda detach double eval float half to train".split())
_STORAGE = re.compile(r"(?i)storage$")
_DEEPEST_FOLLOW = 6


class Receiver(Enum):
    TORCH = "PyTorch's own tensor or module"
    STORAGE = "a storage, whose `to` differs"
    OWN = "of a class of the project that defines cuda()"
    FOREIGN = "another library's"
    UNKNOWN = "unknown"


def receiver_kind(node: ast.expr, source: PythonSource) -> Receiver:
    return source.fact(_Receivers).kind(node, 0)


def project_overrides_moves(source: PythonSource) -> bool:
    """Whether `.to()` may do something other than `.cuda()` on one of the project's classes."""
    receivers = source.fact(_Receivers)
    return bool(receivers.own_cuda or receivers.own_to)


class _Receivers:
    def __init__(self, source: PythonSource) -> None:
        self._source = source
        project = source.project.fact(survey)
        here = classes_with_moves(source.code)  # a notebook's are not in the survey
        self.own_cuda = project.own_cuda | {name for method, name in here if method == "cuda"}
        self.own_to = project.own_to | {name for method, name in here if method == "to"}
        self._variables: dict[tuple[int, int], Receiver] = {}

    def kind(self, node: ast.expr | None, depth: int) -> Receiver:
        if isinstance(node, ast.Call):
            return self._result_of(node, depth)
        if isinstance(node, ast.BinOp):
            sides = {self.kind(node.right, depth + 1), self.kind(node.left, depth + 1)}
            return Receiver.TORCH if Receiver.TORCH in sides else Receiver.UNKNOWN
        if isinstance(node, ast.Name | ast.Attribute):
            if _STORAGE.search(node.id if isinstance(node, ast.Name) else node.attr):
                return Receiver.STORAGE
            if (self._source.qualified(node) or "").partition(".")[0] in OTHER_LIBRARIES:
                return Receiver.FOREIGN
        if isinstance(node, ast.Name) and depth < _DEEPEST_FOLLOW:
            return self._variable(node, depth + 1)
        return Receiver.UNKNOWN

    def _result_of(self, call: ast.Call, depth: int) -> Receiver:
        name = self._source.called(call) or ""
        word = (name or dotted_name(call.func) or "").rpartition(".")[2]
        method = call.func.attr if isinstance(call.func, ast.Attribute) else ""
        if _STORAGE.search(method or word):
            return Receiver.STORAGE
        if name == "super":
            owners = (n for n in self._source.syntax.ancestors(call) if isinstance(n, ast.ClassDef))
            bases = [self._of_class(base) for base in getattr(next(owners, None), "bases", ())]
            if Receiver.OWN in bases:
                return Receiver.OWN
            return Receiver.TORCH if set(bases) == {Receiver.TORCH} else Receiver.UNKNOWN
        is_method = method in _KEEPS_KIND and not name.startswith("torch.")
        if is_method and isinstance(call.func, ast.Attribute):
            inner = self.kind(call.func.value, depth)
            is_tensor = inner is Receiver.UNKNOWN and method in _TENSOR_METHODS
            return Receiver.TORCH if is_tensor else inner
        return self._of_class(call.func)

    def _of_class(self, node: ast.expr) -> Receiver:
        name = self._source.qualified(node) or dotted_name(node) or ""
        root, word = name.partition(".")[0], name.rpartition(".")[2]
        if root in OTHER_LIBRARIES or word.endswith("Mock"):
            return Receiver.FOREIGN
        if root in ("torch", "torchvision"):
            may_be_anything = word in ("load", "compile", "Module")
            is_base = isinstance(self._source.parent(node), ast.ClassDef)
            return Receiver.UNKNOWN if may_be_anything and not is_base else Receiver.TORCH
        return Receiver.OWN if word in self.own_cuda else Receiver.UNKNOWN

    def _variable(self, variable: ast.Name, depth: int) -> Receiver:
        names = self._source.names
        bindings = names.bindings(variable.id, variable)
        key = id(bindings), depth
        if bindings and key not in self._variables:
            kinds = set()
            for target in bindings:
                value = names.value_bound_to(target)
                if isinstance(target, ast.arg):
                    kinds.add(self._parameter(target))
                elif not _moves_itself(value, variable.id):
                    kinds.add(self.kind(value, depth))
            self._variables[key] = kinds.pop() if len(kinds) == 1 else Receiver.UNKNOWN
        return self._variables[key] if bindings else Receiver.UNKNOWN

    def _parameter(self, parameter: ast.arg) -> Receiver:
        if parameter.annotation:
            return self._of_class(parameter.annotation)
        arguments = self._source.parent(parameter)
        function = arguments and self._source.parent(arguments)
        owner = function and self._source.parent(function)
        uses: list[ast.AST] = [function] if isinstance(function, ast.Lambda) else []
        if isinstance(function, ast.FunctionDef) and b"load(" in self._source.code:
            uses += self._source.names.reads(Variable(function.name, owner))
        if any(map(self._is_map_location, uses)):
            return Receiver.STORAGE
        is_own_self = parameter.arg == "self" and getattr(owner, "name", "") in self.own_cuda
        return Receiver.OWN if is_own_self else Receiver.UNKNOWN

    def _is_map_location(self, node: ast.AST) -> bool:
        above = self._source.parent(node)
        if isinstance(above, ast.keyword):
            return above.arg == "map_location"
        return self._source.called(above) == "torch.load" and node in getattr(above, "args", ())


def _moves_itself(value: ast.expr | None, name: str) -> bool:
    """`x = x.cuda()` says nothing new about x."""
    while isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        if value.func.attr not in _KEEPS_KIND:
            return False
        value = value.func.value
    return isinstance(value, ast.Name) and value.id == name
