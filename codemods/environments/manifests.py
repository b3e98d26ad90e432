"""Reads the dependencies in `pyproject.toml`, `Pipfile`, `setup.cfg` and `setup.py`."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from packaging.utils import canonicalize_name

from rocm_migrate.api import Span, UnreadableSource, dotted_name, parse_toml, paths
from rocm_migrate.codemods.environments.dependency import Dependency, parse_dependency


class Listed(NamedTuple):
    dependency: Dependency
    span: Span
    extra: str


@dataclass
class Manifest:
    text: str
    listed: list[Listed] = field(default_factory=list)
    indexes: list[tuple[str, Span]] = field(default_factory=list)
    requires_python: str = ""
    is_complete: bool = True  # false if some are worked out as the file runs

    def add(self, requirement: str, span: Span, extra: str = "") -> None:
        dependency = parse_dependency(re.sub(r"(?:^|\s)#.*", "", " ".join(requirement.split())))
        if dependency:
            self.listed.append(Listed(dependency, span, extra))

    def find(self, text: str, *keys: str) -> Span:
        """Where a string or a key stands, below these keys. TOML parsers keep no places."""
        at = 0
        for key in filter(None, keys):
            heading = (
                rf"""(?m)^[ \t]*(?:\[[^\n]*\b{re.escape(key)}\]|["']?{re.escape(key)}\W?\s*=)"""
            )
            found = re.compile(heading).search(self.text, at)
            at = found.start() if found else at
        word = re.escape(text)
        spelt = re.compile(rf"""(?m)^[^#\n]*?["']({word})["']|^[ \t]*({word})\s*=""")
        found = spelt.search(self.text, at) or spelt.search(self.text)
        return found.span(found.lastindex or 0) if found else (at, at)


def read_manifest(path: str, text: str) -> Manifest:
    manifest = Manifest(text)
    readers = {"setup.py": _read_setup_py, "setup.cfg": _read_setup_cfg}
    readers.get(paths.last_part(path).lower(), _read_toml)(manifest)
    return manifest


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _list(value: Any, kind: type) -> list[Any]:
    return [
        each for each in (value if isinstance(value, list) else [value]) if isinstance(each, kind)
    ]


def _read_toml(manifest: Manifest) -> None:
    try:
        document = parse_toml(manifest.text.encode())
    except ValueError as error:
        raise UnreadableSource(f"is not valid TOML ({error}); mend it") from error
    project, uv = _table(document, "project"), _table(document, "tool", "uv")
    poetry = _table(document, "tool", "poetry")
    sources = {canonicalize_name(name): value for name, value in _table(uv, "sources").items()}
    groups = {"": project.get("dependencies"), **_table(project, "optional-dependencies")}
    for extra, requirements in groups.items():
        keys = ("optional-dependencies", extra) if extra else ("project", "dependencies")
        for text in _list(requirements, str):
            manifest.add(_with_source(text, sources), manifest.find(text, *keys), extra)

    tabled = _table(poetry, "dependencies") or _table(document, "packages")
    extras = {n: e for e, names in _table(poetry, "extras").items() for n in _list(names, str)}
    for name, value in () if "dependencies" in project else tabled.items():
        for spec in _list(value, dict) or [{"version": value}]:
            extra = extras.get(name, "optional") if spec.get("optional") else ""
            if name != "python":
                manifest.add(_from_table(name, spec), manifest.find(name, "dependencies"), extra)
    python = project.get("requires-python") or _specifier(str(tabled.get("python", "")))
    manifest.requires_python = str(python)
    manifest.is_complete = bool(tabled) or "dependencies" not in _list(project.get("dynamic"), str)

    named = [uv.get("index"), poetry.get("source"), document.get("source")]
    named.append(_table(document, "tool", "pdm").get("source"))
    urls = [each.get("url") for tables in named for each in _list(tables, dict)]
    urls += [url for key in ("index-url", "extra-index-url") for url in _list(uv.get(key), str)]
    manifest.indexes = [(url, manifest.find(url)) for url in _list(urls, str)]


def _with_source(text: str, sources: dict[Any, Any]) -> str:
    dependency = parse_dependency(text)
    for spec in _list(sources.get(dependency.name), dict) if dependency else ():
        if dependency and _address(spec):
            spec = {**spec, "extras": sorted(dependency.extras)}
            return dependency.under_marker(_from_table(dependency.name, spec))
    return text


def _address(spec: dict[str, Any]) -> str:
    if "git" not in spec:
        return str(spec.get("url") or spec.get("file") or "")
    revision = next((f"@{spec[key]}" for key in ("rev", "tag", "branch", "ref") if key in spec), "")
    folder = f"#subdirectory={spec['subdirectory']}" if "subdirectory" in spec else ""
    return f"git+{str(spec['git']).removeprefix('git+')}{revision}{folder}"


def _from_table(name: str, spec: dict[str, Any]) -> str:
    """A requirement, from Poetry's, Pipenv's or uv's way of writing it."""
    extras = ",".join(_list(spec.get("extras"), str))
    address = _address(spec)
    version = f" @ {address} " if address else _specifier(str(spec.get("version", "")))
    markers = [f"({spec['markers']})"] if "markers" in spec else []
    markers += [f'sys_platform == "{spec["platform"]}"'] if "platform" in spec else []
    for operator, number in re.findall(r"([<>=!~]+)([\d.*]+)", _specifier(str(spec.get("python")))):
        markers.append(f'python_full_version {operator} "{number}"')
    marker = f"; {' and '.join(markers)}" if markers else ""
    return f"{name}{f'[{extras}]' if extras else ''}{version}{marker}"


def _specifier(constraint: str) -> str:
    """Poetry's `^1.2` and `~1.2` as pip writes them. Of alternatives, the last counts."""
    parts = []
    for operator, version in re.findall(r"([<>=!~^]*)\s*(\d[\w.*+]*)", constraint.split("|")[-1]):
        numbers = [int(number) for number in re.findall(r"\d{1,9}", version.split("+")[0])[:3]]
        if operator in ("^", "~"):
            kept = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
            kept = kept if operator == "^" else min(1, len(numbers) - 1)
            limit = ".".join(map(str, [*numbers[:kept], numbers[kept] + 1]))
            parts += [f">={version.split('+')[0]}", f"<{limit}"]
        else:
            parts.append((operator if operator.strip("=") else "==") + version)
    return ",".join(parts)


def _read_setup_cfg(manifest: Manifest) -> None:
    section = key = ""
    for line in re.finditer(
        r"(?m)^(?:\[(.*)\]|([\w.-]+)[ \t]*[=:]|(?=[ \t]))[ \t]*(.*)", manifest.text
    ):
        section, key = line[1] or section, "" if line[1] else line[2] or key
        is_main = section == "options" and key.lower().replace("-", "_") == "install_requires"
        if section == "options" and key == "python_requires" and line[2]:
            manifest.requires_python = line[3]
        elif is_main and line[3].startswith("file:"):
            manifest.is_complete = False
        elif is_main or section == "options.extras_require":
            # On the key's own line, a semicolon parts requirements.
            for text in line[3].split(";") if line[2] else [line[3]]:
                manifest.add(text, line.span(3), "" if is_main else key)


def _read_setup_py(manifest: Manifest) -> None:
    try:
        tree = ast.parse(manifest.text)
    except (SyntaxError, ValueError):
        return  # the Python rules say why
    script = _SetupScript(manifest, tree)
    for node in ast.walk(tree):
        for key, value in _named_values(node):
            if key == "install_requires":
                script.add(value, "")
            elif key == "python_requires" and isinstance(value, ast.Constant):
                manifest.requires_python = str(value.value)
            elif key == "dependency_links":
                manifest.indexes += script.strings(value)
            elif key == "extras_require":
                for extra, requirements in script.entries(value):
                    script.add(requirements, extra)


def _named_values(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(node, ast.Call):
        yield from ((each.arg, each.value) for each in node.keywords if each.arg)
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        yield from (
            (str(key.value), value) for key, value in pairs if isinstance(key, ast.Constant)
        )


class _SetupScript:
    """Follows lists of strings through variables, without running anything."""

    def __init__(self, manifest: Manifest, tree: ast.Module) -> None:
        self._manifest = manifest
        self._lines = [found.start() for found in re.finditer("(?m)^", manifest.text)]
        self._values: dict[str | None, list[ast.expr]] = defaultdict(list)
        self._is_followed = True
        always = set(tree.body)
        for node in ast.walk(tree):
            name, value = _addition(node)
            if name and value:
                # What is added under a condition is not known to be wanted.
                is_sure = node in always or (
                    isinstance(node, ast.Assign) and not self._values[name]
                )
                self._values[name].append(value if is_sure else ast.Constant(None))

    def add(self, node: ast.expr, extra: str) -> None:
        self._is_followed = True
        for text, span in self.strings(node):
            for line in text.splitlines():
                self._manifest.add(line, span, extra)
        self._manifest.is_complete &= self._is_followed or bool(extra)

    def entries(self, node: ast.expr) -> list[tuple[str, ast.expr]]:
        tables = self._values[node.id] if isinstance(node, ast.Name) else [node]
        return [entry for table in tables for entry in _named_values(table)]

    def strings(self, node: ast.expr) -> list[tuple[str, Span]]:
        found, seen, stack = [], set(), [node]
        while stack:
            node = stack.pop()
            if node in seen:
                continue
            seen.add(node)
            parts = self._parts(node)
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                start = self._offset(node.lineno, node.col_offset)
                end = self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
                found.append((node.value, (start, end)))
            elif parts is None:
                self._is_followed = False
            stack += reversed(parts or [])
        return found

    def _parts(self, node: ast.expr) -> list[ast.expr] | None:
        if isinstance(node, ast.List | ast.Tuple | ast.Set):
            return [
                item if not isinstance(item, ast.BinOp) else ast.Constant(None)
                for item in node.elts
            ]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return [node.left, node.right]
        if isinstance(node, ast.Starred):
            return [node.value]
        return self._values.get(node.id) or None if isinstance(node, ast.Name) else None

    def _offset(self, line: int, utf8_column: int) -> int:
        start = self._lines[line - 1]
        before = self._manifest.text[start : start + utf8_column].encode()[:utf8_column]
        return start + len(before.decode(errors="ignore"))


def _addition(node: ast.AST) -> tuple[str | None, ast.expr | None]:
    """The variable that a statement sets or adds to, and the value."""
    if isinstance(node, ast.Assign):
        return dotted_name(node.targets[0]), node.value
    if isinstance(node, ast.AugAssign | ast.AnnAssign):
        return dotted_name(node.target), node.value
    call = node.value if isinstance(node, ast.Expr) else None
    if isinstance(call, ast.Call) and call.args:
        name, _, method = (dotted_name(call.func) or "").rpartition(".")
        if method in ("append", "extend"):
            return name, call.args[0]
    return None, None
