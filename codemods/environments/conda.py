"""Conda environments. Conda has no ROCm builds of PyTorch, so pip installs them instead."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from rocm_migrate.api import (
    Edit,
    Project,
    TextFile,
    apply_edits,
    outermost,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.conda_spec import pip_equivalent, port_spec
from rocm_migrate.codemods.environments.names import (
    is_for_development,
    is_for_other_hardware,
    rocm_path,
)
from rocm_migrate.codemods.environments.ports import is_usable
from rocm_migrate.codemods.environments.requirements import (
    RequirementsPort,
    included,
    port_requirements,
)
from rocm_migrate.codemods.environments.wheels import Porter, index_message
from rocm_migrate.facts.packages import has_wheels_for, python_range
from rocm_migrate.facts.wheels import TorchBuild, version_key
from rocm_migrate.languages.packaging.conda import pinned_python
from rocm_migrate.languages.packaging.requirements import INDEX_OPTIONS, Line, read_lines
from rocm_migrate.languages.text import whole_lines
from rocm_migrate.languages.yaml import (
    Node,
    entries,
    get,
    in_block_style,
    is_yaml,
    items,
    scalar,
    span,
    spelt,
)
from rocm_migrate.system.text import indentation


def port_environment(project: Project, path: str) -> RequirementsPort:
    return project.fact(_port, path)


def _port(project: Project, path: str) -> RequirementsPort:
    file = context.file_of(project, path)
    text = file.string
    root = None if is_for_other_hardware(project, path) else context.yaml_of(text)
    specs = [scalar(node) for node in items(get(root, "dependencies"))]
    if root is None or not specs or any(re.search(r"cpuonly|^pytorch.*cpu", s) for s in specs):
        return RequirementsPort(file)
    port = _Writer(file, root).port
    has_flow_style = re.search(r"(?m)^[^#\n]*(?::\s*\[|: \{|- \{)", text)
    if port.body and (has_flow_style or not is_yaml(port.body)):
        file = TextFile(project, path, in_block_style(root).encode())
        body = _Writer(file, context.yaml_of(file.string)).port.body
        port.body = body if is_yaml(body) else ""
    return port


class _Writer:
    def __init__(self, file: TextFile, root: Node | None) -> None:
        project, path, text = file.project, file.path, file.string
        self._project, self._text = project, text
        self._changes: list[Edit] = []
        self._wheels: list[str] = []
        rocm_file = rocm_path(project, path, "-", posixpath.splitext(path)[1])
        port = self.port = RequirementsPort(file, path=rocm_file, depends_on=text)
        port.blocks = not is_for_development(project, path)

        listed = items(get(root, "dependencies"))
        self._specs = {node: pip_equivalent(scalar(node)) for node in listed if scalar(node)}
        self._pip = next((node for node in listed if "pip" in entries(node)), None)
        self._lines = {
            node: next(read_lines(" ".join(scalar(node).split()) + "\n"))
            for node in items(get(self._pip, "pip"))
        }
        wanted = [*self._specs.values(), *(line.dependency for line in self._lines.values())]
        self._files = {n: included(project, path, line) for n, line in self._lines.items()}
        others = (port_requirements(project, file) for file in self._files.values() if file)
        build = next((other.build for other in others if other.build), None)
        self._porter = Porter(
            filter(None, wanted),
            indexes=[line.value for line in self._lines.values() if line.option in INDEX_OPTIONS],
            python=pinned_python(map(scalar, self._specs)),
            locked_torch=build.torch if build else None,
        )
        for node in self._specs:
            self._port_spec(node)
        for node, line in self._lines.items():
            self._port_line(node, line)
        if not port.resolves_a_finding:
            return
        self._drop_channels(root)
        is_imported = self._porter.build is not None and context.imports_tensorrt(project, path)
        self._porter.add_adapter(is_imported=is_imported)
        port.build, port.unsafe_because = self._porter.build or build, self._porter.unsafe_because
        if port.build:
            self._limit_python(listed[0], port.build)
        self._add_wheels(listed)
        port.body = self._porter.caveats() + apply_edits(text, outermost(self._changes))
        port.usage = (
            "On ROCm, use the environment with `rocm` in its name: `conda env create -f FILE`."
        )

    def _indent(self, node: Node) -> str:
        return indentation(self._text, whole_lines(self._text, span(node))[0])

    def _replace(self, node: Node, lines: str = "") -> None:
        self._changes.append(Edit.of(whole_lines(self._text, span(node)), lines))

    def _port_spec(self, node: Node) -> None:
        if outcome := port_spec(scalar(node), self._porter):
            self.port.report(span(node), outcome.message, outcome.subject, outcome.blocks)
            kept = f"{self._indent(node)}- {spelt(scalar(node))}\n" if outcome.is_kept else ""
            self._replace(node, outcome.reminder(self._indent(node)) + kept)
            self._wheels += () if kept else outcome.requirements

    def _port_line(self, node: Node, line: Line) -> None:
        indent, file = self._indent(node), self._files[node]
        outcome = self._porter.port(line.dependency) if line.dependency else None
        other = port_requirements(self._project, file) if file else None
        if line.option in INDEX_OPTIONS and self._porter.drops_index(line.value):
            self.port.report(span(node), index_message(line.value))
            self._replace(node)
        elif other and is_usable(self._project, other):
            self.port.uses.append(other)
            self.port.report(span(node), f"`{file}` installs packages for NVIDIA.")
            name = paths.join(posixpath.dirname(line.value), paths.last_part(other.path))
            self._replace(node, _items(indent, [f"{line.option} {name}"]))
        elif outcome:
            self.port.report(span(node), outcome.message, outcome.subject, outcome.blocks)
            self._replace(node, outcome.reminder(indent) + _items(indent, outcome.requirements))

    def _limit_python(self, first: Node, build: TorchBuild) -> None:
        """Conda chose a Python to suit its own PyTorch, and knows nothing of pip's."""
        if pinned := pinned_python(map(scalar, self._specs)):
            if not has_wheels_for(build, pinned):
                lack = f"PyTorch {build.torch} for ROCm has no wheels for Python {pinned}"
                self.port.unsafe_because = self.port.unsafe_because or lack
            return
        oldest, newest = python_range(build)
        limits = f">={oldest},<3.{version_key(newest)[1] + 1}"
        for node, dependency in self._specs.items():
            if dependency and dependency.name == "python":
                both = ",".join(filter(None, [dependency.specifier, limits]))
                self._replace(node, _items(self._indent(node), [f"python{both}"]))
                return
        at = whole_lines(self._text, span(first))[0]
        self._changes.append(Edit.of((at, at), _items(self._indent(first), [f"python{limits}"])))

    def _drop_channels(self, root: Node | None) -> None:
        channels = items(get(root, "channels"))
        nvidia = [node for node in channels if re.match(r"nvidia\b", scalar(node))]
        if nvidia and len(nvidia) == len(channels):
            nvidia.append(entries(root)["channels"][0])
        for node in nvidia:
            self._replace(node)

    def _add_wheels(self, listed: list[Node]) -> None:
        indexes = [f"--extra-index-url {url}" for url in self._porter.indexes]
        wheels = [*indexes, *self._wheels, *self._porter.additions]
        indent = self._indent(listed[0])
        has_pip = any(re.match(r"(?:\S*::)?pip\b(?!-)", scalar(node)) for node in self._specs)
        opening = "" if has_pip else f"{indent}- pip\n"
        if self._pip and self._lines:
            key = whole_lines(self._text, span(entries(self._pip)["pip"][0]))
            added = _items(self._indent(next(iter(self._lines))), wheels)
            is_emptied = not wheels and not self._keeps_a_line()
            self._changes.append(
                Edit.of(key, opening + ("" if is_emptied else self._text[slice(*key)] + added))
            )
            return
        if self._pip:
            self._replace(entries(self._pip)["pip"][0])
        end = whole_lines(self._text, span(list(self._specs or listed)[-1]))[1]
        block = f"{indent}- pip:\n{_items(indent + '    ', wheels)}" if wheels else ""
        self._changes.append(Edit.of((end, end), opening + block))

    def _keeps_a_line(self) -> bool:
        replaced = {(edit.start, edit.end): edit.text.decode() for edit in self._changes}
        texts = (replaced.get(whole_lines(self._text, span(node)), "- ") for node in self._lines)
        return any(re.search(r"(?m)^ *- ", text) for text in texts)


def _items(indent: str, texts: Iterable[str]) -> str:
    return "".join(f"{indent}- {spelt(text)}\n" for text in texts)
