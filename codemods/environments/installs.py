"""`pip install`, `conda install` and `apt-get install` commands, and what they are on ROCm."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rocm_migrate.api import Edit
from rocm_migrate.codemods.environments.conda_spec import pip_equivalent, port_spec
from rocm_migrate.codemods.environments.dependency import is_torch, needs_torch
from rocm_migrate.codemods.environments.wheels import Outcome, Porter, index_message
from rocm_migrate.facts.wheels import TorchBuild
from rocm_migrate.languages.packaging.conda import pinned_python
from rocm_migrate.languages.packaging.requirements import (
    INDEX_OPTIONS,
    Dependency,
    parse_dependency,
)
from rocm_migrate.languages.shell import Command, expand, program, quoted, removal
from rocm_migrate.languages.text import edited_part, one_line
from rocm_migrate.languages.words import Word
from rocm_migrate.system.caching import cached_property

Installer = Literal["pip", "conda", "system"]

_PIP_INDEX_OPTIONS = {*INDEX_OPTIONS, "--index", "--default-index"}
_PIP_OPTIONS_WITH_VALUE = _PIP_INDEX_OPTIONS | set(
    "-r --requirement -c --constraint -e --editable -t --target --prefix --root --src --python -p "
    "--cache-dir --trusted-host --timeout --default-timeout --retries --proxy --no-binary "
    "--only-binary -C --config-settings --global-option --index-strategy --upgrade-strategy "
    "--progress-bar --root-user-action --torch-backend".split()
)
_CONDA_OPTIONS_WITH_VALUE = {"-c", "--channel", "-n", "--name", "-p", "--prefix", "-f", "--file"}
_INSTALLERS: dict[Installer, tuple[str, set[str]]] = {
    "pip": (r"pip[\d.]*|\$[{(]?pip\w*[)}]?", _PIP_OPTIONS_WITH_VALUE),
    "conda": (r"conda|mamba|micromamba", _CONDA_OPTIONS_WITH_VALUE),
    "system": (r"apt|apt-get|yum|dnf", {"-o"}),
}
_REINSTALLS = {"-U", "--upgrade", "--force-reinstall", "--reinstall", "-I", "--ignore-installed"}
_SYSTEM_PACKAGE = re.compile(
    r"(?:cuda|nvidia|nsight|tensorrt|cudnn\d*)(?:$|[-=])"
    r"|(?:python3?-)?libnv(?:infer|onnx|parsers|idia)"
    r"|lib(?:cudnn|nccl|cublas|cufft|curand|cusolver|cusparse|cutensor|npp)"
)
CUDA_BUILD_OPTION = r"-D\w*(?:CUDA|CUBLAS)\w*=(?i:on|1|true)"
NO_COMMAND = "true"  # replaces a command that has nothing left to do
# uv takes a package from the first index that has it, and PyTorch's have old copies of many.
UV_LIKE_PIP = ("--index-strategy", "unsafe-best-match")


class Argument(NamedTuple):
    option: str
    value: str
    first: int  # its words in the command
    last: int


class Environment(NamedTuple):
    """What is known about the environment that a command installs into."""

    python: str | None = None
    torch: str | None = None  # the version of the ROCm build that is there already
    is_bare: bool = False  # known to have no PyTorch
    on_windows: bool = False
    rocm: str | None = None  # the release that is there already


@dataclass
class Install:
    """One command. Once it is ported, `changes` index the text that it was read from."""

    command: Command
    installer: Installer
    arguments: Sequence[Argument]
    changes: list[Edit] = field(default_factory=list)
    outcomes: list[tuple[Word, Outcome]] = field(default_factory=list)  # for NVIDIA's words
    build: TorchBuild | None = None
    unsafe_because: str | None = None
    names_cuda: bool = False  # explicitly; a plain `torch` gets CUDA only by default
    replaces_torch: bool = False  # even where a ROCm build is installed
    uses_indexes: bool = False

    @property
    def packages(self) -> Iterator[Argument]:
        return (each for each in self.arguments if each.option in ("", "-e", "--editable"))

    @property
    def is_uv(self) -> bool:
        return any(program(word) == "uv" for word in self.command)

    @cached_property
    def reinstalls(self) -> bool:
        return any(each.option in _REINSTALLS for each in self.arguments)

    def append(self, words: Sequence[str]) -> None:
        end = self.command[-1].end
        self.changes.append(Edit.of((end, end), "".join(f" {quoted(word)}" for word in words)))

    def remove(self, argument: Argument) -> None:
        self.changes.append(removal(self.command, argument.first, argument.last))

    def note(self, argument: Argument, message: str) -> None:
        outcome = Outcome(Dependency(argument.value, ""), (), message)
        self.outcomes.append((self.command[argument.last], outcome))
        self.names_cuda = True

    def become(self, text: str) -> None:
        self.changes = [Edit.of((start_of(self.command), self.command[-1].end), text)]

    def port(self, environment: Environment) -> None:
        {"pip": _port_pip, "conda": _port_conda, "system": _port_system}[self.installer](
            self, environment
        )


def start_of(command: Command) -> int:
    """Where the command itself starts, after a keyword, a YAML key or the options of `RUN`."""
    leads = re.compile(r"then|do|else|if|\{|-|[\w-]+:|--mount.*|--network.*")
    return next(word.start for word in command if not leads.fullmatch(word.text))


def advice_for(install: Install, text: str, start: int | None = None) -> str:
    """What is wrong with a ported command in `text`, and what to run on ROCm."""
    span = start_of(install.command) if start is None else start, install.command[-1].end
    ported = one_line(edited_part(text, span, install.changes))
    outcomes = [outcome for _, outcome in install.outcomes]
    by_hand = [outcome for outcome in outcomes if outcome.by_hand]
    advice = f"On ROCm, run `{ported}`." if ported != one_line(text[slice(*span)]) else ""
    if ported == NO_COMMAND:
        advice = "" if by_hand else "On ROCm, leave this command out."
    reasons = dict.fromkeys(outcome.message for outcome in by_hand or outcomes[:1])
    return " ".join([*reasons, advice]).strip()


def read_install(command: Command, variables: Mapping[str, str]) -> Install | None:
    """None if the command installs nothing."""
    verbs = ("install", "create", "update")
    at = next((i for i, word in enumerate(command) if word.text in verbs), 0)
    for installer, (programs, with_value) in _INSTALLERS.items():
        if any(re.fullmatch(programs, program(word)) for word in command[:at]):
            return Install(command, installer, list(_arguments(command, at, with_value, variables)))
    return None


def _arguments(
    command: Command, at: int, with_value: set[str], variables: Mapping[str, str]
) -> Iterator[Argument]:
    while (at := at + 1) < len(command):
        text = expand(command[at].text, variables)
        option, equals, value = text.partition("=")
        if not text.startswith("-"):
            yield Argument("", text, at, at)
        elif equals or option not in with_value or at + 1 == len(command):
            yield Argument(option, value, at, at)
        else:
            yield Argument(option, expand(command[at + 1].text, variables), at, at + 1)
            at += 1


def _note(install: Install, argument: Argument, outcome: Outcome) -> None:
    install.outcomes.append((install.command[argument.last], outcome))
    dependency = outcome.dependency
    is_plain = (is_torch(dependency) or needs_torch(dependency)) and not dependency.local_tag
    install.names_cuda |= not is_plain
    is_fetched = install.reinstalls or install.installer == "conda"
    install.replaces_torch |= is_fetched or "==" in dependency.specifier


def _index_words(porter: Porter) -> list[str]:
    return [word for url in porter.indexes for word in ("--extra-index-url", url)]


def _port_pip(install: Install, environment: Environment) -> None:
    indexes = [each for each in install.arguments if each.option in _PIP_INDEX_OPTIONS]
    indexes += [
        each._replace(value=f"https://download.pytorch.org/whl/{each.value}")
        for each in install.arguments
        if each.option == "--torch-backend" and each.value != "auto"
    ]
    packages = {each: _with_unknown_version(each.value) for each in install.packages}
    wanted = list(filter(None, packages.values()))
    porter = Porter(
        wanted,
        indexes=[each.value for each in indexes],
        python=environment.python,
        on_windows=environment.on_windows,
        installed_torch=None if install.reinstalls else environment.torch,
        installed_rocm=environment.rocm,
        implies_torch=environment.is_bare and any(needs_torch(each) for each in wanted),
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
            install.changes.append(Edit.of(span, " ".join(map(quoted, outcome.requirements))))
    for index in indexes:
        if porter.drops_index(index.value):
            install.remove(index)
            install.note(index, index_message(index.value))
    _note_cuda_build_options(install)
    if porter.build and not install.outcomes:
        message = "This depends on PyTorch, and so installs its CUDA build."
        install.outcomes.append((install.command[-1], Outcome(wanted[0], (), message)))
    porter.add_adapter()
    install.append([*porter.additions, *_index_words(porter)])
    if install.is_uv and (porter.indexes or install.uses_indexes):
        has_strategy = any(each.option == UV_LIKE_PIP[0] for each in install.arguments)
        install.append(() if has_strategy else UV_LIKE_PIP)
    if install.outcomes and not left and not porter.additions:
        install.become(NO_COMMAND)
    install.build, install.unsafe_because = porter.build, porter.unsafe_because
    if porter.build and any(is_torch(each) and re.search(r"=[$%]", each.text) for each in wanted):
        install.unsafe_because = f"it puts PyTorch {porter.build.torch} in place of a variable"


def _note_cuda_build_options(install: Install) -> None:
    """Finds CMake options that reach a package's build, as through `CMAKE_ARGS`."""
    for word in install.command:
        if found := re.search(CUDA_BUILD_OPTION, word.text):
            message = (
                f"`{found[0]}` builds the package for CUDA, which fails on a ROCm machine. Use the "
                "package's option for HIP, such as `-DGGML_HIP=on` for llama-cpp-python."
            )
            outcome = Outcome(Dependency(found[0], ""), (), message, by_hand=True)
            install.outcomes.append((word, outcome))
            install.names_cuda = True


def _with_unknown_version(text: str) -> Dependency | None:
    """`torch==2.1.0+$CUDA` keeps its version, and `torch==$VERSION` at least its name."""
    known = re.sub(r"\+\w*[$%{].*", "+cu", text)
    bare = re.sub(r"[=<>~]=\S*[$%{].*", "", text)
    dependency = parse_dependency(known) or parse_dependency(bare)
    if dependency and not dependency.specifier and (tag := re.search(r"\+(?:cpu|xpu|rocm)", text)):
        dependency = dependency._replace(specifier=f"==0{tag[0]}")
    return dependency and dependency._replace(text=text)


def _port_conda(install: Install, environment: Environment) -> None:
    specs = list(install.packages)
    if any(re.search(r"cpuonly|=\*?cpu", each.value) for each in specs):
        return
    wanted = filter(None, (pip_equivalent(each.value) for each in specs))
    python = pinned_python(each.value for each in specs) or environment.python
    porter = Porter(wanted, python=python, on_windows=environment.on_windows)
    wheels: list[str] = []
    moved = 0
    for argument in specs:
        outcome = port_spec(argument.value, porter)
        if outcome and not outcome.is_kept:
            _note(install, argument, outcome)
            wheels += outcome.requirements
            install.remove(argument)
            moved += 1
    if not install.outcomes:
        return
    options = {each.option: each.value for each in install.arguments}
    creates = any(word.text == "create" for word in install.command)
    for each in install.arguments:
        if each.option in ("-c", "--channel") and each.value.startswith("nvidia"):
            install.remove(each)
    porter.add_adapter()
    wheels += [*porter.additions, *_index_words(porter)]
    conda = next(w.text for w in install.command if re.search("conda|mamba", program(w)))
    named = [
        f"{o} {quoted(options[o])}" for o in ("-n", "--name", "-p", "--prefix") if o in options
    ]
    pip = f"{conda} run {named[0]} pip" if named else "pip"
    pip_command = " ".join([pip, "install", *map(quoted, wheels)]) if wheels else ""
    if moved == len(specs) and not creates:
        install.become(pip_command or NO_COMMAND)
    elif pip_command:
        end = install.command[-1].end
        install.changes.append(Edit.of((end, end), f"{' pip' * creates} && {pip_command}"))
    install.build, install.unsafe_because = porter.build, porter.unsafe_because


def _port_system(install: Install, environment: Environment) -> None:
    packages = list(install.packages)
    for argument in packages:
        if _SYSTEM_PACKAGE.match(argument.value):
            install.note(argument, f"`{argument.value}` is for NVIDIA GPUs. ROCm does not use it.")
            install.remove(argument)
    if packages and len(install.outcomes) == len(packages):
        install.become(NO_COMMAND)
