"""Explaining the known errors in a log."""

import re
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from rocm_migrate.doctor import fixes, listings
from rocm_migrate.doctor.install import Installer
from rocm_migrate.doctor.report import Check, Gpu, fail, warn
from rocm_migrate.doctor.shell import Shell, System
from rocm_migrate.errors import MigrateError
from rocm_migrate.facts import gpus as gpu_facts
from rocm_migrate.facts import load_table, wheels
from rocm_migrate.system.process import log_text

# What users' guides set these flags for: clang-cl's -Werror stops at missing prototypes.
_USUAL_FLAGS = "-Wno-error=missing-prototypes"
# A target that was built or installed for may be the very one that the GPU is not.
_BUILT_FOR = re.compile(r"offload-arch|ROCM_ARCH|ARCHITECTURES|TARGETS|TensileLibrary|device-gfx")


def read_log(name: str) -> str:
    try:
        data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    except OSError as error:
        raise MigrateError(
            f"--log {name}: {error.strerror}. Give a file that contains the error, or - for stdin."
        ) from error
    return log_text(data)


def system_of(log: str) -> System | None:
    """The system that wrote the log, where it shows."""
    if "WSL environment detected" in log:
        return "wsl"
    if re.search(r":(?<=\b[A-Za-z]:)(?:\\|/\w)", log) or re.search(r"\.(?:exe|dll)\b", log):
        return "windows"
    for name in find_errors(log):
        if system := _errors()[name].get("system"):
            return "windows" if system == "windows" else "linux"
    return "linux" if re.search(r"/(?:home|usr|opt)/", log) else None


def shell_of(log: str) -> Shell | None:
    """The Windows shell whose prompt the log shows."""
    if prompt := re.search(r"(?m)^(?:\([^)\n]{0,80}\) )?(PS )?[A-Z]:\\[^>\n]{0,260}>", log):
        return Shell("powershell" if prompt[1] else "cmd")
    return None


def gpus_in(log: str) -> list[Gpu]:
    """The GPUs that the log lists or names. A list of targets is a build's, not a machine's."""
    for sign, parse in (("Agent ", listings.parse_rocminfo), ("device#", listings.parse_hipinfo)):
        if sign in log and (listed := parse(log)):
            return listed
    names = dict.fromkeys(re.findall(r"(?:Radeon|Instinct)[^\n,;]{1,30}", log))
    named = [product for name in list(names)[:50] for product in gpu_facts.products_named(name)]
    if named:
        return [listings.make_gpu(product.name, product.gfx) for product in dict.fromkeys(named)]
    targets = re.findall(r"GPU arch ?: ?(gfx\w+)", log) or [
        target
        for line in log.splitlines()
        if "gfx" in line and not _BUILT_FOR.search(line)
        for target in gpu_facts.GFX_TARGET.findall(line)
    ]
    return [listings.make_gpu("", targets[0])] if len(set(targets)) == 1 else []


def explain(log: str, installer: Installer) -> list[Check]:
    checks = list(_known_errors(log, installer))
    return checks or [warn("log", "The log contains no error that rocm-migrate knows.")]


def _known_errors(log: str, installer: Installer) -> Iterator[Check]:
    for name, (start, end) in find_errors(log).items():
        line = log.count("\n", 0, start) + 1
        quoted = " ".join(log[start:end].split())[:80]
        error = _errors()[name]
        message = f'Line {line}, "{quoted}". {error["explanation"]} (Source: {error["source"]}.)'
        yield fail(f"log-{name}", message, _commands(name, installer, log))
    if any(map(wheels.is_frozen_index, re.findall(r"://\S+", log))):
        message = "The log names a per-family index, which gets no new wheels and may be deleted."
        yield warn("log-frozen-index", message, installer.pytorch())


@lru_cache(maxsize=1)
def find_errors(log: str) -> dict[str, tuple[int, int]]:
    """Where each known error first occurs in the log, by its name."""
    # Folding the case once is ten times as fast as re.IGNORECASE. Only ASCII, so offsets stay.
    folded = log.encode(errors="replace").lower().decode()
    spans = {}
    for name, error in _errors().items():
        matches = (re.search(_folded(pattern), folded) for pattern in error["patterns"])
        if found := [match.span() for match in matches if match]:
            spans[name] = min(found)
    causes = {name: set(_errors()[name].get("unless", ())) for name in spans}
    return {name: span for name, span in spans.items() if causes[name].isdisjoint(spans)}


def _errors() -> dict[str, Any]:
    errors: dict[str, Any] = load_table("log_errors")["errors"]
    return errors


def _commands(name: str, installer: Installer, log: str) -> list[str]:
    if name in _WORKED_OUT:
        return _WORKED_OUT[name](installer, log)
    error, shell = _errors()[name], installer.shell
    return [
        *fixes.unset(shell, error.get("unset", ())),
        *(line for pair in error.get("set", {}).items() for line in shell.set(*pair)),
        *error.get("fix", ()),
        *(error.get("linux", ()) if installer.system == "linux" else ()),
    ]


def _folded(pattern: str) -> str:
    return re.sub(r"(?<!\\)[A-Z]", lambda letter: letter[0].lower(), pattern).replace(" ", r"\s+")


def _no_device(installer: Installer, log: str) -> list[str]:
    variables = fixes.VISIBILITY_VARIABLES[installer.system == "windows" :]
    return [*fixes.unset(installer.shell, variables), *fixes.find_device(installer)]


def _quoted_flags(installer: Installer, log: str) -> list[str]:
    """The flags as the log shows them, without the quotes."""
    shown = dict(re.findall(r'\b(C(?:XX)?FLAGS) ?= ?"+([\w =/.,+:-]{1,500})"', log))
    leaked = re.search(r'"(-Wno-[\w =/.,+:-]{1,500})"', log)
    otherwise = next(iter(shown.values()), leaked[1] if leaked else _USUAL_FLAGS)
    flags = {name: shown.get(name, otherwise).strip() for name in ("CFLAGS", "CXXFLAGS")}
    return fixes.set_flags(installer.shell, flags)


def _sdk(installer: Installer, log: str) -> list[str]:
    return installer.sdk() or installer.pytorch()


_WORKED_OUT: dict[str, Callable[[Installer, str], list[str]]] = {
    "driver": lambda installer, _: fixes.linux_driver(installer.shell),
    "device-permission": lambda *_: fixes.join_groups(),
    "device-missing": lambda installer, _: (
        fixes.pass_devices() + fixes.linux_driver(installer.shell)
    ),
    "no-device": _no_device,
    "double-filter": lambda installer, _: installer.shell.unset("HIP_VISIBLE_DEVICES"),
    "no-wheel": lambda installer, _: installer.pytorch(),
    "wrong-wheel": lambda installer, _: installer.pytorch(),
    "missing-runtime": lambda installer, _: installer.pytorch(),
    "missing-kernels": lambda installer, _: fixes.rebuild_kernels(installer),
    "msvc": lambda installer, _: fixes.msvc_environment(installer.shell),
    "quoted-flags": _quoted_flags,
    "long-paths": lambda *_: fixes.long_paths(),
    "executable-stack": lambda installer, _: installer.pytorch(),
    "extension-mismatch": lambda installer, _: installer.pytorch(reinstall=True),
    "onnxruntime-provider": lambda installer, _: installer.onnxruntime() or installer.pytorch(),
    "missing-migraphx": lambda installer, _: installer.migraphx() or installer.pytorch(),
    "rocm-headers": _sdk,
    "rocm-home": _sdk,
    "no-target": lambda installer, _: installer.shell.set(
        "PYTORCH_ROCM_ARCH", ";".join(installer.targets) or "gfx942;gfx1100"
    ),
}
