"""Conda's match specifications, such as `conda-forge::numpy=1.26.4=py311_0`."""

import re
from collections.abc import Iterable

_SPEC = re.compile(r"(?:\S*::)?([\w.-]+)\s*((?:[=<>!~]*\s*\d[\w.*]*,?|=\*)*)")


def name_and_specifier(spec: str) -> tuple[str, str] | None:
    """The versions are written in pip's syntax."""
    found = _SPEC.match(spec)
    if not found:
        return None
    name, version = found[1].lower(), re.sub(r"\s", "", found[2])
    fuzzy = re.match(r"(==?)?(\d+(?:\.\d+)*)[.*]*(?:=|$)", version)
    if fuzzy:  # to conda, `=2.1` is any 2.1.x
        is_whole = fuzzy[1] == "==" or fuzzy[2].count(".") > 1
        version = f"=={fuzzy[2]}" + ("" if is_whole and "*" not in fuzzy[0] else ".*")
    return name, version


def pinned_python(specs: Iterable[str]) -> str | None:
    pins = (re.match(r"(?:\S*::)?python\s*(?:==?|\s)\s*(3\.\d+)", spec) for spec in specs)
    return next((pin[1] for pin in pins if pin), None)
