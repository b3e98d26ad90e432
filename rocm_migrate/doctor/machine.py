"""The machine under examination: its files, its environment and its programs."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rocm_migrate.doctor.shell import System
from rocm_migrate.system.toolchain import find_rocm_tool


@dataclass(frozen=True)
class Machine:
    system: System
    env: Mapping[str, str]
    root: Path = Path("/")
    platform: str = sys.platform

    @classmethod
    def detect(cls, system: System | None = None) -> "Machine":
        """This machine, examined as `system` if that is given."""
        env = dict(os.environ)
        if system is None and sys.platform == "win32":
            system = "windows"
        return cls(system or cls("linux", env).linux_flavour(), env)

    def linux_flavour(self) -> System:
        kernel = self.read("proc/sys/kernel/osrelease").lower()
        return "wsl" if "microsoft" in kernel or self.has("dev/dxg") else "linux"

    def has(self, path: str) -> bool:
        return os.path.exists(self.root / path)

    def read(self, path: str | Path) -> str:
        """The file's text; empty if it is absent or forbidden."""
        try:
            return (self.root / path).read_text(encoding="utf-8", errors="replace").strip()
        except OSError:
            return ""

    def glob(self, pattern: str) -> list[Path]:
        """Matches in natural order: node 2 comes before node 10."""
        try:
            paths = list(self.root.glob(pattern))
        except OSError:
            return []
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), str(path)))

    def may_use(self, device: Path) -> bool:
        return os.access(device, os.R_OK | os.W_OK)

    def group_of(self, device: Path) -> str:
        """The name of the group that owns the file, or its number if it has no name."""
        if sys.platform == "win32":
            return ""
        import grp

        group_id = device.stat().st_gid
        try:
            return grp.getgrgid(group_id).gr_name
        except KeyError:
            return str(group_id)

    @property
    def in_container(self) -> bool:
        variables = ("container", "KUBERNETES_SERVICE_HOST", "APPTAINER_CONTAINER")
        return (
            self.has(".dockerenv")
            or self.has("run/.containerenv")
            or any(self.env.get(name) for name in variables)
        )

    def find(self, program: str, first: Sequence[str] = ()) -> str | None:
        """The program in the folders `first`, on PATH, or where ROCm installs it."""
        return find_rocm_tool(program, self.env, first=first, root=self.root)
