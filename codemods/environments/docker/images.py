"""The ROCm version of a Dockerfile."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

from rocm_migrate.api import (
    Edit,
    Finding,
    Project,
    Span,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.comments import comment, reminder
from rocm_migrate.codemods.environments.dependency import CUDA_INDEX
from rocm_migrate.codemods.environments.docker.build_context import (
    build_context,
    ignore_file_hiding,
)
from rocm_migrate.codemods.environments.docker.copies import Copies
from rocm_migrate.codemods.environments.docker.leftovers import TOOLKIT_FOLDER, leftovers
from rocm_migrate.codemods.environments.docker.run_steps import Step, Steps
from rocm_migrate.codemods.environments.docker.tidy import tidied
from rocm_migrate.codemods.environments.installs import Environment
from rocm_migrate.codemods.environments.names import handles_rocm, is_for_other_hardware, rocm_path
from rocm_migrate.codemods.environments.ports import Port
from rocm_migrate.facts import load_table
from rocm_migrate.facts.containers import (
    NvidiaImage,
    RocmImage,
    common_targets,
    gpu_options,
    minor_version,
    nvidia_image,
)
from rocm_migrate.facts.packages import has_wheels_for
from rocm_migrate.facts.wheels import TorchBuild, migraphx_wheels, version_key
from rocm_migrate.languages.dockerfile import Dockerfile, Instruction, Stage
from rocm_migrate.languages.dockerfile_names import dockerfiles
from rocm_migrate.languages.shell import expand, quoted, removal
from rocm_migrate.languages.text import edited_part, one_line, whole_lines
from rocm_migrate.languages.words import Word

_NVIDIA_VARIABLE = r"NVIDIA_(?:VISIBLE_DEVICES|DRIVER_CAPABILITIES|REQUIRE_\w+|DISABLE_REQUIRE)"
_USAGE = "On ROCm, build the Dockerfile with `rocm` in its name; its first lines have the command."
_ACTIONS = ("RUN", "COPY", "ADD", "CMD", "ENTRYPOINT", "HEALTHCHECK")


@dataclass(eq=False)
class ImagePort(Port):
    names_cuda: bool = False  # else it only gets CUDA wheels because they are the default
    reminded: set[str] = field(default_factory=set)  # the subjects of its comments so far


def port_dockerfile(project: Project, path: str) -> ImagePort:
    def needs_name(other: str) -> bool:
        return other in dockerfiles(project) and project.fact(_port, other).names_cuda

    ending = re.search(r"(?i)[-_.](?:docker|container)file$", paths.last_part(path))
    rocm_file = rocm_path(
        project, path, "-" if ending else ".", ending[0] if ending else "", needs_name
    )
    port = replace(project.fact(_port, path), path=rocm_file, usage=_USAGE)
    if port.body:
        lines = port.body.split("\n")
        lines.insert(port.keep_first, _how_to_use(project, port))
        port.body = "\n".join(lines)
    return port


def _how_to_use(project: Project, port: ImagePort) -> str:
    """The commands, from the top of the project."""
    folder = build_context(project, port.origin)
    file, folder = (paths.relative(p, project.base) for p in (port.path, folder))
    build = one_line(f"docker build -f {quoted(file)} {quoted(folder)}")
    return f"# Build it with: {build}\n# Run it with: {gpu_options()}"


def _port(project: Project, path: str) -> ImagePort:
    source = context.file_of(project, path)
    if is_for_other_hardware(project, path):
        return ImagePort(source)
    file = Dockerfile(source.string)
    port = ImagePort(source, depends_on=file.text, keep_first=file.directives, blocks=False)
    roots = [stage for stage in file.stages if not stage.parent and not handles_rocm(stage.image)]
    for root in roots:
        nvidia = nvidia_image(root.image)
        port.names_cuda |= nvidia is not None
        if nvidia and not nvidia.kind:
            port.report(root.word.span, f"`{root.image}` {nvidia.advice}", root.image)
    if port.findings:
        return port
    families = [_Family(project, file, port, root) for root in roots]
    # One stage may run what another builds, so all stages get the same ROCm.
    build = next((family.build for family in families if family.build), None)
    changes = [change for family in families for change in family.write(family.build or build)]
    port.findings = list(dict.fromkeys(port.findings))
    if port.resolves_a_finding:
        port.body = tidied(file, changes)
    return port


class _Family:
    """Ports a stage that starts from an image, and the stages that are built on it."""

    def __init__(self, project: Project, file: Dockerfile, port: ImagePort, root: Stage) -> None:
        self._project, self._file, self._port, self._text = project, file, port, file.text
        self._stages = file.families[root]
        self._added: set[tuple[Stage | None, str]] = set()
        self._changes: list[Edit] = []
        self._ported: dict[int, Step] = {}  # by the start of the instruction
        self._nvidia = nvidia_image(root.image)
        self._image: RocmImage | None = None
        self._python = context.python_in_image(file.text, [root.image])
        self._steps = self._follow_steps(self._nvidia, self._python)
        self.build = self._steps.build

    def write(self, build: TorchBuild | None) -> list[Edit]:
        """The changes, on an image that suits this PyTorch. The findings go to the port."""
        root, nvidia, python = self._stages[0], self._nvidia, self._python
        port, steps = self._port, self._steps
        self._image = nvidia.counterpart(build) if nvidia else None
        if nvidia and self._image:
            self._replace_image(root, nvidia, self._image)
        if steps.build and python and not has_wheels_for(steps.build, python):
            message = f"PyTorch {steps.build.torch} has no wheels for Python {python}. Change one."
            self._remind(
                root.opening, self._port.report(root.word.span, message, f"Python {python}")
            )
        for stage in self._stages:
            for instruction in stage.instructions:
                if instruction.keyword in ("ENV", "ARG"):
                    self._port_variables(stage, instruction)
                elif instruction.keyword in _ACTIONS:
                    self._port_action(stage, instruction)
        for path, used in steps.uses.items():
            for each in used.with_used():
                self._changes += steps.copies.with_rocm_file(
                    path if each is used else each.origin, each.path
                )
                self._check_it_is_sent(each)
        self._changes += (edit for step in self._ported.values() for edit in step.changes)
        port.uses += steps.uses.values()
        port.names_cuda |= steps.names_cuda
        port.unsafe_because = port.unsafe_because or steps.unsafe_because
        return self._changes

    def _check_it_is_sent(self, rocm_file: Port) -> None:
        ignore_file = ignore_file_hiding(
            self._project, self._port.origin, rocm_file.origin, rocm_file.path
        )
        if ignore_file:
            root = self._stages[0]
            message = f"`{ignore_file}` lets only `{rocm_file.origin}` into the build. "
            message += f"Add `{rocm_file.path}` to it."
            self._remind(root.opening, self._port.report(root.word.span, message, rocm_file.path))

    def _follow_steps(self, nvidia: NvidiaImage | None, python: str | None) -> Steps:
        image = nvidia.counterpart() if nvidia else None
        torch = image.torch if image else ""
        rocm = image.rocm if image else None
        start = Environment(python, torch or None, is_bare=bool(image and not torch), rocm=rocm)
        copies = Copies(self._project, self._port.origin, self._file)
        steps = Steps(self._project, self._port, copies, start, names_cuda=nvidia is not None)
        after: dict[Stage | None, tuple[Environment, str]] = {None: (start, copies.folder)}
        for stage in self._stages:
            steps.environment, copies.folder = after[stage.parent]
            for instruction in stage.instructions:
                self._ported[instruction.start] = steps.follow(instruction)
            after[stage] = steps.environment, copies.folder
        return steps

    def _replace_image(self, root: Stage, nvidia: NvidiaImage, image: RocmImage) -> None:
        message = f"`{root.image}` is built for CUDA. The nearest ROCm image is `{image.name}`."
        is_kept = not nvidia.torch or minor_version(nvidia.torch) == minor_version(image.torch)
        if not is_kept and not self._steps.build:
            message += " None is known with the same PyTorch."
            self._port.unsafe_because = f"it moves the project to PyTorch {image.torch}"
        self._port.report(root.word.span, message)
        at = root.opening.start
        self._changes += [Edit.of((at, at), comment(f"In place of {one_line(root.image)}"))]
        self._changes += [Edit.of(root.word.span, image.name)]
        has_tensorrt = re.match(r"nvcr\.io/nvidia/(?:tensorrt|pytorch)", nvidia.name)
        if has_tensorrt and self._project.fact(context.tensorrt_users):
            self._add_adapter(root, image)
        if self._project.fact(context.tensorrt_users):
            self._add_migraphx(root, image)

    def _add_migraphx(self, root: Stage, image: RocmImage) -> None:
        """Without it, the TensorRT adapter runs on the CPU."""
        build = self._steps.build
        is_from_pip = build is not None and build.publisher == "amd"
        wheels = migraphx_wheels(build.rocm if build and is_from_pip else image.rocm)
        if wheels is None and version_key(image.rocm) < (7, 9):
            command = "apt-get update && apt-get install -y --no-install-recommends migraphx"
            command += " && rm -rf /var/lib/apt/lists/*"
        elif wheels and image.torch and image.python in wheels.pythons:
            pins = " ".join(map(quoted, wheels.requirements))
            command = f"pip install --index-url {wheels.index_url} {pins}"
        else:
            advice = "Install MIGraphX, or the TensorRT adapter runs on the CPU."
            if wheels:
                advice += f" `{wheels.requirements[0]}` needs Python {' or '.join(wheels.pythons)}."
            self._remind(root.opening, self._port.report(root.word.span, advice, "MIGraphX"))
            return
        end, why = root.opening.arguments[1], "The TensorRT adapter uses the GPU through MIGraphX."
        self._changes.append(Edit.of((end, end), f"\n{comment(why)}RUN {command}"))

    def _add_adapter(self, root: Stage, image: RocmImage) -> None:
        """The code imports TensorRT, which came with NVIDIA's image."""
        command = " ".join(["pip install", *load_table("packages")["adapter"]["requirements"]])
        advice = "The TensorRT adapter needs these."
        if image.torch:
            end = root.opening.arguments[1]
            self._changes.append(Edit.of((end, end), f"\n{comment(advice)}RUN {command}"))
        else:
            advice = f"Install Python, and run `{command}`. {advice}"
            self._remind(root.opening, self._port.report(root.word.span, advice, "TensorRT"))

    def _remind(self, instruction: Instruction, finding: Finding) -> None:
        subject = self._port.reminders[finding]
        self._port.reminded.add(subject)
        at = instruction.start
        self._changes.append(Edit.of((at, at), reminder(subject, finding.message)))

    def _add_once(self, stage: Stage, instruction: Instruction, line: str) -> None:
        above: Stage | None = stage
        while above and (above, line) not in self._added:
            above = above.parent
        if above is None:
            self._added.add((stage, line))
            self._changes.append(Edit.of((instruction.start, instruction.start), line))

    def _add_targets(self, stage: Stage, instruction: Instruction) -> None:
        """A build sees no GPU, so it has to be told what to compile for."""
        targets = common_targets(self._image.rocm if self._image else None)
        self._add_once(stage, instruction, f'ARG PYTORCH_ROCM_ARCH="{targets}"\n')

    def _port_action(self, stage: Stage, instruction: Instruction) -> None:
        start, end = instruction.arguments
        steps = self._steps
        step = self._ported[instruction.start]
        for finding in step.by_hand:
            self._remind(instruction, finding)
        ported = edited_part(self._text, instruction.arguments, step.changes)
        ported = re.sub(r"(?m)^[ \t]*#.*", "", ported)
        ported = expand(ported, instruction.variables, paths=False)
        for words, advice in leftovers(ported, self._port.file, self._image):
            is_said = any(words in self._port.reminders[finding] for finding in step.by_hand)
            if not is_said and words not in self._port.reminded:
                at = self._text.find(words, start, end)
                span = (at, at + len(words)) if at >= 0 else (start, end)
                self._remind(instruction, self._port.report(span, advice, words))
        if steps.bypasses_uv_lock and "uv venv --allow-existing" in ported:
            self._add_once(stage, instruction, "ENV UV_NO_SYNC=1\n")  # or `uv run` would undo it
        if self._image and re.search(r"setup\.py|--no-build-isolation", ported):
            self._add_targets(stage, instruction)

    def _port_variables(self, stage: Stage, instruction: Instruction) -> None:
        words = self._file.words(instruction)
        is_one = bool(words) and "=" not in words[0].text  # the older form, `ENV NAME value`
        keyword = Word("", instruction.start, instruction.arguments[0] - 1)
        dropped = []
        for index, word in enumerate(words[:1] if is_one else words):
            name = word.text.partition("=")[0]
            span = (word.start, words[-1].end) if is_one else word.span
            text = self._text[slice(*span)]
            is_index = re.match(r"(?:PIP|UV)_", name) and CUDA_INDEX.search(text)
            if is_index or re.fullmatch(_NVIDIA_VARIABLE, name):
                dropped.append(removal([keyword, *words], index + 1))
                self._note(span, f"`{name}` is for NVIDIA, and has no use on ROCm.")
            elif name == "TORCH_CUDA_ARCH_LIST":
                self._add_targets(stage, instruction)
                self._note(span, f"ROCm reads `PYTORCH_ROCM_ARCH` instead of `{name}`.")
            elif re.search(TOOLKIT_FOLDER, text):
                if not self._port.file.has(r"\$\{?CUDA_HOME"):
                    text = re.sub(r"^CUDA_HOME\b", "ROCM_HOME", text)
                self._changes.append(Edit.of(span, re.sub(TOOLKIT_FOLDER, r"/opt/rocm\1", text)))
                self._note(span, "This names the CUDA toolkit's folder. ROCm is in `/opt/rocm`.")
        if dropped and (is_one or len(dropped) == len(words)):
            lines = whole_lines(self._text, (instruction.start, instruction.arguments[1]))
            dropped = [Edit.of(lines, "")]
        self._changes += dropped

    def _note(self, span: Span, message: str) -> None:
        self._port.report(span, message)
        self._port.names_cuda = True
