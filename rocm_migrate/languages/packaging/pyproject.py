"""The dependencies in a `pyproject.toml` (PEP 621, Poetry, PDM, uv) or a `Pipfile`."""

import re
from contextlib import suppress
from typing import Any

from packaging.utils import canonicalize_name

from rocm_migrate.engine.source import Source
from rocm_migrate.languages.packaging.manifest import Manifest
from rocm_migrate.languages.packaging.requirements import parse_dependency
from rocm_migrate.languages.toml import Value, inside_quotes, read_toml
from rocm_migrate.system.text import parse_toml


def read_pyproject(source: Source) -> Manifest:
    """Raises UnreadableSource."""
    manifest, document = Manifest(), read_toml(source)
    project, uv = document.get("project"), document.get("tool", "uv")
    poetry = document.get("tool", "poetry")
    sources = {str(canonicalize_name(name)): v for name, v in uv.get("sources").entries.items()}
    groups = {"": project.get("dependencies"), **project.get("optional-dependencies").entries}
    for extra, requirements in groups.items():
        for item in requirements.items(str):
            manifest.add(_with_source(item.data, sources), inside_quotes(source, item.span), extra)

    tabled = poetry.get("dependencies").entries or document.get("packages").entries
    extras = {n: e for e, names in poetry.get("extras").entries.items() for n in names.strings}
    for name, value in () if project.get("dependencies").exists else tabled.items():
        for spec in [table.data for table in value.items(dict)] or [{"version": value.data}]:
            extra = extras.get(name, "optional") if spec.get("optional") else ""
            if name != "python":
                manifest.add(_from_table(name, spec), inside_quotes(source, value.key_span), extra)
    python = _specifier(str(tabled["python"].data)) if "python" in tabled else ""
    manifest.requires_python = str(project.get("requires-python").data or python)
    manifest.is_complete = bool(tabled) or "dependencies" not in project.get("dynamic").strings

    named = [uv.get("index"), poetry.get("source"), document.get("source")]
    named.append(document.get("tool", "pdm", "source"))
    urls = [table.get("url") for tables in named for table in tables.items(dict)]
    urls += [uv.get("index-url"), uv.get("extra-index-url")]
    manifest.indexes = [(u.data, inside_quotes(source, u.span)) for v in urls for u in v.items(str)]
    return manifest


def locked_versions(lock_file: Source, name: str) -> list[str]:
    """The releases of a package in a lock file of uv, Poetry or PDM, without their local tags."""
    # A lock file has megabytes, so only the tables that contain the name are parsed.
    tables = lock_file.code.split(b"[[package]]")
    versions = []
    for table in (t for t in tables if f'name = "{name}"'.encode() in t):
        with suppress(ValueError):
            package = parse_toml(table)
            versions += [str(package.get("version"))] * (package.get("name") == name)
    return [found[0] for version in versions if (found := re.match(r"\d+(?:\.\d+)*", version))]


def _with_source(text: str, sources: dict[str, Value]) -> str:
    dependency = parse_dependency(text)
    if dependency is None or dependency.name not in sources:
        return text
    for table in sources[dependency.name].items(dict):
        if _address(table.data):
            spec = {**table.data, "extras": sorted(dependency.extras)}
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
    listed = spec.get("extras", [])
    extras = ",".join(map(str, listed if isinstance(listed, list) else [listed]))
    address = _address(spec)
    version = f" @ {address} " if address else _specifier(str(spec.get("version", "")))
    markers = [f"({spec['markers']})"] if "markers" in spec else []
    markers += [f'sys_platform == "{spec["platform"]}"'] if "platform" in spec else []
    for operator, number in re.findall(r"([<>=!~]+)([\d.*]+)", _specifier(str(spec.get("python")))):
        markers.append(f'python_full_version {operator} "{number}"')
    marker = f"; {' and '.join(markers)}" if markers else ""
    return f"{name}{f'[{extras}]' if extras else ''}{version}{marker}"


def _specifier(constraint: str) -> str:
    """Poetry's `^1.2` and `~1.2` as pip writes them. Of several alternatives, the last is used."""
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
