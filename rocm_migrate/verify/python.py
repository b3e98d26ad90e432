"""Parses the project's Python, without running any of it."""

from pathlib import Path

from rocm_migrate.errors import UnreadableSource
from rocm_migrate.languages.python.parsing import as_utf8, declared_encoding, parse, parse_strictly
from rocm_migrate.verify.results import Check, Error, Kind, Status


def check_python(root: Path, path: str) -> Check:
    try:
        data = (root / path).read_bytes()
        return _parsed(path, as_utf8(data, declared_encoding(data)))
    except OSError:
        error = Error("It cannot be read, or is too large to parse.")
        return Check(Kind.PYTHON, path, Status.UNCHECKED, error=error)
    except UnreadableSource as reason:
        return Check(Kind.PYTHON, path, Status.FAILED, error=Error(f"The file {reason}", path))


def _parsed(path: str, code: bytes) -> Check:
    try:
        parse_strictly(code)
    except SyntaxError as error:
        if not _is_newer_python(code, error):
            return Check(
                Kind.PYTHON, path, Status.FAILED, error=Error(error.msg, path, error.lineno)
            )
    return Check(Kind.PYTHON, path, Status.PASSED)


def _is_newer_python(code: bytes, error: SyntaxError) -> bool:
    """The engine also reads Python 2 and `async=True`, which no supported Python runs."""
    try:
        is_python2 = parse(code).is_python2
    except UnreadableSource:
        return False
    return not is_python2 and "async" not in (error.text or "").replace("async def", "")
