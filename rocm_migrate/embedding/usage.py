"""Whether a project's text shows all that it uses of a module.

It does not if the module, or a TensorRT builder or network, is given to `getattr` or to other code.
Every doubt counts as "no", because the only cost of that answer is a larger copy of the helper.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from contextlib import suppress

from rocm_migrate.embedding.reach import is_shipped
from rocm_migrate.engine.generated import is_generated
from rocm_migrate.engine.project import Project
from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.names import dotted_name, word_pattern
from rocm_migrate.languages.python.notebook import NotebookCode
from rocm_migrate.languages.python.source import PythonCode

_PYTHON_FILES = ("*.py", "*.pyw", "*.ipynb")
_OTHER_CODE = ("*.pyx", "*.sh", "makefile", "dockerfile*")  # any Python in these is not parsed
_TENSORRT = re.compile(r"(?:^|\brocm_compat\.(?:optional\.)?|^tensorrt\.)tensorrt$")
_IMPORTED_BY_NAME = re.compile(rb"(?:import_module|importorskip|__import__)\([^)]*tensorrt")
_ONLY_LOOKS = (
    *(ast.Assert, ast.Compare, ast.Expr, ast.For, ast.FormattedValue, ast.If, ast.UnaryOp),
    *(ast.While, ast.comprehension),
)
_BUILTINS = ("enumerate", "isinstance", "len", "print")
_REFLECTION = ("__all__", "__class__", "__dict__", "__getattr__", "__getattribute__")

Use = tuple[PythonCode, ast.AST]  # a file's whole tree stands for a use that cannot be followed


def texts_of(project: Project) -> dict[str, bytes]:
    """The project's own code, by path."""
    paths = [*project.glob(*_PYTHON_FILES, *_OTHER_CODE), *project.fact(_scripts)]
    texts = {path: project.read(path, keep=False) or b"" for path in paths}
    return {path: text for path, text in texts.items() if not is_generated(text)}


def _scripts(project: Project) -> dict[str, str]:
    """Each script that has only a `#!` line to show its language, with that language's suffix."""
    found = {}
    for path in project.files:
        with suppress(UnreadableSource):
            if suffix := project.suffix_by_shebang(path):
                found[path] = suffix
    return found


def can_read_tensorrt_use(project: Project) -> bool:
    if any(map(_IMPORTED_BY_NAME.search, project.fact(texts_of).values())):
        return False
    try:
        return not any_escapes(project, [*_uses_of_module(project), *_new_objects(project)])
    except UnreadableSource:
        return False


def any_escapes(project: Project, uses: list[Use]) -> bool:
    """Whether one of these values gets to code that may read any attribute of it."""
    seen = {node for _, node in uses}
    for source, node in uses:  # grows as values are followed
        targets = _targets(source, node)
        if targets is None:
            return True
        for target in targets:
            is_shared = isinstance(target, ast.Attribute) or not source.syntax.function_of(target)
            if is_shared and is_shipped(source):
                return True  # the package's users can get it
            reads: list[Use] = [(source, n) for n in _reads_in_file(source, target)]
            if is_shared:
                reads += _reads_from_outside(project, getattr(target, "attr", None) or _id(target))
            uses += [use for use in reads if use[1] not in seen]
            seen.update(node for _, node in reads)
    return False


def _targets(source: PythonCode, value: ast.AST) -> list[ast.AST] | None:
    """The variables that get this value next, or None if it cannot be followed."""
    above = source.parent(value)
    if above is None:
        return None
    if isinstance(above, ast.Attribute):
        return None if above.attr in (*_REFLECTION, "tensorrt") else []
    if isinstance(above, _ONLY_LOOKS) or (
        isinstance(above, ast.Subscript) and above.value is value
    ):
        return []
    call = source.parent(above) if isinstance(above, ast.keyword) else above
    if isinstance(call, ast.Call):
        return _parameters(source, call, value)
    targets: list[ast.AST]
    if isinstance(above, ast.withitem):
        targets = [above.optional_vars] if above.optional_vars else []
    elif isinstance(above, ast.Assign | ast.AnnAssign):
        targets = [*above.targets] if isinstance(above, ast.Assign) else [above.target]
    else:
        return None
    return targets if all(isinstance(t, ast.Name | ast.Attribute) for t in targets) else None


def _parameters(source: PythonCode, call: ast.Call, value: ast.AST) -> list[ast.AST] | None:
    name = getattr(call.func, "attr", None) or _id(call.func)
    if name in ("getattr", "hasattr") and len(call.args) > 1:
        return [] if isinstance(call.args[1], ast.Constant) else None
    if _is_known_function(source, call.func):
        return []
    bindings = source.names.bindings(name, call) if isinstance(call.func, ast.Name) else []
    function = bindings[0] if len(bindings) == 1 else None
    if not isinstance(function, ast.FunctionDef) or function.decorator_list:
        return None
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return None
    positional = [*function.args.posonlyargs, *function.args.args]
    found: list[ast.AST] = [p for p, a in zip(positional, call.args, strict=False) if a is value]
    keywords = [keyword.arg for keyword in call.keywords if keyword.value is value]
    found += [p for p in (*positional, *function.args.kwonlyargs) if p.arg in keywords]
    return found or None


def _is_known_function(source: PythonCode, function: ast.AST) -> bool:
    """Whether this is a harmless builtin, TensorRT's parser, or a method of its builder."""
    name = source.qualified(function) or ""
    if name:
        return name in _BUILTINS or name.endswith(("tensorrt.OnnxParser", "trt.OnnxParser"))
    receiver, _, method = (dotted_name(function) or "").rpartition(".")
    is_builder = receiver.lower().rpartition(".")[2] in ("builder", "_builder", "trt_builder")
    return is_builder and method.startswith(("build_", "is_network_supported"))


def _id(node: ast.AST) -> str:
    return node.arg if isinstance(node, ast.arg) else getattr(node, "id", "")


def _reads_in_file(source: PythonCode, target: ast.AST) -> list[ast.expr]:
    return source.names.reads(source.names.variable(target))


def _reads_from_outside(project: Project, name: str, of_objects: bool = True) -> Iterator[Use]:
    """Each read of this name as an attribute, or after an import from another module."""
    for source in _sources_with(project, name):
        imports = source.names.imports
        is_imported = any(item.name in (name, "*") for item in imports)
        for item in imports:
            if item.name != name and item.target.endswith(f".{name}"):
                yield from ((source, node) for node in _loads(source, item.name))
        for node in _loads(source, name):
            if isinstance(node, ast.Name):
                yield from [(source, node)] * is_imported
            elif of_objects or source.qualified(node):
                yield source, node


def _loads(source: PythonCode, name: str) -> list[ast.AST]:
    nodes = source.names.mentions(name)
    return [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Load)]


def _uses_of_module(project: Project) -> Iterator[Use]:
    aliases = set()
    for source in _sources_with(project, "tensorrt"):
        names = {item.name for item in source.names.imports if _TENSORRT.search(item.target)}
        aliases |= names | {"tensorrt"}
        evaluations = [*_loads(source, "eval"), *_loads(source, "exec")] if names else []
        if any(isinstance(node, ast.Name) for node in evaluations):
            yield source, source.tree
    for alias in sorted(aliases):
        yield from _reads_from_outside(project, alias, of_objects=False)


def _new_objects(project: Project) -> Iterator[Use]:
    """Each new builder and network."""
    for word, needed in (("Builder", "tensorrt"), ("create_network", "create_network")):
        for source in _sources_with(project, needed):
            for node in _loads(source, word):
                above = source.parent(node)
                if isinstance(above, ast.Call) and above.func is node:
                    yield source, above
                elif word == "create_network":
                    yield source, source.tree


def _sources_with(project: Project, word: str) -> Iterator[PythonCode]:
    """Raises UnreadableSource if a file with this word cannot be parsed."""
    texts, pattern = project.fact(texts_of), word_pattern(word)
    scripts = (path for path, suffix in project.fact(_scripts).items() if suffix == ".py")
    for path in (*project.glob(*_PYTHON_FILES), *scripts):
        is_notebook = path.lower().endswith(".ipynb")
        text = texts.get(path, b"")
        if word.encode() in text if is_notebook else pattern.search(text):
            source = project.source(path, NotebookCode if is_notebook else PythonCode)
            if source is None:
                raise UnreadableSource(f"{path} cannot be read")
            yield source
