"""What a file's name says about the hardware that it is for, and the name of its ROCm file."""

import re
from collections.abc import Callable

from rocm_migrate.api import (
    Project,
    TextFile,
    is_generated,
    paths,
)

_NVIDIA_WORD = r"(?<![a-z0-9])(?:cuda|gpu|nvidia|cu(?=\d))(?:[-_.]?\d+)*(?![a-z])"
_OTHER_HARDWARE = {"cpu", "mac", "macos", "osx", "mps", "xpu", "npu", "tpu", "hpu", "intel"}
_OTHER_HARDWARE |= {"directml", "dml", "ipex", "ascend", "apple", "metal", "arm", "aarch"}
_OTHER_HARDWARE |= {"doc", "docs"}
_DEVELOPMENT = set(
    "dev test tests testing lint optional extra extras bench benchmark benchmarks profile "
    "profiling ci github gitlab circleci buildkite jenkins travis workflows docker devcontainer "
    "packaging release".split()
)
_AMD = {"rocm", "amd", "hip"}


def _words(path: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?i)amd64", "", path).lower()))


def handles_rocm(text: str) -> bool:
    return bool(re.search(r"(?i)rocm(?![-_](?:compat|migrate))|amd\.com|amd-smi|/dev/kfd", text))


def is_for_amd(path: str) -> bool:
    return not _AMD.isdisjoint(_words(paths.last_part(path)))


def is_for_other_hardware(project: Project, path: str) -> bool:
    """By its name or folder, such as `requirements-cpu.txt`, or `docs/requirements.txt`."""
    folder = paths.last_part(paths.parent(path[len(project.base) :]))
    by_folder = re.split(r"[-_.]", folder.lower())[-1] in _OTHER_HARDWARE | _AMD
    return by_folder or not (_OTHER_HARDWARE | _AMD).isdisjoint(_words(paths.last_part(path)))


def is_for_development(project: Project, path: str) -> bool:
    """By its name or folders: for tests, CI, containers, releases or optional features."""
    return not _DEVELOPMENT.isdisjoint(_words(path[len(project.base) :]))


def rocm_path(
    project: Project,
    path: str,
    separator: str,
    suffix: str,
    needs_name: Callable[[str], object] = bool,
) -> str:
    """`rocm` goes before the suffix, or replaces a word such as `cuda` if that is unambiguous.

    `needs_name` tells whether another file of the folder needs a name too.
    """
    name = paths.last_part(path)

    def swapped(other: str) -> str:
        return re.sub(_NVIDIA_WORD, "rocm", other, count=1, flags=re.IGNORECASE)

    def appended(other: str) -> str:
        cut = len(other) - len(suffix)
        return f"{other[:cut]}{separator}rocm{other[cut:]}"

    rocm_file = swapped(name)
    same_name = (
        paths.join(paths.parent(path), other)
        for other in siblings(project, path)
        if not is_for_amd(other)
        and rocm_file.lower() in map(str.lower, (swapped(other), appended(other)))
    )
    if rocm_file == name or any(map(needs_name, same_name)):
        rocm_file = appended(name)
    return paths.join(paths.parent(path), rocm_file)


def siblings(project: Project, path: str) -> list[str]:
    names = project.fact(_names_by_folder).get(paths.parent(path), [])
    return [name for name in names if name != paths.last_part(path)]


def _names_by_folder(project: Project) -> dict[str, list[str]]:
    by_folder: dict[str, list[str]] = {}
    for path in project.files:
        folder, _, name = path.rpartition("/")
        by_folder.setdefault(folder, []).append(name)
    return by_folder


def own_counterpart(project: Project, rocm_file: str) -> str | None:
    """The file that the project's authors wrote for ROCm, such as `requirements_amd.txt`."""

    def key(path: str) -> set[str]:
        return _words(re.sub(_NVIDIA_WORD, "", path.lower())) - _AMD - {"yml", "yaml"}

    if project.has(rocm_file) and is_generated(project.read(rocm_file) or b""):
        return None
    for path in project.glob("*rocm*", "*amd*", "*rocm*/*", "*amd*/*"):
        # With `docker-cuda/` beside `docker-rocm/`, the second serves for every variant.
        is_alike = key(path) == key(rocm_file) or (
            re.search(_NVIDIA_WORD, paths.last_part(paths.parent(rocm_file)).lower())
            and key(paths.parent(path)) == key(paths.parent(rocm_file))
            and key(path) <= key(rocm_file)
        )
        if is_alike and not _AMD.isdisjoint(_words(path)):
            text = project.source(path, TextFile)
            if text and not is_generated(text.data) and handles_rocm(text.string):
                return path
    return None
