"""What a package says that it depends on, whichever kind of file says it."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from rocm_migrate.engine.edits import Span
from rocm_migrate.languages.packaging.requirements import Dependency, parse_dependency


class Listed(NamedTuple):
    dependency: Dependency
    place: Span
    extra: str


@dataclass
class Manifest:
    listed: list[Listed] = field(default_factory=list)
    indexes: list[tuple[str, Span]] = field(default_factory=list)
    requires_python: str = ""
    is_complete: bool = True  # false if some are computed when the file runs

    def add(self, requirement: str, place: Span, extra: str = "") -> None:
        dependency = parse_dependency(re.sub(r"(?:^|\s)#.*", "", " ".join(requirement.split())))
        if dependency:
            self.listed.append(Listed(dependency, place, extra))
