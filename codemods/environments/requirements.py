"""pip's requirements files: reading them, and writing their ROCm files."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rocm_migrate.api import (
    Project,
    Span,
    matches_globs,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.comments import comment
from rocm_migrate.codemods.environments.dependency import is_torch, needs_torch
from rocm_migrate.codemods.environments.files import REQUIREMENTS
from rocm_migrate.codemods.environments.names import (
    is_for_development,
    is_for_other_hardware,
    rocm_path,
)
from rocm_migrate.codemods.environments.ports import Port, is_usable
from rocm_migrate.codemods.environments.wheels import (
    CUDA_INDEX_MESSAGE,
    Outcome,
    Porter,
    index_message,
)
from rocm_migrate.codemods.pytorch.own_support import has_own_support
from rocm_migrate.facts.wheels import TorchBuild
from rocm_migrate.languages.packaging.requirements import (
    INCLUDE_OPTIONS,
    INDEX_OPTIONS,
    Dependency,
    Line,
    read_lines,
)

_HASH = re.compile(r"(?<!\s)\s+--hash[=\s]+\S+")
_MAX_INCLUDES = 200
_MOST_SIDE_PROJECTS = 3
PLAIN_PIP = "pip install"


@dataclass(eq=False)
class RequirementsPort(Port):
    build: TorchBuild | None = None
    changes: Sequence[Dependency] = ()  # what the ROCm file does not keep as it is
    pip_command: str = PLAIN_PIP  # longer where pip has to compile a package

    @property
    def names_cuda(self) -> bool:
        """Whether it asks for CUDA explicitly. A plain `torch` gets CUDA only by default."""
        has_index = any(found.message == CUDA_INDEX_MESSAGE for found in self.findings)
        return has_index or any(each.local_tag or not is_torch(each) for each in self.changes)


def included(project: Project, path: str, line: Line) -> str | None:
    if line.option not in INCLUDE_OPTIONS:
        return None
    written = line.value.replace("\\", "/").removeprefix("file:")
    target = posixpath.normpath(posixpath.join(paths.parent(path), written))
    return target if project.has(target) else None


def _lines_of(project: Project, path: str) -> list[Line]:
    return list(read_lines(context.text_of(project, path)))


def closure(project: Project, path: str) -> dict[str, bool]:
    """The file and all that it includes, and for each whether it is a constraints file."""
    reached = {path: "constraint" in paths.last_part(path).lower()}
    queue = [path]
    for current in queue:
        for line in project.fact(_lines_of, current):
            target = included(project, current, line)
            if target and target not in reached and len(reached) < _MAX_INCLUDES:
                reached[target] = reached[current] or line.is_constraint
                queue.append(target)
    return reached


def installed_by(project: Project, path: str) -> tuple[list[Dependency], list[str]]:
    """The dependencies and the indexes of a file and its includes."""
    lines = [
        (line, constrains)
        for each, constrains in closure(project, path).items()
        for line in project.fact(_lines_of, each)
    ]
    wanted = [line.dependency for line, constrains in lines if line.dependency and not constrains]
    names = {each.name for each in wanted}
    if any(is_torch(each) for each in wanted):
        names.add("torch")
    limits = [line.dependency for line, constrains in lines if line.dependency and constrains]
    indexes = [line.value for line, _ in lines if line.option in INDEX_OPTIONS]
    return wanted + [each for each in limits if each.name in names], indexes


def pulls_in_torch(project: Project, path: str, wanted: list[Dependency]) -> Dependency | None:
    """The dependency through which pip would choose the project's PyTorch."""
    first = next((each for each in wanted if needs_torch(each)), None)
    if first is None or any(is_torch(each) for each in wanted):
        return None
    return None if context.names_torch_nearby(project, path) else first


def indirect_torch_message(dependency: Dependency) -> str:
    return f"`{dependency.name}` depends on PyTorch, and so installs its CUDA build."


def install_first(project: Project, port: RequirementsPort) -> str:
    """Advice that replaces a ROCm file which would only pin PyTorch, where that is enough."""
    if port.names_cuda or port.unsafe_because or not port.build:
        return ""
    if has_own_support(project):  # its users install PyTorch for their GPU first
        is_minor = True
    elif context.project_folder(project, port.origin) == project.base:
        names = {each.name for each in port.changes}
        is_minor = "torch" not in names and context.names_torch_nearby(project, port.origin)
    else:
        is_minor = len(project.fact(context.folders_naming_torch)) > _MOST_SIDE_PROJECTS
    return (
        f"Install it first, from {port.build.index_url}, and pip will keep it." if is_minor else ""
    )


def usage_of(porter: Porter) -> str:
    start = "On ROCm, install from the requirements file with `rocm` in its name"
    if porter.pip_command() == PLAIN_PIP:
        return f"{start}: `pip install -r FILE`."
    return f"{start}. It compiles a package, so use the command at the top of that file."


def assemble(porter: Porter, lines: str, header: str = "") -> str:
    """A requirements file, from its ported lines."""
    indexes = "".join(f"--extra-index-url {url}\n" for url in porter.indexes)
    additions = "".join(f"{requirement}\n" for requirement in porter.additions)
    parts = [header + porter.caveats() + indexes, lines.strip("\n") + "\n"]
    parts += [f"# Added for ROCm\n{additions}"] if additions else []
    return "\n".join(part for part in parts if part.strip()) or "# Nothing is needed on ROCm.\n"


def port_requirements(project: Project, path: str) -> RequirementsPort:
    return project.fact(_port, path)


def _port(project: Project, path: str) -> RequirementsPort:
    if is_for_other_hardware(project, path):
        return RequirementsPort(context.file_of(project, path))
    return _Writer(project, path).port


class _Writer:
    def __init__(self, project: Project, path: str) -> None:
        self._project = project
        self._files = closure(project, path)
        self._written = {path}
        self._changed: list[Dependency] = []
        self._drops_something = False
        wanted, indexes = installed_by(project, path)
        is_main = paths.last_part(path).lower() == "requirements.txt"
        self._indirect = pulls_in_torch(project, path, wanted) if is_main else None
        self._porter = Porter(
            wanted,
            indexes=indexes,
            python=context.python_for(project, path),
            locked_torch=context.torch_for(project, path),
            implies_torch=self._indirect is not None,
            can_compile=True,
            uses_numba_cuda=context.imports_numba_cuda(project, path),
        )
        suffix = posixpath.splitext(path)[1]
        port = self.port = RequirementsPort(context.file_of(project, path))
        port.blocks = not is_for_development(project, path)
        port.path = rocm_path(project, path, "-", suffix)
        lines = self._rewrite(path, None)
        if not port.resolves_a_finding and not self._drops_something:
            return
        is_whole = is_main or self._porter.build is not None
        is_imported = is_whole and context.imports_tensorrt(project, path)
        self._porter.add_adapter(is_imported=is_imported)
        if context.has_cuda_sources(project, path):
            self._porter.add_sdk()
        texts = [context.text_of(project, each) for each in self._files]
        header = ""
        port.pip_command = self._porter.pip_command()
        if port.pip_command != PLAIN_PIP:
            header = f"# On ROCm: {port.pip_command} -r {paths.last_part(port.path)}\n"
        if any(map(_HASH.search, texts)):
            header += comment("Hashes are left out, as those of the ROCm wheels are not known.")
        port.body = assemble(self._porter, lines, header)
        port.depends_on = "\0".join([*texts, *self._porter.context])
        port.build, port.changes = self._porter.build, self._changed
        port.unsafe_because = self._porter.unsafe_because
        port.usage = usage_of(self._porter)
        port.instead = install_first(project, port)

    def _rewrite(self, path: str, site: Span | None) -> str:
        """The ROCm file's lines for a file. Those of an inlined file are reported at `site`."""
        parts = []
        dropped = False
        for line in self._project.fact(_lines_of, path):
            # pip-compile explains each pin in indented comments under it.
            if dropped and re.match(r"\s+#", line.raw):
                continue
            parts.append(self._rewrite_line(path, line, site or line.span))
            dropped = not parts[-1]
        return "".join(parts)

    def _rewrite_line(self, path: str, line: Line, site: Span) -> str:
        if line.option in INCLUDE_OPTIONS:
            return self._include(path, line, site)
        if line.option in INDEX_OPTIONS and self._porter.drops_index(line.value):
            self.port.report(site, index_message(line.value))
            return ""
        if line.option == "--require-hashes":
            return ""
        dependency = line.dependency
        if dependency and self._files[path]:
            if not dependency.local_tag.startswith("cu"):
                return self._without_hashes(line)
            message = f"`{dependency.name}` is constrained to a wheel for CUDA."
            self.port.report(site, message)
            return dependency.under_marker(dependency.name + dependency.public_specifier) + "\n"
        if dependency and dependency == self._indirect:
            self.port.report(site, indirect_torch_message(dependency))
        outcome = self._porter.port(dependency) if dependency else None
        return self._replace(line, outcome, site) if outcome else self._without_hashes(line)

    @staticmethod
    def _without_hashes(line: Line) -> str:
        """If one requirement has a hash, pip demands a hash for all of them."""
        if not _HASH.search(line.content):
            return line.raw
        return _HASH.sub("", line.content) + line.remark + "\n"

    def _replace(self, line: Line, outcome: Outcome, site: Span) -> str:
        self.port.report(site, outcome.message, outcome.subject, outcome.blocks)
        self._changed.append(outcome.dependency)
        self._drops_something |= not outcome.requirements
        return outcome.reminder() + "".join(f"{r}{line.remark}\n" for r in outcome.requirements)

    def _include(self, path: str, line: Line, site: Span) -> str:
        project = self._project
        target = included(project, path, line)
        if target is None or target not in self._files:
            return line.raw
        if target in self._written:
            return ""

        def naming(file: str) -> str:
            relative = paths.relative(file, paths.parent(self.port.origin))
            relative = f'"{relative}"' if " " in relative else relative
            return f"{line.option} {relative}{line.remark}\n"

        reached = closure(project, target)
        stands_alone = path not in reached and reached[target] == self._files[target]
        if stands_alone and matches_globs(target, REQUIREMENTS):
            other = port_requirements(project, target)
            if is_usable(project, other) and other.build in (None, self._porter.build):
                self.port.uses.append(other)
                for dependency in other.changes if other.pip_command != PLAIN_PIP else ():
                    self._porter.port(dependency)  # this file needs the same command
                self._changed += other.changes
                self.port.report(site, f"`{target}` installs packages for NVIDIA.")
                return naming(other.path)
        # Its own ROCm file cannot be used here, so its lines are ported into this one.
        self._written.add(target)
        before = len(self.port.findings)
        inlined = self._rewrite(target, site)
        if len(self.port.findings) == before and not _HASH.search(context.text_of(project, target)):
            return naming(target)
        if self._files[target]:
            return comment(f"{target} is left out, as its constraints are for NVIDIA.")
        return comment(f"From {target}") + inlined
