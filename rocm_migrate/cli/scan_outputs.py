"""The files that `scan -o` names."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from rocm_migrate.errors import MigrateError
from rocm_migrate.system.files import replace_files
from rocm_migrate.system.text import decode

_FORMAT_OF_SUFFIX = {
    ".sarif.json": "sarif",
    ".sarif": "sarif",
    ".json": "json",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
}
STDOUT = "-"
# How each format begins: JSON, SARIF, HTML, Markdown and text, for one project or several.
_REPORT_START = (
    r'\{\s*"schema_version":\s*\d+,\s*"tool_version"'
    r'|\{\s*"\$schema":\s*"[^"]*sarif[^}]*"rocm-migrate"'
    r'|<!doctype html>(?s:.*)<meta name="generator" content="rocm-migrate'
    r"|## ROCm readiness of |## .* on ROCm: "
    r"|\d[\d,]* projects: |.*: (?:blocked|ready|unknown).*\n(?:.*\n)+Score [\d?]+/100: "
)


def format_of(output: str) -> str:
    name = output.lower()
    return next((form for end, form in _FORMAT_OF_SUFFIX.items() if name.endswith(end)), "text")


def check_writable(output: str) -> None:
    if output != STDOUT and Path(output).is_dir():
        raise MigrateError(f"{output} is a folder. Give -o the name of a file.")
    if not Path(output).parent.is_dir():
        raise MigrateError(f"{output}: there is no folder {Path(output).parent}. Make it first.")
    if output != STDOUT and Path(output).exists() and not os.access(output, os.W_OK):
        raise MigrateError(f"{output} is read-only. Make it writable, or give -o another name.")


def check_nothing_is_lost(output: str, roots: Iterable[Path]) -> None:
    """Inside a project, a report replaces only an earlier report."""
    file = Path(output).resolve()
    if output == STDOUT or not file.is_file() or not any(map(file.is_relative_to, roots)):
        return
    with file.open("rb") as stream:
        start = decode(stream.read(4000))
    if start and not re.match(_REPORT_START, start):
        raise MigrateError(
            f"{output} is a file of the project, and does not start as a report does. Give -o "
            "another name, or delete the file."
        )


def write_reports(reports: Mapping[str, bytes]) -> None:
    """If one cannot be written, the earlier reports all stay as they were."""
    paths = {Path(output): data for output, data in reports.items()}
    streams = [path for path in paths if _is_stream(path)]
    try:
        replace_files({path.resolve(): data for path, data in paths.items() if path not in streams})
    except OSError as error:
        raise MigrateError(
            f"{error.filename}: the report cannot be written ({error.strerror}). "
            "Check the permissions and the free space."
        ) from error
    for path in streams:
        path.write_bytes(paths[path])


def _is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor such as /dev/stdout, which no rename may replace."""
    return path.exists() and (
        not path.is_file() or path.match("/dev/std*") or path.match("/dev/fd/*")
    )
