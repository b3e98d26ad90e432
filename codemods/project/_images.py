"""The ROCm twin of a Dockerfile."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from rocm_migrate.api import Project, Span, paths
from rocm_migrate.facts.containers import (
    NvidiaImage,
    RocmImage,
    common_targets,
    minor_version,
    nvidia_image,
)
from rocm_migrate.facts.packages import has_wheels_for

from . import _context as context
from ._dependency import CUDA_INDEX
from ._dockerfile import Dockerfile, Instruction, Stage
from ._installs import Environment
from ._run_steps import Steps
from ._shell import Word, commands, expand, quoted, removal
from ._text import Change, changed, one_line, whole_lines
from ._twins import Place, Port, comment, handles_rocm, is_for_other_hardware, reminder, twin_path

_NVIDIA_VARIABLE = r"NVIDIA_(?:VISIBLE_DEVICES|DRIVER_CAPABILITIES|REQUIRE_\w+|DISABLE_REQUIRE)"
_TOOLKIT_FOLDER = r"/usr/local/cuda[\d.-]*(?:(/lib)64)?"
# What is left of NVIDIA in an instruction once it is ported.
_LEFTOVERS = {
    r"(?<![\w-])(?:nvcc|nvidia-smi)(?![\w-])": "A ROCm image has `hipcc` and `amd-smi` instead.",
    _TOOLKIT_FOLDER: "A ROCm image has no CUDA toolkit. ROCm is in `/opt/rocm`.",
    r"[\w.-]+\.nvidia\.com|(?:nvcr\.io/|--from=)nvidia/\S+|[+/]cu\d{2,3}(?!\d)": (
        "This fetches software that is built for NVIDIA GPUs. Remove it, or use its ROCm build."
    ),
    r"-D\w*(?:CUDA|CUBLAS)\w*=(?i:on|1|true)": "Use this build's option for HIP or ROCm instead.",
}


@dataclass(eq=False)
class ImagePort(Port):
    names_cuda: bool = False  # else it only gets CUDA wheels because they are the default


def port_dockerfile(project: Project, path: str) -> ImagePort:
    def has_twin(other: str) -> bool:
        return other in context.dockerfiles(project) and project.fact(_port, other).names_cuda

    name = paths.last_part(path)
    ending = re.search(r"(?i)[-_.](?:docker|container)file$", name)
    twin = twin_path(project, path, "-" if ending else ".", ending[0] if ending else "", has_twin)
    usage = f"On ROCm, build the image with `docker build -f {twin}`."
    return replace(project.fact(_port, path), path=twin, usage=usage)


def _port(project: Project, path: str) -> ImagePort:
    if is_for_other_hardware(project, path):
        return ImagePort(path)
    return _Writer(project, path).port


class _Writer:
    def __init__(self, project: Project, path: str) -> None:
        self._project = project
        text = self._text = context.text_of(project, path)
        self._file = Dockerfile(text)
        self._changes: list[Change] = []
        self._notes: dict[str, None] = {}
        port = self.port = ImagePort(path, depends_on=text, keep_first=self._file.directives)
        roots = [stage for stage in self._file.stages if stage.parent is None]
        can_port = all([self._port_family(root) for root in roots])
        port.places = list(dict.fromkeys(port.places))
        if not can_port:
            port.places = [place for place in port.places if place.by_hand and not place.subject]
        elif any(not place.by_hand for place in port.places):
            top = len("".join(text.splitlines(keepends=True)[: port.keep_first]))
            port.body = changed(text, [((top, top), "".join(self._notes)), *self._tidied()])

    def _port_family(self, root: Stage) -> bool:
        """Port a stage and those built on it. False if its image has no counterpart."""
        nvidia = nvidia_image(root.image)
        image = nvidia.counterpart() if nvidia else None
        self.port.names_cuda |= nvidia is not None
        if nvidia and not image:
            message = f"`{root.image}` {nvidia.advice}"
            self.port.places.append(Place(root.word.span, message, by_hand=True))
            return False
        if handles_rocm(root.image):
            return True
        torch = image.torch if image else None
        python = context.python_in_image(self._text, [root.image])
        environment = Environment(python, torch or None, is_bare=bool(image and not torch))
        steps = Steps(self._project, self.port.origin, self._text, environment)
        steps.names_cuda = nvidia is not None
        family = [stage for stage in self._file.stages if stage.root is root]
        instructions = [each for stage in family for each in stage.instructions]
        after: dict[Stage | None, Environment] = {None: environment}
        for stage in family:
            steps.environment = after[stage.parent]
            for instruction in stage.instructions:
                self._follow(instruction, steps)
            after[stage] = steps.environment
        image = nvidia.counterpart(steps.build) if nvidia else None
        if nvidia and image:
            self._replace_image(root, nvidia, image, steps)
        for instruction in instructions:
            self._port_instruction(instruction, steps, image)
        if steps.build and python and not has_wheels_for(steps.build, python):
            message = f"PyTorch {steps.build.torch} has no wheels for Python {python}. Change one."
            self._remind(root.opening, Place(root.word.span, message, True, f"Python {python}"))
        self._changes += steps.changes
        self.port.places += [place for place in steps.places if not place.by_hand]
        self.port.uses += steps.uses.values()
        self.port.names_cuda |= steps.names_cuda
        self.port.unsafe_because = self.port.unsafe_because or steps.unsafe_because
        return True

    def _follow(self, instruction: Instruction, steps: Steps) -> None:
        for word, destination in self._copied(instruction):
            path = context.resolve(self._project, self.port.origin, word.text)
            if path and destination:
                steps.copies[posixpath.basename(destination)] = path
        if instruction.keyword == "RUN":
            for command in commands(self._text, instruction.arguments):
                steps.port(command, instruction.variables)

    def _copied(self, instruction: Instruction) -> Iterator[tuple[Word, str]]:
        """What a `COPY` takes from the project, and where to, if that is a file's name."""
        words = self._file.words(instruction) if instruction.keyword in ("COPY", "ADD") else []
        if any(word.text.startswith("--from") for word in words):
            return
        named = [w._replace(text=w.text.strip("[],")) for w in words if not w.text.startswith("--")]
        for word in named[:-1]:
            is_renamed = len(named) == 2 and re.search(r"\w\.\w+$", named[-1].text)
            yield word, named[-1].text if is_renamed else ""

    def _replace_image(
        self, root: Stage, nvidia: NvidiaImage, image: RocmImage, steps: Steps
    ) -> None:
        message = f"`{root.image}` is built for CUDA. The nearest ROCm image is `{image.name}`."
        if nvidia.torch and minor_version(nvidia.torch) != minor_version(image.torch):
            if not steps.build:
                message += f" None is known with PyTorch {nvidia.torch}."
                self.port.unsafe_because = f"it moves the project to PyTorch {image.torch}"
        self.port.places.append(Place(root.word.span, message))
        self._changes.append((root.word.span, image.name))
        self._notes[comment(f"In place of {one_line(root.image)}.")] = None
        self._notes["# Run with: --device /dev/kfd --device /dev/dri --group-add video\n"] = None
        needs = {
            r"\b(?:yum|dnf|microdnf|zypper)\b": "This image is Ubuntu: use `apt-get`.",
            r"(?<![\w-])conda\b": ""
            if re.search("(?i)miniconda|miniforge|anaconda3", self._text) or not image.torch
            else "This image may have no conda. Use pip, or install conda.",
        }
        for stage in (stage for stage in self._file.stages if stage.root is root):
            for instruction in (each for each in stage.instructions if each.keyword == "RUN"):
                for pattern, advice in needs.items():
                    found = re.compile(pattern).search(self._text, *instruction.arguments)
                    if found and advice and re.search(pattern, self._ported(instruction, steps)):
                        self._remind(instruction, Place(found.span(), advice, True, found[0]))

    def _ported(self, instruction: Instruction, steps: Steps) -> str:
        """An instruction's arguments with the changes so far, and without comments."""
        start, end = instruction.arguments
        inside = (
            ((a - start, b - start), new) for (a, b), new in steps.changes if start <= a <= end
        )
        return re.sub(r"(?m)^[ \t]*#.*", "", changed(self._text[start:end], inside))

    def _remind(self, instruction: Instruction, place: Place) -> None:
        self.port.places.append(place)
        at = instruction.start
        self._changes.append(((at, at), reminder(place.subject, place.message)))

    def _port_instruction(
        self, instruction: Instruction, steps: Steps, image: RocmImage | None
    ) -> None:
        start, end = instruction.arguments
        for place in steps.places:
            if place.by_hand and start <= place.span[0] < end:
                self._remind(instruction, place)
        self._copy_twins(instruction, steps)
        if instruction.keyword in ("ENV", "ARG"):
            self._port_variables(instruction, image)
        elif instruction.keyword in ("RUN", "COPY", "ADD", "CMD", "ENTRYPOINT", "HEALTHCHECK"):
            ported = expand(self._ported(instruction, steps), instruction.variables)
            for pattern, advice in _LEFTOVERS.items():
                if found := re.search(pattern, ported):
                    at = self._text.find(found[0], start, end)
                    span = (at, at + len(found[0])) if at >= 0 else (start, end)
                    self._remind(instruction, Place(span, advice, True, found[0]))
            if steps.bypasses_uv_lock and re.search(r"\buv venv --allow-existing", ported):
                self._add_above(instruction, "ENV UV_NO_SYNC=1\n")  # or `uv run` would undo it
            if image and re.search(r"setup\.py|--no-build-isolation", ported):
                self._add_above(instruction, self._targets(image), once=True)

    def _add_above(self, instruction: Instruction, line: str, *, once: bool = False) -> None:
        is_known = any(text == line for _, text in self._changes)
        if not (is_known and (once or len(self._file.stages) == 1)):
            self._changes.append(((instruction.start, instruction.start), line))

    @staticmethod
    def _targets(image: RocmImage | None) -> str:
        """A build sees no GPU, so it has to be told what to compile for."""
        return f'ARG PYTORCH_ROCM_ARCH="{common_targets(image.rocm if image else None)}"\n'

    def _copy_twins(self, instruction: Instruction, steps: Steps) -> None:
        """A file that is copied by name needs its twin beside it."""
        start, end = instruction.start, instruction.arguments[1]
        for path, port in steps.uses.items():
            twins = [
                paths.last_part(each.path)
                for each in port.with_used()
                if paths.parent(each.path) == paths.parent(port.path)
            ]
            name = paths.last_part(path)
            for word, destination in self._copied(instruction):
                folder, pattern = posixpath.split(word.text)
                is_named = (
                    context.resolve(self._project, self.port.origin, f"{folder}/{name}") == path
                )
                if not (is_named and fnmatchcase(name, pattern)):
                    continue
                words = self._file.words(instruction)
                options = [self._text[slice(*w.span)] for w in words if w.text.startswith("--")]
                target = words[-1].text.strip("[]")
                target = posixpath.dirname(destination) or "." if destination else target
                sources = [posixpath.join(folder, t) for t in twins if not fnmatchcase(t, pattern)]
                line = ["COPY", *options, *map(quoted, sources), target.rstrip("/") + "/"]
                self._changes += [((end, end), "\n" + " ".join(line))] if sources else []
            mounts = re.compile(rf"--mount=\S*\b(?:source|src)=\S*?{re.escape(name)}\S*")
            for mount in mounts.finditer(self._text, start, end):
                added = "".join(f" {mount[0].replace(name, twin)}" for twin in twins)
                self._changes.append(((mount.end(), mount.end()), added))

    def _port_variables(self, instruction: Instruction, image: RocmImage | None) -> None:
        words = self._file.words(instruction)
        if not words:
            return
        is_one = "=" not in words[0].text  # the older form, `ENV NAME value`
        keyword = Word("", instruction.start, instruction.arguments[0] - 1)
        dropped = []
        for index, word in enumerate(words[:1] if is_one else words):
            name = word.text.partition("=")[0]
            span = (word.start, words[-1].end) if is_one else word.span
            text = self._text[slice(*span)]
            is_index = re.match(r"(?:PIP|UV)_", name) and CUDA_INDEX.search(text)
            if is_index or re.fullmatch(_NVIDIA_VARIABLE, name):
                dropped.append(removal([keyword, *words], index + 1))
                self._note(span, f"`{name}` is for NVIDIA.")
            elif name == "TORCH_CUDA_ARCH_LIST":
                self._add_above(instruction, self._targets(image))
                self._note(span, f"ROCm reads `PYTORCH_ROCM_ARCH` in place of `{name}`.")
            elif re.search(_TOOLKIT_FOLDER, text):
                text = (
                    re.sub(r"^CUDA_HOME\b", "ROCM_HOME", text)
                    if self._text.count("CUDA_HOME") == 1
                    else text
                )
                self._changes.append((span, re.sub(_TOOLKIT_FOLDER, r"/opt/rocm\1", text)))
                self._note(span, "This names the CUDA toolkit's folder. ROCm is in `/opt/rocm`.")
        if dropped and (is_one or len(dropped) == len(words)):
            dropped = [(whole_lines(self._text, (instruction.start, instruction.arguments[1])), "")]
        self._changes += dropped

    def _note(self, span: Span, message: str) -> None:
        self.port.places.append(Place(span, message))
        self.port.names_cuda = True

    def _tidied(self) -> Iterator[Change]:
        """A command with nothing left to do goes, with its `&&` or its whole instruction."""
        for (start, end), text in dict.fromkeys(self._changes):
            before = re.search(
                r"(?:[ \t]|\\\n)*&&(?:[ \t]|\\\n)*\Z", self._text[max(start - 200, 0) : start]
            )
            lines = whole_lines(self._text, (start, end))
            around = self._text[lines[0] : start] + self._text[end : lines[1]]
            if text == "true" and around.upper().split() == ["RUN"]:
                yield lines, ""
            elif (
                text == "true"
                and before
                and re.match(r"(?:[ \t]|\\\n)*(?:&&|\n)", self._text[end : end + 200])
            ):
                yield (start - len(before[0]), end), ""
            else:
                yield (start, end), text
