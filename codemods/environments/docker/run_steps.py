"""Ports the `RUN` instructions of one build stage, following what they have installed."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from rocm_migrate.api import (
    Edit,
    Finding,
    Project,
    Span,
    UnreadableSource,
    matches_globs,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.conda import port_environment
from rocm_migrate.codemods.environments.dependency import are_met_by, is_torch
from rocm_migrate.codemods.environments.docker.copies import Copies
from rocm_migrate.codemods.environments.files import MANIFESTS, SHELL_SCRIPTS, YAML
from rocm_migrate.codemods.environments.installs import (
    NO_COMMAND,
    UV_LIKE_PIP,
    Argument,
    Environment,
    Install,
    read_install,
    start_of,
)
from rocm_migrate.codemods.environments.names import handles_rocm
from rocm_migrate.codemods.environments.package_requirements import PackagePort, port_package
from rocm_migrate.codemods.environments.ports import Port, is_usable
from rocm_migrate.codemods.environments.requirements import (
    PLAIN_PIP,
    RequirementsPort,
    port_requirements,
)
from rocm_migrate.codemods.environments.wheels import Outcome, Porter
from rocm_migrate.facts.wheels import TorchBuild
from rocm_migrate.languages.dockerfile import Instruction
from rocm_migrate.languages.packaging.requirements import INCLUDE_OPTIONS, parse_dependency
from rocm_migrate.languages.shell import Command, commands, expand, program, quoted

_OTHER_PLATFORM = r"(?i)cpu|xpu|npu|mps|rocm|amd"
_LOSES_TORCH = r"\buninstall\b.* torch\b|-m venv|\bvirtualenv |\buv venv|(?:conda|mamba) .*create"
# Commands that only repair or remove the apt repository of NVIDIA's images.
_MAINTAINS_REPOSITORY = (
    r"(?:sudo )?(?:rm(?: -\w+)*(?: \S*/sources\.list\.d/(?:cuda|nvidia)\S*)+"
    r"|apt-key (?:del 7fa2af80|adv .*//developer\.download\.nvidia\.\S+)"
    r"|(?:wget|curl|dpkg|rm)(?: -\S+)* \S*cuda-keyring\S*)"
)
_KEPT_PIP_OPTIONS = (
    "--system",
    "--user",
    "--prefix",
    "--python",
    "--target",
    "--break-",
    "--no-cache",
)


class Step(NamedTuple):
    """The port of one instruction."""

    changes: list[Edit]
    by_hand: list[Finding]


@dataclass
class Steps:
    project: Project
    port: Port
    copies: Copies
    environment: Environment
    uses: dict[str, RequirementsPort] = field(default_factory=dict)  # by the original's path
    build: TorchBuild | None = None
    unsafe_because: str | None = None
    names_cuda: bool = False
    bypasses_uv_lock: bool = False
    _step: Step = field(init=False)

    @property
    def text(self) -> str:
        return self.copies.file.text

    def follow(self, instruction: Instruction) -> Step:
        self._step = Step([], [])
        self.copies.follow(instruction)
        if instruction.keyword == "RUN":
            folder = self.copies.folder
            for command in commands(self.text, instruction.arguments):
                self._port(command, instruction.variables)
            self.copies.folder = folder
        return self._step

    def _report(self, span: Span, message: str, reminder: str = "") -> None:
        finding = self.port.report(span, message, reminder)
        if reminder:
            self._step.by_hand.append(finding)

    def _port(self, command: Command, variables: Mapping[str, str]) -> None:
        words = [expand(word.text, variables) for word in command]
        install = read_install(command, variables)
        if re.search(_LOSES_TORCH, " ".join(words)) and "--system-site-packages" not in words:
            self.environment = self.environment._replace(torch=None, is_bare=True)
        if len(words) > 1 and words[-2] in ("cd", "pushd"):
            self.copies.enter(words[-1])
        elif install:
            self._port_install(install)
        elif found := re.search(r"\b(uv) sync\b|\b(poetry) install\b", " ".join(words)):
            self._port_locked(command, words, found[1] or found[2])
        elif re.fullmatch(_MAINTAINS_REPOSITORY, " ".join(words)):
            span = command[0].start, command[-1].end
            self._step.changes.append(Edit.of(span, NO_COMMAND))
            self._report(span, "A ROCm image does not use NVIDIA's apt repository.")
        elif ("git", "clone") in pairwise(words):
            self._check_clone(command, words)
        else:
            self._check_script(command, words)

    def _port_install(self, install: Install) -> None:
        # Files come first, since the packages beside them have to agree with their PyTorch.
        swaps: list[Edit] = []
        for argument in install.arguments:
            if argument.option in (*INCLUDE_OPTIONS, "-f", "--file"):
                swaps += self._swap_file(install, argument)
        for argument in install.packages if install.installer == "pip" else ():
            swaps += self._install_package(install, argument)
        install.port(self.environment)
        self._step.changes.extend([*swaps, *install.changes])
        for word, outcome in install.outcomes:
            self._report(word.span, outcome.message, outcome.subject)
        self.names_cuda |= install.names_cuda
        self._installed(install.build, install.unsafe_because)

    def _installed(self, build: TorchBuild | None, unsafe_because: str | None) -> None:
        self.unsafe_because = self.unsafe_because or unsafe_because
        if build:
            self.build = self.build or build
            self.environment = self.environment._replace(
                torch=build.torch, rocm=build.rocm, is_bare=False
            )

    def _port_of(
        self, written: str, make: Callable[[Project, str], RequirementsPort]
    ) -> tuple[str, RequirementsPort] | None:
        """The file that a command names, and its ROCm file, if the build has to use that."""
        path = self.copies.origin(written)
        try:
            port = make(self.project, path) if path else None
        except UnreadableSource:
            return None
        if not (path and port and is_usable(self.project, port)):
            return None
        torch = self.environment.torch
        is_only_torch = (
            all(is_torch(each) for each in port.changes) and make is not port_environment
        )
        if torch and is_only_torch and are_met_by(torch, port.changes):
            return None
        return path, port

    def _use(self, path: str, port: RequirementsPort, command: Command) -> None:
        self.uses[path] = port
        span = start_of(command), command[-1].end
        self._report(span, f"`{path}` installs packages for NVIDIA.")
        if port.pip_command != PLAIN_PIP:
            message = (
                f"pip has to compile a package of `{port.path}`, and a Docker build has no GPU to "
                "detect. Use the command at the top of that file, and name the GPU in `GPU_ARCHS` "
                "(flash-attn) or `HCC_AMDGPU_TARGET` (CuPy)."
            )
            self._report(span, message, port.path)
        self.names_cuda |= port.names_cuda
        self._installed(port.build, None)

    def _swap_file(self, install: Install, argument: Argument) -> list[Edit]:
        is_environment = matches_globs(argument.value, YAML)
        if is_environment != (install.installer == "conda"):
            return []
        found = self._port_of(
            argument.value, port_environment if is_environment else port_requirements
        )
        if not found:
            if self.environment.is_bare and not self.copies.origin(argument.value):
                message = "This file is not the project's, and may install PyTorch's CUDA build. "
                message += "Install the ROCm build first."
                span = install.command[argument.last].span
                self._report(span, message, argument.value)
            return []
        self._use(*found, install.command)
        install.uses_indexes = True
        rocm_file = posixpath.join(
            posixpath.dirname(argument.value), paths.last_part(found[1].path)
        )
        span = install.command[argument.first].start, install.command[argument.last].end
        return [Edit.of(span, f"{argument.option} {quoted(rocm_file)}")]

    def _package_in(self, folder: str) -> tuple[str, PackagePort] | None:
        for name in MANIFESTS:
            found = self._port_of(f"{folder}/{name}", port_package)
            if found and isinstance(found[1], PackagePort):
                return found[0], found[1]
        return None

    def _install_package(self, install: Install, argument: Argument) -> list[Edit]:
        """`pip install .` finds the ROCm wheels installed, and leaves them."""
        local = re.fullmatch(r"([./~][\w./-]*|[\w.-]+/[\w./-]*)(?:\[(.*)\])?", argument.value)
        has_no_deps = any(each.option == "--no-deps" for each in install.arguments)
        if not local or local[1].endswith((".whl", ".gz", ".zip")) or has_no_deps:
            return []
        found = None if re.search(_OTHER_PLATFORM, local[2] or "") else self._package_in(local[1])
        if not found:
            return []
        path, port = found
        command = install.command
        self._use(path, port, command)
        start = start_of(command)
        verb = next(word for word in command if word.text in ("install", "create", "update"))
        kept = [
            self.text[command[each.first].start : command[each.last].end]
            for each in install.arguments
            if each.option.startswith(_KEPT_PIP_OPTIONS)
        ]
        rocm_file = posixpath.normpath(f"{local[1]}/{paths.last_part(port.path)}")
        words = [
            self.text[start : verb.end],
            *kept,
            "-r",
            quoted(rocm_file),
            *UV_LIKE_PIP * install.is_uv,
        ]
        changes = [Edit.of((start, start), f"{' '.join(words)} && ")]
        extras = [
            each for each in (local[2] or "").split(",") if each.strip() not in ("", port.extra)
        ]
        if port.extra and local[2]:
            rest = local[1] + (f"[{','.join(extras)}]" if extras else "")
            changes.append(Edit.of(command[argument.last].span, quoted(rest)))
        if port.needs_no_deps:
            changes.append(Edit.of((verb.end, verb.end), " --no-deps"))
        if port.needs_no_deps and extras:
            message = f"With `--no-deps`, pip leaves out the extra `{extras[0]}`. Install it too."
            self._report(command[argument.last].span, message, argument.value)
        return changes

    def _port_locked(self, command: Command, words: list[str], tool: str) -> None:
        """A lock file pins the CUDA wheels, so the ROCm file is installed instead."""
        extras = re.findall(r"(?:--extras?|-E)[= ](\S+)", " ".join(words))
        if any(re.search(_OTHER_PLATFORM, extra) for extra in extras):
            return
        self.environment = self.environment._replace(torch=None)  # these tools create a new one
        found = self._package_in(".")
        if not found or not (self.names_cuda or extras or not found[1].extra):
            return
        self._use(*found, command)
        start = next(word.start for word in command if tool in word.text.rpartition("/")[2])
        as_written = re.split(r"\s", self.text[start:], maxsplit=1)[0]
        rocm_file = quoted(paths.last_part(found[1].path))
        if tool == "uv":
            self.bypasses_uv_lock = True
            steps = ["venv --allow-existing", f"pip install {' '.join(UV_LIKE_PIP)} -r {rocm_file}"]
            itself = "pip install --no-deps" + " -e" * ("--no-editable" not in words) + " ."
        else:
            steps, itself = [f"run pip install -r {rocm_file}"], "install --only-root"
        if {"--no-install-project", "--no-install-workspace", "--no-root"}.isdisjoint(words):
            steps.append(itself)
        self._step.changes.append(
            Edit.of((start, command[-1].end), " && ".join(f"{as_written} {s}" for s in steps))
        )

    def _check_clone(self, command: Command, words: list[str]) -> None:
        for word, text in zip(command, words, strict=True):
            dependency = parse_dependency(f"git+{text}") if "://" in text else None
            outcome = Porter([dependency]).port(dependency) if dependency else None
            if outcome and outcome.by_hand:
                self._report(word.span, outcome.message, text)

    def _check_script(self, command: Command, words: list[str]) -> None:
        """Commands in a script, after `sh -c` or in a JSON array are reported as manual work."""
        if program(command[0]) in ("chmod", "chown", "cp", "mv", "rm", "ln", "sed"):
            return
        whole = command[0].start, command[-1].end
        if words[0].startswith("["):
            words = re.findall(r'"([^"]*)"', self.text[slice(*whole)])
        texts = [" ".join(words)] if command[0].text.startswith("[") else []
        texts += [text for option, text in pairwise(words) if re.fullmatch(r"-\w*c", option)]
        for text in texts:
            if outcomes := self._installed_by(text):
                message = f"{outcomes[0].message} Port this command, which is in quotes, by hand."
                self._report(whole, message, text)
                return
        for written in (word for word in words if matches_globs(word, SHELL_SCRIPTS)):
            path = self.copies.origin(written)
            if path and self._installed_by(context.text_of(self.project, path)):
                message = f"`{path}` installs packages for NVIDIA. Give it a ROCm branch."
                self._report(whole, message, written)

    def _installed_by(self, script: str) -> list[Outcome]:
        installs = [each for command in commands(script) if (each := read_install(command, {}))]
        for install in installs:
            install.port(self.environment)
        return [] if handles_rocm(script) else [o for each in installs for _, o in each.outcomes]
