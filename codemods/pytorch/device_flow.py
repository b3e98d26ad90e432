"""Where a value goes: to PyTorch as a device, into a setting that names one, or elsewhere."""

import ast
import re
from enum import Enum

from rocm_migrate.api import PythonSource, Variable, dotted_name
from rocm_migrate.codemods.pytorch.receivers import Receiver, receiver_kind


class Use(Enum):
    DEVICE = "PyTorch takes it as a device at once"
    SETTING = "it is kept or passed on as a device's name, and must stay a string"


_DEVICE_NAME = re.compile(
    r"(?i)(^|[-_.])(device|dev|map_location|device_map)([-_]?(name|str|id|\d))?$|^(train|eval)?device$"
)
_DEVICE_LIST = re.compile(r"(?i)_?(devices|device_list)")
_DEVICE_TYPE = re.compile(r"(cuda|cpu|mps|xpu|npu|hpu|mlu|musa|xla|meta|auto|)(:\d+)?")
_DEVICE_POSITIONS = {
    "torch.Generator": 0,
    "torch.set_default_device": 0,
    "torch.load": 1,
    "torch.jit.load": 1,
}
# On the CPU these either switch off by themselves, or change the numbers when told "cpu".
_NEEDS_LITERAL_CUDA = re.compile(
    r"^torch\.(cuda|amp|profiler|backends)\.|autocast$|GradScaler$|\.cuda$"
)
_LOOKUPS = ("get", "getenv", "getattr", "setdefault", "pop", "DEFINE_string")
_OPTIONS = ("add_argument", "add_option", "option")
_FIELDS = ("field", "Field", "Option", "Argument", "str")
_DEEPEST_FOLLOW = 3


def is_device_name(word: str | None) -> bool:
    return bool(word and _DEVICE_NAME.search(word))


def use_of(node: ast.expr, source: PythonSource, depth: int = 0) -> Use | None:
    above = source.parent(node)
    if isinstance(above, ast.keyword):
        call = source.parent(above)
        return _as_keyword(call, above.arg, source, depth) if isinstance(call, ast.Call) else None
    if isinstance(above, ast.Call):
        return _as_argument(above, node, source, depth) if node is not above.func else None
    if isinstance(above, ast.BoolOp | ast.IfExp) and node is not getattr(above, "test", None):
        return _setting_if(not _offers_another_word(above) and use_of(above, source, depth))
    if isinstance(above, ast.Dict) and node in source.fact(_keys_by_value, above):
        key = source.fact(_keys_by_value, above)[node]
        is_named = isinstance(key, ast.Constant) and is_device_name(str(key.value))
        is_mapping = getattr(source.parent(above), "arg", "") in ("map_location", "device_map")
        return _setting_if(is_named or is_mapping)
    if isinstance(above, ast.Return):
        function = source.syntax.function_of(above)
        return _setting_if(function and _result_is_used(function.name, source, depth))
    if isinstance(above, ast.List | ast.Tuple | ast.ListComp) and _is_device_list(above, source):
        return Use.SETTING
    holder = source.flow.holder(node)
    if holder is None or _is_enum_member(holder, source):
        return None
    if is_device_name(name_of(holder)):
        return Use.SETTING
    variable = source.names.variable(holder)
    return _setting_if(depth < _DEEPEST_FOLLOW and source.fact(_is_used, variable, depth + 1))


def _result_is_used(function: str, source: PythonSource, depth: int) -> bool:
    return is_device_name(function) or (
        depth < _DEEPEST_FOLLOW and source.fact(_calls_are_used, function, depth + 1)
    )


def _calls_are_used(source: PythonSource, function: str, depth: int) -> bool:
    return any(use_of(call, source, depth) for call in source.flow.calls_of(function))


def _is_device_list(items: ast.expr, source: PythonSource) -> bool:
    """Whether its name shows a list of the devices in use, and not of those to choose from."""
    above = source.parent(items)
    holder = above if isinstance(above, ast.keyword) else source.flow.holder(items)
    return bool(holder and _DEVICE_LIST.fullmatch(name_of(holder) or ""))


def _keys_by_value(source: PythonSource, table: ast.Dict) -> dict[ast.expr, ast.expr | None]:
    return dict(zip(table.values, table.keys, strict=True))


def _is_used(source: PythonSource, variable: Variable | None, depth: int) -> bool:
    return any(use_of(read, source, depth) for read in source.names.reads(variable))


def name_of(holder: ast.AST) -> str | None:
    if isinstance(holder, ast.Subscript):
        return str(holder.slice.value) if isinstance(holder.slice, ast.Constant) else None
    return next(filter(None, (getattr(holder, key, None) for key in ("id", "attr", "arg"))), None)


def option_name(node: ast.expr, source: PythonSource) -> str | None:
    """The attribute that a command-line option sets, if this is that option's default."""
    keyword = source.parent(node)
    call = keyword and source.parent(keyword)
    if not isinstance(call, ast.Call) or last_name(call) not in _OPTIONS:
        return None
    flags = [str(flag.value) for flag in call.args if isinstance(flag, ast.Constant)]
    return max(flags, key=len, default="").lstrip("-").replace("-", "_")


def _offers_another_word(choice: ast.expr) -> bool:
    """`"device" if new else "cuda"` chooses between words that are not devices."""
    branches = [choice.body, choice.orelse] if isinstance(choice, ast.IfExp) else []
    words = (node.value for node in branches if isinstance(node, ast.Constant))
    return any(isinstance(word, str) and not _DEVICE_TYPE.fullmatch(word) for word in words)


def _setting_if(condition: object) -> Use | None:
    return Use.SETTING if condition else None


def last_name(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _is_enum_member(holder: ast.AST, source: PythonSource) -> bool:
    owner = source.parent(source.syntax.statement_of(holder))
    bases = owner.bases if isinstance(owner, ast.ClassDef) else []
    return any((dotted_name(base) or "").endswith("Enum") for base in bases)


def _as_keyword(call: ast.Call, word: str | None, source: PythonSource, depth: int) -> Use | None:
    last = last_name(call)
    if word == "default" and last in _OPTIONS:
        named = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "dest")]
        flags = (str(flag.value) for flag in named if isinstance(flag, ast.Constant))
        return _setting_if(any(map(is_device_name, flags)))
    if word == "default" and last in (*_FIELDS, *_LOOKUPS):
        return _setting_if(use_of(call, source, depth))
    name = source.called(call) or f".{last}"
    if not is_device_name(word) or _NEEDS_LITERAL_CUDA.search(name):
        return None
    if name.startswith("torch.") or last == "to" or last.startswith("new_"):
        return Use.DEVICE if word in ("device", "map_location") else Use.SETTING
    return Use.SETTING


def _as_argument(call: ast.Call, node: ast.expr, source: PythonSource, depth: int) -> Use | None:
    position = call.args.index(node)
    name, last = source.called(call) or "", last_name(call)
    if _DEVICE_POSITIONS.get(name) == position:
        return Use.DEVICE
    if last == "to" and position == 0 and isinstance(call.func, ast.Attribute):
        kind = receiver_kind(call.func.value, source)
        return {Receiver.FOREIGN: None, Receiver.OWN: Use.SETTING}.get(kind, Use.DEVICE)
    if name == "torch.device" or (last in _FIELDS and position == 0):
        return _setting_if(name == "torch.device" or use_of(call, source, depth))
    if last in _LOOKUPS and position > 0:
        key = call.args[position - 1]
        is_named = isinstance(key, ast.Constant) and is_device_name(str(key.value))
        return _setting_if(is_named or use_of(call, source, depth))
    return _setting_if(is_device_name(_parameter_at(call, position, source)))


def _only_method(source: PythonSource, name: str) -> list[ast.AST]:
    mentions = source.names.mentions(name) if name else []
    methods = [node for node in mentions if isinstance(node, ast.FunctionDef)]
    is_bound = len(methods) == 1 and [arg.arg for arg in methods[0].args.args[:1]] == ["self"]
    return [*methods] if is_bound else []


def _parameter_at(call: ast.Call, position: int, source: PythonSource) -> str | None:
    """The name of the parameter, where this file defines the function, class or method."""
    if isinstance(call.func, ast.Name):
        definitions = source.names.bindings(call.func.id, call)
    else:
        definitions, position = source.fact(_only_method, last_name(call)), position + 1
    for definition in definitions:
        if isinstance(definition, ast.ClassDef):
            methods = (node for node in definition.body if getattr(node, "name", "") == "__init__")
            definition, position = next(methods, definition), position + 1
        if isinstance(definition, ast.FunctionDef):
            parameters = [*definition.args.posonlyargs, *definition.args.args]
            return parameters[position].arg if position < len(parameters) else None
    return None
