"""One requirement, in any of its forms, and the lines of pip's requirements files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from packaging.markers import Marker
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from rocm_migrate.engine.edits import Span

INDEX_OPTIONS = ("-i", "--index-url", "--extra-index-url", "-f", "--find-links")
INCLUDE_OPTIONS = ("-r", "--requirement", "-c", "--constraint")
_LOGICAL_LINE = re.compile(r"[ \t]*#.*\n|(?:.*\\\n)*.*\n")
_OPTION = re.compile(r"(--[\w-]+|-\w)[\s=]*[\"']?([^\"']*)")
_WHEEL = re.compile(r"(?:^|[/\\])([A-Za-z][\w.]*)-(\d[\w.+!]*)-[^/\\]+\.whl\b")
_REPOSITORY = re.compile(r"#egg=([\w.-]+)|^git\+\S*?//[^/\s]+/[^/\s]+/([\w-]+)")
_LINUX = {
    "sys_platform": "linux",
    "platform_system": "Linux",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "implementation_name": "cpython",
    "platform_release": "6.8.0",
    "extra": "",
}


class Dependency(NamedTuple):
    text: str
    name: str  # normalised
    specifier: str = ""  # for a wheel's address, its version
    extras: frozenset[str] = frozenset()
    marker: str = ""

    @property
    def local_tag(self) -> str:
        """`cu118` for `torch==2.1.0+cu118`."""
        return self.specifier.partition("+")[2].partition(",")[0].lower()

    @property
    def public_specifier(self) -> str:
        return re.sub(r"\+[\w.-]+", "", self.specifier)

    def allows(self, version: str) -> bool:
        return SpecifierSet(self.public_specifier).contains(version, prereleases=True)

    @property
    def versions(self) -> list[str]:
        """The releases that the specifier names: 2.6.0 for `==2.6.0.dev20241112`."""
        return re.findall(r"(?<![\w.])\d+(?:\.\d+)*", self.public_specifier)

    def allows_from(self, version: str) -> bool:
        """Whether it allows this version, or any later one."""
        later = [each for each in self.versions if Version(each) >= Version(version)]
        return any(map(self.allows, [version, "9999", *later]))

    def under_marker(self, requirement: str) -> str:
        return f"{requirement}; {self.marker}" if self.marker else requirement

    @property
    def applies_on_linux(self) -> bool:
        """Tries every Python, so that the answer is the same on every machine."""
        if not self.marker:
            return True
        pythons = (
            {"python_version": f"3.{minor}", "python_full_version": f"3.{minor}.0"}
            for minor in range(6, 16)
        )
        try:
            return any(Marker(self.marker).evaluate({**_LINUX, **python}) for python in pythons)
        except (ValueError, KeyError):
            return True


def parse_dependency(text: str) -> Dependency | None:
    """None for text that names no package, such as a local folder, a variable or a typo."""
    text = text.strip()
    wheel = _WHEEL.search(unquote(text))
    if wheel:
        marker = re.search(r"(?:\s;|\.whl;)\s*(.+)", text)
        pinned = _parse(f"{wheel[1]}=={wheel[2]}" + (f"; {marker[1]}" if marker else ""))
        return pinned and pinned._replace(text=text)
    repository = _REPOSITORY.search(text)
    if repository and not re.match(r"[\w.\[\], -]+@", text):
        return Dependency(text, canonicalize_name(repository[1] or repository[2]))
    # pip once took `torch>=2.0+cu118` and `torch>=1.7.*`, and old files still have them.
    lenient = _parse(text) or _parse(re.sub(r"([<>~]=?\s*\d[\d.]*?)(?:\.\*|\+\w+)", r"\1", text))
    return lenient and lenient._replace(text=text)


def _parse(text: str) -> Dependency | None:
    try:
        requirement = Requirement(text)
    except (InvalidRequirement, RecursionError):
        return None
    return Dependency(
        text,
        canonicalize_name(requirement.name),
        str(requirement.specifier),
        frozenset(requirement.extras),
        str(requirement.marker or ""),
    )


class Line(NamedTuple):
    span: Span
    raw: str
    content: str  # joined, and without its comment
    remark: str
    option: str = ""
    value: str = ""
    dependency: Dependency | None = None

    @property
    def is_constraint(self) -> bool:
        return self.option in ("-c", "--constraint")


def read_lines(text: str) -> Iterator[Line]:
    for found in _LOGICAL_LINE.finditer(text):
        joined = found[0].replace("\\\n", "").rstrip()
        remark = re.search(r"(?:^|(?<=\S)\s+|^\s+)#.*", joined)
        content = joined[: remark.start() if remark else None].strip()
        start = found.start() + len(found[0]) - len(found[0].lstrip(" \t"))
        line = Line((start, found.end() - 1), found[0], content, remark[0] if remark else "")
        option = _OPTION.match(content)
        if option and option[1] in ("-e", "--editable"):
            dependency = parse_dependency(option[2])
            yield line._replace(dependency=dependency and dependency._replace(text=content))
        elif option:
            yield line._replace(option=option[1], value=option[2].strip())
        else:
            yield line._replace(dependency=parse_dependency(re.split(r"\s--", content)[0]))
