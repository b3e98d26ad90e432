"""What the device rules need to know about the whole project."""

import re
from collections import defaultdict
from typing import NamedTuple

from rocm_migrate.api import (
    Project,
    PythonSource,
    is_generated,
    modules_imported_by,
)
from rocm_migrate.languages.python.modules import files_by_module, importers, module_name
from rocm_migrate.system.text import without_bom

_VISIBLE_DEVICES = re.compile(rb"_VISIBLE_DEVICES[^\n]{0,20}")
_SETS_IT = re.compile(rb"""environ\[.*\]\s*=(?!=)|(?:setdefault|putenv|update)\(|DEVICES["']\s*:""")
_DEFINES_A_MOVE = re.compile(rb"def (?:cuda|to) ?\(")
# A class with any other base may be one of PyTorch's modules or tensors, whatever that is called.
_PLAIN_BASES = re.compile(
    rb"\b(?:\w+\.)?(?:object|ABC|dict|list|NamedTuple|(?:User|Ordered)Dict)\b|[\s(),]"
)
_BUILT_ON_TORCH = re.compile(
    r"torch\w*|pytorch\w*|transformers|diffusers|timm|lightning|accelerate|fastai|detectron2|"
    r"mm(cv|engine|det|seg)|ultralytics|kornia|peft|sentence_transformers|open_clip|clip|whisper"
)


class Survey(NamedTuple):
    own_cuda: frozenset[str]  # the classes that define `cuda()`
    own_to: frozenset[str]  # the modules and tensors that override `to()`
    visibility_setters: tuple[str, ...]  # the files that set `*_VISIBLE_DEVICES`


def survey(project: Project) -> Survey:
    own: dict[str, set[str]] = defaultdict(set)
    setters = []
    for path in project.glob("*.py"):
        data = project.read(path, keep=False) or b""
        if b"_VISIBLE_DEVICES" in data and visibility_settings(data) and not is_generated(data):
            setters.append(path)
        if _DEFINES_A_MOVE.search(data) and not is_generated(data):
            for method, name in classes_with_moves(data):
                own[method].add(name)
    return Survey(frozenset(own["cuda"]), frozenset(own["to"]), tuple(setters))


def visibility_settings(code: bytes) -> list[int]:
    """Where the code sets `*_VISIBLE_DEVICES`."""
    offsets = []
    for found in _VISIBLE_DEVICES.finditer(code):
        line = code[code.rfind(b"\n", 0, found.start()) + 1 : found.end()]
        if _SETS_IT.search(line) and not line.lstrip().startswith(b"#"):
            offsets.append(found.start())
    return offsets


def classes_with_moves(code: bytes) -> set[tuple[str, str]]:
    """Each ("cuda" or "to", class) pair, judged by indentation."""
    found = set()
    for method in _DEFINES_A_MOVE.finditer(code):
        indent = method.start() - code.rfind(b"\n", 0, method.start()) - 1
        at = method.start() if indent else -1
        while at >= 0 and (at := code.rfind(b"class ", 0, at)) >= 0:
            before = code[code.rfind(b"\n", 0, at) + 1 : at]
            header = re.match(rb"class\s+(\w+)([^:]*):", code[at : at + 1000])
            if header and len(before) < indent and not without_bom(before).strip():
                word = method[0][4:].strip(b" (").decode()
                if word == "cuda" or _PLAIN_BASES.sub(b"", header[2]):
                    found.add((word, header[1].decode()))
                break
    return found


def _has_torch(modules: frozenset[str]) -> bool:
    return any(_BUILT_ON_TORCH.fullmatch(module.partition(".")[0]) for module in modules)


def loads_torch(source: PythonSource) -> bool:
    """Whether the file imports PyTorch, or a module of the project that does."""
    return source.project.fact(_loads_torch, source.path, source.fact(_imports_of))


def _imports_of(source: PythonSource) -> frozenset[str]:
    return frozenset(name for item in source.names.imports for name in (item.module, item.target))


def _loads_torch(project: Project, path: str, modules: frozenset[str]) -> bool:
    if _has_torch(modules):
        return True
    files = project.fact(files_by_module)
    words = {module.rstrip(".*").rpartition(".")[2] for module in modules}
    nearby = (other for word in words for other in files.get(word, ())[:20] if other != path)
    return any(_has_torch(modules_imported_by(project, other)) for other in nearby)


def serves_torch_code(source: PythonSource) -> bool:
    """Whether a file that uses PyTorch imports this one, which may be a settings file."""
    project = source.project
    users = project.fact(importers).get(module_name(source.path), ())
    return any(_has_torch(modules_imported_by(project, user)) for user in users)
