"""The override that gives a Compose file's services an AMD GPU instead of an NVIDIA one."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rocm_migrate.api import (
    Project,
    UnreadableSource,
    paths,
)
from rocm_migrate.codemods.environments import context
from rocm_migrate.codemods.environments.comments import reminder
from rocm_migrate.codemods.environments.docker.images import port_dockerfile
from rocm_migrate.codemods.environments.names import (
    is_for_other_hardware,
    own_counterpart,
    rocm_path,
)
from rocm_migrate.codemods.environments.ports import Port, is_usable
from rocm_migrate.facts.containers import gpu_devices, nvidia_image
from rocm_migrate.languages.dockerfile_names import dockerfiles
from rocm_migrate.languages.shell import expand
from rocm_migrate.languages.yaml import Node, entries, get, items, scalar, span, spelt

_RESERVED = ("deploy", "resources", "reservations", "devices")
_DEEPEST_EXTENDS = 8
_GPU_MESSAGE = "This asks for an NVIDIA GPU. For an AMD GPU, pass in `/dev/kfd` and `/dev/dri`."


class _Part(NamedTuple):
    """A service's definition in one file."""

    path: str
    node: Node


def _services(project: Project, path: str) -> dict[str, Node]:
    root = context.yaml_of(context.text_of(project, path))
    return {name: node for name, (_, node) in entries(get(root, "services")).items()}


def _parts(project: Project, path: str, name: str) -> Iterator[_Part]:
    """A service, then those that it extends."""
    for _ in range(_DEEPEST_EXTENDS):
        node = project.fact(_services, path).get(name)
        if node is None:
            return
        yield _Part(path, node)
        extends = get(node, "extends")
        name, file = (
            scalar(extends) or scalar(get(extends, "service")),
            scalar(get(extends, "file")),
        )
        path = _relative_to(path, file) if file else path


def _relative_to(path: str, *written: str) -> str:
    return posixpath.normpath(posixpath.join(paths.parent(path), *written))


def _setting(parts: list[_Part], *keys: str) -> _Part | None:
    found = (_Part(part.path, node) for part in parts if (node := get(part.node, *keys)))
    return next(found, None)


def _requests(parts: list[_Part]) -> dict[str, _Part]:
    """The ways in which a service asks for an NVIDIA GPU."""
    requests = {}
    for keys in (_RESERVED, ("runtime",), ("gpus",), ("devices",)):
        setting = _setting(parts, *keys)
        for node in (items(setting.node) or [setting.node]) if setting else ():
            words = [node, get(node, "driver"), *items(get(node, "device_ids"))]
            is_any_gpu = "gpu" in map(scalar, items(get(node, "capabilities"))) and not words[1]
            if setting and (keys == ("gpus",) or is_any_gpu or any(map(_is_nvidia, words))):
                requests[keys[0]] = setting
    return requests


def _is_nvidia(node: Node | None) -> bool:
    return "nvidia" in scalar(node).lower()


def _dockerfile(project: Project, parts: list[_Part]) -> tuple[str, str] | None:
    """Its path in the project, and as the service spells it."""
    build = _setting(parts, "build", "context") or _setting(parts, "build")
    named = _setting(parts, "build", "dockerfile")
    written = expand(scalar(named.node), {}) if named else "Dockerfile"
    if build is None:
        return None
    path = _relative_to(build.path, expand(scalar(build.node), {}), written)
    alike = (each for each in dockerfiles(project) if each.lower() == path.lower())
    return path if project.has(path) else next(alike, path), written


def _compose_files(project: Project) -> list[str]:
    return project.glob("*compose*.yml", "*compose*.yaml")


def built_for_gpu(project: Project) -> frozenset[str]:
    """The Dockerfiles of the services that ask for a GPU."""
    found = set()
    for path in _compose_files(project):
        with suppress(UnreadableSource):
            for name in project.fact(_services, path):
                parts = list(_parts(project, path, name))
                dockerfile = _dockerfile(project, parts)
                found |= {dockerfile[0]} if dockerfile and _requests(parts) else set()
    return frozenset(found)


def port_compose(project: Project, path: str) -> Port:
    """A file that other files only extend is covered by their overrides."""
    own = project.fact(_port, path, path)
    for other in _compose_files(project) if own.findings else ():
        with suppress(UnreadableSource):
            extending = project.fact(_port, other, path)
            if other != path and extending.body and len(extending.findings) >= len(own.findings):
                return extending
    return own


def _port(project: Project, path: str, reported: str) -> Port:
    """The override of `path`, with the findings that are in the file `reported`."""
    if is_for_other_hardware(project, path):
        return Port(context.file_of(project, path))
    port = project.fact(_Writer, path).port
    return replace(port, findings=[f for f in dict.fromkeys(port.findings) if f.path == reported])


class _Writer:
    def __init__(self, project: Project, path: str) -> None:
        self._project = project
        rocm_file = rocm_path(project, path, ".", posixpath.splitext(path)[1])
        port = self.port = Port(context.file_of(project, path), path=rocm_file, blocks=False)
        blocks = []
        for name in project.fact(_services, path):
            lines = self._port_service(list(_parts(project, path, name)))
            if any(not line.startswith("#") for line in lines):
                blocks += [f"  {spelt(name)}:\n", *(f"    {line}\n" for line in lines)]
        if blocks:
            files = " ".join(f"-f {paths.last_part(each)}" for each in (path, rocm_file))
            port.body = f"# On ROCm: docker compose {files} up\nservices:\n{''.join(blocks)}"
            port.usage = (
                "On ROCm, add the `rocm` override: `docker compose -f FILE -f OVERRIDE up`."
            )
            # An override says only what differs, so most edits to the original leave it current.
            port.depends_on = port.body

    def _note(self, part: _Part, message: str, subject: str = "") -> None:
        start, end = span(part.node)
        file = context.file_of(self._project, part.path)
        line_break = file.string.find("\n", start, end)
        location = file.place((start, end if line_break < 0 else line_break))
        self.port.report_at(file, location, message, subject)

    def _port_service(self, parts: list[_Part]) -> list[str]:
        requests = _requests(parts)
        dockerfile = _dockerfile(self._project, parts)
        image = _setting(parts, "image")
        lines = []
        if dockerfile and requests:
            lines += self._build(parts, *dockerfile)
        elif image and not dockerfile:
            lines += self._image(image, has_gpu=bool(requests))
        if not requests:
            return lines
        for request in requests.values():
            self._note(request, _GPU_MESSAGE)
        devices, group = gpu_devices()
        if "devices" in requests:
            listed = items(requests["devices"].node)
            devices = [*(scalar(node) for node in listed if not _is_nvidia(node)), *devices]
        lines += ["devices:" + " !override" * ("devices" in requests)]
        lines += [f"  - {spelt(device)}" for device in devices if device]
        groups = _setting(parts, "group_add")
        if not groups or group not in map(scalar, items(groups.node)):
            lines += ["group_add:", f"  - {group}"]
        lines += ["runtime: runc"] if "runtime" in requests else []
        lines += ["gpus: !reset []"] if "gpus" in requests else []
        if "deploy" in requests:
            lines += ["deploy:", "  resources:", "    reservations:", "      devices: !reset []"]
        if chosen := _chosen_gpus(parts, requests):
            lines += ["environment:", f'  ROCR_VISIBLE_DEVICES: "{chosen}"']
        return lines

    def _build(self, parts: list[_Part], path: str, written: str) -> list[str]:
        project = self._project
        if path not in dockerfiles(project):
            return []
        port = port_dockerfile(project, path)
        rocm_file = own_counterpart(project, port.path) if port.findings else None
        if not rocm_file and is_usable(project, port):
            rocm_file = port.path
            self.port.uses.append(port)
        if not rocm_file:
            message = (
                f"`{path}` builds an image for NVIDIA, and has no version for ROCm. Write one."
            )
            if not port.names_cuda:
                return []
            self._note(_setting(parts, "build") or parts[0], message, written)
            return reminder(written, message).splitlines()
        step = paths.relative(rocm_file, paths.parent(path))
        rocm_file = posixpath.normpath(posixpath.join(posixpath.dirname(written), step))
        # With its old name, the image would replace the one for NVIDIA.
        unnamed = ["image: !reset null"] if _setting(parts, "image") else []
        return ["build:", f"  dockerfile: {spelt(rocm_file)}", *unnamed]

    def _image(self, setting: _Part, *, has_gpu: bool) -> list[str]:
        name = " ".join(expand(scalar(setting.node), {}).split())
        nvidia = nvidia_image(name)
        image = nvidia.counterpart() if nvidia else None
        if image:
            self._note(setting, f"`{name}` is built for CUDA. The nearest is `{image.name}`.")
            return [f"image: {image.name}"]
        if not has_gpu or not name or re.search("(?i)rocm", name):
            return []
        advice = nvidia.advice if nvidia else "is given an NVIDIA GPU. Use its ROCm variant."
        self._note(setting, f"`{name}` {advice}", name)
        return reminder(name, f"`{name}` {advice}").splitlines()


def _chosen_gpus(parts: list[_Part], requests: dict[str, _Part]) -> str:
    """The GPUs that the service is limited to, if they are given by number."""
    devices = (device for request in requests.values() for device in items(request.node))
    chosen = ",".join(
        scalar(each) for device in devices for each in items(get(device, "device_ids"))
    )
    setting = _setting(parts, "environment")
    variables = dict(scalar(node).partition("=")[::2] for node in items(setting and setting.node))
    variable = variables.get("NVIDIA_VISIBLE_DEVICES") or scalar(
        get(setting and setting.node, "NVIDIA_VISIBLE_DEVICES")
    )
    return next((each for each in (chosen, variable) if re.fullmatch(r"\d+(?:,\d+)*", each)), "")
