"""Decides which files of `rocm_compat` a project's copy contains."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rocm_migrate import rocm_compat
from rocm_migrate.embedding.usage import can_read_tensorrt_use, texts_of
from rocm_migrate.engine.paths import folders_above, join
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.python.modules import modules_in
from rocm_migrate.rocm_compat import _names, _parts

NAMES_TABLE = "_names.py"
# The files whose names can also be read from another module, through its `__getattr__`.
_FORWARDED = {"selector": ("moves.py",), "torch_cuda": ("pinning.py", "profiling.py")}
_TRTEXEC = re.compile(rb"-m\s+(?!rocm_migrate)[\w.]*rocm_compat\.trtexec")
# The words that reach a part of the TensorRT adapter, other than the names of its classes.
_OTHER_WORDS = {"layers.adding": _parts.NETWORK_METHODS, "calibration": ["int8_calibrator"]}


@cache
def helper_sources() -> dict[str, bytes]:
    """Each file of this release's helper, by its path inside the helper."""
    folder = Path(rocm_compat.__file__).parent
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.py"))}
    return {
        path: file.read_bytes().replace(b"\r\n", b"\n")
        for path, file in files.items()
        if not path.startswith("build/")  # pip leaves this behind when it installs the helper
    }


@cache
def files_providing(name: str) -> frozenset[str]:
    """The files that `rocm_compat.NAME` starts from. There are none for an unknown name."""
    if f"{name}.py" in helper_sources():
        return frozenset([f"{name}.py"])
    if name in rocm_compat._COMMON:
        return frozenset([f"{rocm_compat._COMMON[name]}.py"])
    owners = [f"{module}.py" for module, names in _names.MODULES.items() if name in names.split()]
    return frozenset([*owners, NAMES_TABLE] if owners else [])


def files_for_pytorch() -> frozenset[str]:
    """The files behind every name that needs only PyTorch."""
    files = (f"{module}.py" for module in _names.MODULES)
    return frozenset([NAMES_TABLE, *(f for f in files if "_shims.py" not in _imported_by(f))])


def names_defined_in(code: bytes) -> list[str]:
    return [name.decode() for name in re.findall(rb"(?m)^(?:def )?([a-zA-Z]\w*)(?:\(| = )", code)]


def files_for(project: Project, modules: Iterable[str], present: Iterable[str] = ()) -> list[str]:
    """These top-level modules or files, the files that are `present`, and all that they need."""
    sources = helper_sources()
    wanted = ["__init__.py", *present, *(file for m in modules for file in _files_of(m))]
    files = _with_imports(file for file in wanted if file in sources)
    if "tensorrt.py" in files and "trtexec.py" not in files and project.fact(_runs_trtexec):
        files = _with_imports([*files, "trtexec.py"])
    for package in _parts.PARTS:
        if f"_{package}/__init__.py" in files:
            parts = _parts_of(package)
            is_for_library = package == "tensorrt" and "tensorrt_hook.py" in files
            if not is_for_library and not files.issuperset(parts):
                parts = project.fact(_parts_reached, package)
            files = _with_imports([*files, *parts])
    if "_pycuda/__init__.py" in files:  # programs import these only for their effect
        files |= {"_pycuda/autoinit.py", "_pycuda/autoprimaryctx.py"}
    return sorted(files)


def _runs_trtexec(project: Project) -> bool:
    return any(map(_TRTEXEC.search, project.fact(texts_of).values()))


def _files_of(module: str) -> list[str]:
    """A file's name means only that file. A module's name means all that can be read from it."""
    if module.endswith(".py"):
        return [module]
    table = [NAMES_TABLE] if module in _names.MODULES else []
    return [f"{module}.py", f"{module}/__init__.py", *table, *_FORWARDED.get(module, ())]


def _with_imports(files: Iterable[str]) -> set[str]:
    found: set[str] = set()
    waiting = list(files)
    while waiting:
        if (file := waiting.pop()) not in found:
            found.add(file)
            waiting += _imported_by(file)
    return found


@cache
def _imported_by(file: str) -> list[str]:
    """The helper's files that Python loads for this one: its packages, and its imports."""
    sources, folders = helper_sources(), list(folders_above(file))
    candidates = [join(folder, "__init__.py") for folder in folders]
    for module in modules_in(sources[file]):
        name = module.lstrip(".")
        if 0 < (dots := len(module) - len(name)) <= len(folders):
            stem = join(folders[dots - 1], *filter(None, name.split(".")))
            candidates += [f"{stem}.py", join(stem, "__init__.py")]
    return [path for path in candidates if path in sources]


@cache
def _parts_of(package: str) -> dict[str, list[str]]:
    """Each optional file of an adapter, with the words through which a program reaches it."""
    words = {part: (names or part).split() for part, names in _parts.PARTS[package].items()}
    for part, others in _OTHER_WORDS.items() if package == "tensorrt" else ():
        words[part] = [*words.get(part, ()), *others]
    return {f"_{package}/{part.replace('.', '/')}.py": names for part, names in words.items()}


def _parts_reached(project: Project, package: str) -> dict[str, list[str]]:
    parts, texts = _parts_of(package), list(_texts_that_may_use(project, package))
    imports_all = re.compile(rb"%b(?:\.\w+)?\s+import\s+\*" % package.encode())
    if any(map(imports_all.search, texts)):
        return parts
    if package == "tensorrt" and not can_read_tensorrt_use(project):
        return parts
    words = {word for text in texts for word in re.findall(rb"\w+", text)}
    return {file: names for file, names in parts.items() if words & set(map(str.encode, names))}


def _texts_that_may_use(project: Project, package: str) -> Iterator[bytes]:
    """Any file may be handed a network, but a submodule is imported by its package's name."""
    for text in project.fact(texts_of).values():
        if package == "tensorrt" or package.encode() in text:
            yield text.replace(b"\\n", b"\n").replace(b"\\t", b"\t")  # as a notebook stores them
