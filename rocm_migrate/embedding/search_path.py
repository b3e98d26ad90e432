"""Which folders may be the only one of the project on `sys.path` when a file runs."""

import ast
import re
from collections import defaultdict

from rocm_migrate.embedding.distributions import python_folders_within
from rocm_migrate.engine.paths import folders_above, join, last_part, parent
from rocm_migrate.engine.project import Project
from rocm_migrate.languages.python.modules import modules_imported_by, python_files_by_folder
from rocm_migrate.languages.python.source import PythonCode

_DECLARATIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_LIBRARY_STATEMENTS = (*_DECLARATIONS, ast.Assign, ast.AnnAssign, ast.Try, ast.If)
_LAUNCHERS = ("*.md", "*.rst", "*.sh", "makefile")
_RUNS_A_MODULE = re.compile(rb"-m[ \t]+([\w.]+)")


def import_roots(source: PythonCode) -> tuple[str, ...]:
    project = source.project
    is_relative = relative_import_depth(source) > 0
    roots = []
    child = source.path
    in_packages = True
    for folder in folders_above(source.path, project.base):
        is_package = project.has(join(folder, "__init__.py"))
        if child == source.path:
            may_be_root = not is_relative and (is_script(source) or _is_named_from(source, folder))
        else:
            # pytest and `-m` start from the folder above a package.
            may_be_root = (in_packages and not is_package) or _is_named_from(source, folder)
        if may_be_root:
            roots.append(folder)
        in_packages = in_packages and is_package
        child = folder
    if not roots and not is_relative and not project.has(join(source.folder, "__init__.py")):
        # Nothing imports it by name, so a script beside or above it may do so at run time.
        above = list(folders_above(source.path, project.base))[1:]
        files = project.fact(python_files_by_folder)
        roots = [source.folder, *[folder for folder in above if folder in files][:1]]
    if source.folder in roots and source.name.endswith(".py") and source.name != "conftest.py":
        roots += _folders_to_run_it_from(source)
    return tuple(dict.fromkeys(roots)) or (project.base,)


def _folders_to_run_it_from(source: PythonCode) -> list[str]:
    """With `-m`: the project's folder, and one just above that looks like a project of its own."""
    project, above = source.project, parent(source.folder)
    folders = [project.base]
    if source.folder != project.base and not project.has(join(above, "__init__.py")):
        has_code = above in project.fact(python_files_by_folder)
        folders += [above] if has_code or project.has(join(above, "requirements.txt")) else []
    return [folder for folder in folders if all(map(str.isidentifier, _parts_from(source, folder)))]


def _parts_from(source: PythonCode, folder: str) -> list[str]:
    return source.path[len(folder) :].lstrip("/").removesuffix(".py").split("/")


def relative_import_depth(source: PythonCode) -> int:
    """The most dots in a top-level import. A file with any runs only as part of its package."""
    imports = (node for node in source.tree.body if isinstance(node, ast.ImportFrom))
    own = (node for node in imports if node.level and "rocm_compat" not in source.text(node))
    return max((node.level for node in own), default=0)


def is_script(source: PythonCode) -> bool:
    if source.name == "__init__.py":
        return False
    if b"__main__" in source.code or source.code.startswith(b"#!"):
        return True
    if source.name == "__main__.py" or not source.name.endswith(".py"):
        return True
    in_package = source.project.has(join(source.folder, "__init__.py"))
    if not in_package and re.match(r"test_|conftest|.*_test\.", source.name):
        return True
    return _ends_by_calling_itself(source.tree.body) or any(
        not isinstance(node, _LIBRARY_STATEMENTS)
        and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in source.tree.body
    )


def _ends_by_calling_itself(body: list[ast.stmt]) -> bool:
    call = getattr(body[-1], "value", None) if body else None
    name = getattr(call.func, "id", None) if isinstance(call, ast.Call) else None
    return any(isinstance(node, ast.FunctionDef) and node.name == name for node in body)


def _is_named_from(source: PythonCode, folder: str) -> bool:
    """Whether something imports or runs the file by the name that it has from this folder."""
    project = source.project
    parts = _parts_from(source, folder)
    if not all(map(str.isidentifier, parts)):
        return False
    if project.has(join(folder, "__init__.py")):  # on the path for its own scripts alone
        return parts[0] in project.fact(_imports_of_folder, folder)
    return (
        ".".join(parts) in project.fact(_modules_run)
        or parts[0] in project.fact(_imports_within, folder)
        or parts[0] in project.fact(_imports_after_path_edits).get(last_part(folder), ())
    )


def _imports_of_folder(project: Project, folder: str) -> set[str]:
    paths = project.fact(python_files_by_folder).get(folder, ())
    return {name.partition(".")[0] for p in paths for name in modules_imported_by(project, p)}


def _imports_within(project: Project, folder: str) -> set[str]:
    folders = project.fact(python_folders_within).get(folder, ())
    return {name for inner in folders for name in project.fact(_imports_of_folder, inner)}


def _modules_run(project: Project) -> set[str]:
    texts = (project.read(path, keep=False) or b"" for path in project.glob(*_LAUNCHERS))
    return {module.decode() for text in texts for module in _RUNS_A_MODULE.findall(text)}


def _imports_after_path_edits(project: Project) -> dict[str, set[str]]:
    """For each folder name that a file may add to `sys.path`, what that file's folder imports."""
    by_word: dict[str, set[str]] = defaultdict(set)
    for path in project.glob("*.py", "*.ipynb"):
        data = project.read(path, keep=False) or b""
        if b"sys.path" in data:
            # A module that only edits the path may build it on any line.
            lines = re.findall(rb"sys\.path\b([^\n]{0,300})", data) if len(data) > 2000 else [data]
            for word in set(re.findall(rb"[\w-]+", b" ".join(lines))):
                by_word[word.decode()] |= project.fact(_imports_of_folder, parent(path))
    return by_word
