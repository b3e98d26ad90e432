"""Settings from `rocm-migrate.toml` or `[tool.rocm-migrate]`. Flags override them."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.text import parse_toml

FORMAT_VERSION = 1
CHOICES = {
    "profile": ("portable", "minimal"),
    "runtime": ("embed", "package", "standalone"),
    "layout": ("auto", "single-source", "hip"),
    "hipify": ("auto", "builtin", "hipify-perl", "hipify-torch"),
    "fail_on": ("blocking", "manual", "mechanical"),
}
_LISTS = ("select", "ignore", "exclude")


@dataclass(frozen=True)
class Settings:
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    unsafe_fixes: bool = False
    jobs: int | None = None
    profile: str = "portable"
    runtime: str = "embed"
    layout: str = "auto"
    hipify: str = "auto"
    fail_on: str | None = None
    file: Path | None = None


def job_count(settings: Settings) -> int:
    """The `jobs` setting, or by default one job for each core."""
    return settings.jobs or core_count()


def core_count() -> int:
    """The cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def load_settings(folder: Path, root: Path, flags: Mapping[str, Any]) -> Settings:
    """The nearest settings file from `folder` up to `root`. A flag that is None was not given."""
    file, values = _nearest(folder, root)
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    if "select" in given:
        values["ignore"] = tuple(n for n in values.get("ignore", ()) if n not in given["select"])
    # An excluded file may be one that must never be edited, so the flag adds to the list.
    given["exclude"] = (*values.get("exclude", ()), *given.get("exclude", ()))
    return Settings(**{**values, **given}, file=file)


def _nearest(folder: Path, root: Path) -> tuple[Path | None, dict[str, Any]]:
    for each in (folder, *folder.parents):
        # In any letter case, so that a checkout has the same settings on every system.
        own = sorted(f for f in each.glob("[Rr]*") if f.name.lower() == "rocm-migrate.toml")
        for file in (*reversed(own), each / "pyproject.toml"):
            table = _read_table(file) if file.is_file() else None
            if table is not None:
                return file, _checked(table, file)
        if each == root:
            break
    return None, {}


def _read_table(file: Path) -> Any:
    own = file.name != "pyproject.toml"
    try:
        data = file.read_bytes()
        if not own and not re.search(rb"rocm[-_]migrate", data.replace(b"\0", b"")):
            return None
        document = parse_toml(data)
    except (OSError, ValueError) as error:
        raise MigrateError(f"{file}: cannot read the settings ({error}). Fix the file.") from error
    tool = document.get("tool")
    if isinstance(tool, dict) and "rocm_migrate" in tool:
        raise MigrateError(f"{file}: write the table's name with a hyphen: [tool.rocm-migrate].")
    if isinstance(tool, dict) and "rocm-migrate" in tool:
        return tool["rocm-migrate"]
    return document if own else None


def _checked(table: Any, file: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise MigrateError(f"{file}: tool.rocm-migrate must be a table: [tool.rocm-migrate].")
    if table.pop("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise MigrateError(
            f"{file}: this release reads settings of version = {FORMAT_VERSION} only. "
            "Upgrade rocm-migrate."
        )
    known = [field.name for field in fields(Settings) if field.name != "file"]
    values = {}
    for key, value in table.items():
        name = key.replace("-", "_")
        if name not in known:
            names = ", ".join(known).replace("_", "-")
            raise MigrateError(f"{file}: there is no setting {key!r}. The settings are: {names}.")
        if name in _LISTS and isinstance(value, str):
            value = [value]
        expected = _unmet_expectation(name, value)
        if expected:
            raise MigrateError(f"{file}: {key} is {value!r}, and must be {expected}.")
        values[name] = tuple(value) if name in _LISTS else value
    return values


def _unmet_expectation(name: str, value: object) -> str | None:
    if name in CHOICES:
        return None if value in CHOICES[name] else f"one of: {', '.join(CHOICES[name])}"
    if name in _LISTS:
        strings = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return None if strings else "a list of strings"
    if name == "jobs":
        return None if type(value) is int and value > 0 else "a whole number above 0"
    return None if isinstance(value, bool) else "true or false"
