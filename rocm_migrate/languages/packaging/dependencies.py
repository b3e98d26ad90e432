"""Reads the dependencies in `pyproject.toml`, `Pipfile`, `setup.cfg` and `setup.py`."""

import ast

from rocm_migrate.languages.packaging import setup_py
from rocm_migrate.languages.packaging.manifest import Manifest
from rocm_migrate.languages.packaging.pyproject import read_pyproject
from rocm_migrate.languages.packaging.setup_cfg import SetupCfg
from rocm_migrate.languages.python.source import PythonCode
from rocm_migrate.languages.text import TextFile

_EXTRAS = "options.extras_require"


def read_manifest(file: TextFile) -> Manifest:
    """Raises UnreadableSource."""
    readers = {"setup.py": _read_setup_py, "setup.cfg": _read_setup_cfg}
    return file.fact(readers.get(file.name.lower(), read_pyproject))


def _read_setup_cfg(file: TextFile) -> Manifest:
    settings = file.fact(SetupCfg)
    manifest = Manifest(requires_python=settings.value("options", "python_requires"))
    manifest.is_complete = not settings.value("options", "install_requires").startswith("file:")
    for item in settings.items("options", "install_requires", ";"):
        manifest.add(item.text, item.span)
    for extra in settings.keys(_EXTRAS):
        for item in settings.items(_EXTRAS, extra, ";"):
            manifest.add(item.text, item.span, extra)
    return manifest


def _read_setup_py(file: TextFile) -> Manifest:
    manifest = Manifest()
    source = file.project.source(file.path, PythonCode) if file.data else None
    if source is None:
        return manifest
    lists = [("", value) for value in setup_py.arguments(source, "install_requires")]
    for table in setup_py.arguments(source, "extras_require"):
        lists += setup_py.entries(source, table)
    for extra, value in lists:
        literals, is_complete = setup_py.listed_strings(source, value)
        manifest.is_complete &= is_complete or bool(extra)
        for literal in literals:
            for line in str(literal.value).splitlines():
                manifest.add(line, source.span(literal), extra)
    for value in setup_py.arguments(source, "dependency_links"):
        literals = setup_py.listed_strings(source, value).literals
        manifest.indexes += [(str(url.value), source.span(url)) for url in literals]
    for value in setup_py.arguments(source, "python_requires"):
        if isinstance(value, ast.Constant):
            manifest.requires_python = str(value.value)
    return manifest
