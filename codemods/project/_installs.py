"""`pip install`, `conda install` and `apt-get install` commands, and what they are on ROCm."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rocm_migrate.facts.wheels import TorchBuild

from ._conda_spec import is_toolkit, pip_equivalent
from ._dependency import CUDA_INDEX, Dependency, parse_dependency
from ._porter import CUDA_INDEX_MESSAGE, Outcome, Porter
from ._requirements import INDEX_OPTIONS
from ._shell import Command, expand, program, quoted, removal
from ._text import Change
from ._twins import Place

_PIP_INDEX_OPTIONS = {*INDEX_OPTIONS, "--index", "--default-index"}
_PIP_OPTIONS_WITH_VALUE = _PIP_INDEX_OPTIONS | set(
    "-r --requirement -c --constraint -e --editable -t --target --prefix --root --src --python -p "
    "--cache-dir --trusted-host --timeout --default-timeout --retries --proxy --no-binary "
    "--only-binary -C --config-settings --global-option --index-strategy --upgrade-strategy "
    "--progress-bar --root-user-action --torch-backend".split()
)
_CONDA_OPTIONS_WITH_VALUE = {"-c", "--channel", "-n", "--name", "-p", "--prefix", "-f", "--file"}
_SYSTEM_PACKAGE = re.compile(
    r"(?:cuda|nvidia|nsight|tensorrt|cudnn\d*)(?:$|[-=])|(?:python3?-)?libnv(?:infer|onnx|parsers|idia)"
    r"|lib(?:cudnn|nccl|cublas|cufft|curand|cusolver|cusparse|cutensor|npp)"
)


class Argument(NamedTuple):
    option: str
    value: str
    first: int  # its words in the command
    last: int


@dataclass
class Install:
    """One command's port. `changes` index the text that the command was read from."""

    command: Command
    changes: list[Change] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    arguments: Sequence[Argument] = ()
    build: TorchBuild | None = None
    unsafe_because: str | None = None
    names_cuda: bool = False  # as opposed to a plain `torch`, which is CUDA only by default
    is_uv: bool = False

    def append(self, words: Sequence[str]) -> None:
        end = self.command[-1].end
        self.changes.append(((end, end), "".join(f" {quoted(word)}" for word in words)))

    def remove(self, argument: Argument) -> None:
        self.changes.append(removal(self.command, argument.first, argument.last))

    def become(self, text: str) -> None:
        """Replace the whole command, but for a keyword or a key before it."""
        leads = re.compile(r"then|do|else|if|\{|-|[\w-]+:|--mount.*|--network.*")
        first = next(word for word in self.command if not leads.fullmatch(word.text))
        self.changes = [((first.start, self.command[-1].end), text)]


def _arguments(
    command: Command, programs: str, with_value: set[str], variables: Mapping[str, str]
) -> list[Argument] | None:
    """What follows `PROGRAM install`, or None for another command."""
    at = next((i for i, word in enumerate(command) if word.text in ("install", "create")), 0)
    if not any(re.fullmatch(programs, program(word)) for word in command[:at]):
        return None
    arguments = []
    while (at := at + 1) < len(command):
        text = expand(command[at].text, variables)
        option, equals, value = text.partition("=")
        if not text.startswith("-"):
            arguments.append(Argument("", text, at, at))
        elif equals or option not in with_value or at + 1 == len(command):
            arguments.append(Argument(option, value, at, at))
        else:
            arguments.append(Argument(option, expand(command[at + 1].text, variables), at, at + 1))
            at += 1
    return arguments


def port_install(
    command: Command, variables: Mapping[str, str], python: str | None = None
) -> Install | None:
    """None if the command installs nothing."""
    kinds: list[tuple[str, set[str], Callable[[Install, str | None], None]]] = [
        (r"pip[\d.]*|\$\{?pip\w*\}?", _PIP_OPTIONS_WITH_VALUE, _port_pip),
        (r"conda|mamba|micromamba", _CONDA_OPTIONS_WITH_VALUE, _port_conda),
        (r"apt|apt-get|yum|dnf", set(), _port_system),
    ]
    for programs, with_value, port in kinds:
        arguments = _arguments(command, programs, with_value, variables)
        if arguments is not None:
            is_uv = any(program(word) == "uv" for word in command)
            install = Install(command, arguments=arguments, is_uv=is_uv)
            port(install, python)
            return install
    return None


def _packages(install: Install) -> Iterator[Argument]:
    return (each for each in install.arguments if each.option in ("", "-e", "--editable"))


def _note(install: Install, argument: Argument, outcome: Outcome) -> None:
    install.places.append(outcome.place(install.command[argument.last].span))
    install.names_cuda |= not outcome.dependency.is_torch or bool(outcome.dependency.local_tag)


def index_words(indexes: Sequence[str]) -> list[str]:
    return [word for url in indexes for word in ("--extra-index-url", url)]


def _port_pip(install: Install, python: str | None) -> None:
    indexes = [each for each in install.arguments if each.option in _PIP_INDEX_OPTIONS]
    packages = {each: _with_unknown_version(each.value) for each in _packages(install)}
    porter = Porter(
        filter(None, packages.values()), indexes=[each.value for each in indexes], python=python
    )
    left = sum(each.option in ("-r", "--requirement") for each in install.arguments)
    for argument, dependency in packages.items():
        outcome = porter.port(dependency) if dependency else None
        left += outcome is None or bool(outcome.requirements)
        if outcome is None:
            continue
        _note(install, argument, outcome)
        if not outcome.requirements:
            install.remove(argument)
        elif not outcome.by_hand:
            span = install.command[argument.first].start, install.command[argument.last].end
            install.changes.append((span, " ".join(map(quoted, outcome.requirements))))
    for index in indexes:
        is_shared = "torch_stable" in index.value and not porter.build
        if (CUDA_INDEX.search(index.value) or _is_open_index(index.value, porter)) and not is_shared:
            install.remove(index)
            install.places.append(Place(install.command[index.last].span, CUDA_INDEX_MESSAGE))
            install.names_cuda |= "$" not in index.value or "/cu" in index.value
    porter.add_adapter()
    install.append([*porter.additions, *index_words(porter.indexes)])
    if install.places and not left and not porter.additions:
        install.become("true")
    install.build, install.unsafe_because = porter.build, porter.unsafe_because


def _is_open_index(url: str, porter: Porter) -> bool:
    """PyTorch's index, with a variable where the platform goes."""
    return bool(porter.build and re.search(r"download\.pytorch\.org/whl/\w*[$%{]", url))


def _with_unknown_version(text: str) -> Dependency | None:
    """`torch==2.1.0+$CUDA` keeps its version, and `torch==$VERSION` at least its name."""
    known = re.sub(r"\+\w*[$%].*", "+cu", text)
    dependency = parse_dependency(known) or parse_dependency(re.sub(r"[=<>~]=\S*[$%].*", "", text))
    return dependency and dependency._replace(text=text)


def _port_conda(install: Install, python: str | None) -> None:
    specs = list(_packages(install))
    if any(re.search(r"cpuonly|=\*?cpu", each.value) for each in specs):
        return
    for each in specs:
        pinned = re.match(r"python==?(3\.\d+)", each.value)
        python = pinned[1] if pinned else python
    packages = {each: pip_equivalent(each.value) for each in specs}
    porter = Porter(filter(None, packages.values()), python=python)
    wheels: list[str] = []
    for argument, dependency in packages.items():
        outcome = porter.port(dependency) if dependency else None
        if is_toolkit(argument.value):
            message = f"`{argument.value}` is part of CUDA."
            install.places.append(Place(install.command[argument.last].span, message))
            install.names_cuda = True
        elif outcome and not (outcome.by_hand and outcome.requirements):
            _note(install, argument, outcome)
            wheels += outcome.requirements
        else:
            continue
        install.remove(argument)
    if not install.places:
        return
    options = {each.option: each.value for each in install.arguments}
    is_emptied = len(install.places) == len(specs)
    creates = any(word.text == "create" for word in install.command)
    for each in install.arguments:
        if each.option in ("-c", "--channel") and each.value.startswith("nvidia"):
            install.remove(each)
    wheels += [*porter.additions, *index_words(porter.indexes)]
    name = options.get("-n") or options.get("--name")
    conda = next(word.text for word in install.command if re.search("conda|mamba", program(word)))
    pip = f"{conda} run -n {name} pip" if name else "pip"
    pip_command = " ".join([pip, "install", *map(quoted, wheels)]) if wheels else ""
    if is_emptied and not creates:
        install.become(pip_command or "true")
    elif pip_command:
        end = install.command[-1].end
        install.changes.append(((end, end), f"{' pip' * creates} && {pip_command}"))
    install.build, install.unsafe_because = porter.build, porter.unsafe_because


def _port_system(install: Install, python: str | None) -> None:
    packages = list(_packages(install))
    for argument in packages:
        if _SYSTEM_PACKAGE.match(argument.value):
            message = f"`{argument.value}` is NVIDIA's. ROCm has its own libraries."
            install.places.append(Place(install.command[argument.last].span, message))
            install.remove(argument)
            install.names_cuda = True
    if packages and len(install.places) == len(packages):
        install.become("true")
