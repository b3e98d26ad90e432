"""What other files import, read from their text: parsing a whole project would be too slow."""

import re

from rocm_migrate.engine.project import Project

_IMPORT = re.compile(rb"import[ \t]+(\([^)]{0,2000}|\*|\w[\w., \t]*)")
_FROM = re.compile(rb"from[ \t]+([\w.]+)[ \t]+$")
_UNINDENTED = re.compile(rb"^(?:from|import) .*", re.MULTILINE)
_NAME = re.compile(r"(?:^|[,(])\s*([\w.]+)")


def modules_in(code: bytes) -> frozenset[str]:
    """Dotted names: `from a import b` gives `a` and `a.b`. Prose may add a few that are none."""
    modules = set()
    for statement in _IMPORT.finditer(code):
        start = statement.start()
        line = code[max(start - 200, 0) : start].rpartition(b"\n")[2]
        names = _NAME.findall(statement[1].decode("latin-1"))
        if found := _FROM.search(line):
            origin = found[1].decode()
            modules.add(origin)
            names = [f"{origin.removesuffix('.')}.{name}" for name in names]
        modules.update(names)
    return frozenset(modules)


def modules_imported_by(project: Project, path: str) -> frozenset[str]:
    return project.fact(_modules_imported_by, path)


def modules_always_imported_by(project: Project, path: str) -> frozenset[str]:
    """Only those at the top level, outside any `try`, `if` or function."""
    return project.fact(_modules_always_imported_by, path)


def _modules_always_imported_by(project: Project, path: str) -> frozenset[str]:
    return modules_in(b"\n".join(_UNINDENTED.findall(project.read(path, keep=False) or b"")))


def _modules_imported_by(project: Project, path: str) -> frozenset[str]:
    return modules_in(project.read(path, keep=False) or b"")
