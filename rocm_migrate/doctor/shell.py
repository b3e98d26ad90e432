"""Commands in the syntax of the user's shell."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

System = Literal["linux", "windows", "wsl"]

_PLAIN_WORD = re.compile(r"[\w.:/\\-]+", re.ASCII)


@dataclass(frozen=True)
class Shell:
    kind: Literal["posix", "fish", "csh", "powershell", "cmd"]
    assumed: bool = False  # PowerShell is only a guess, so cmd's form is given as a comment

    def set(self, name: str, value: str) -> list[str]:
        plain = re.fullmatch(r"[\w.]+", value)
        in_cmd = f"set {name}={value}" if plain else f'set "{name}={value}"'
        if self.kind == "cmd":
            return [in_cmd]
        if self.kind == "powershell":
            escaped = re.sub(r'([`"$])', r"`\1", value)
            return self.either(f'$env:{name}="{escaped}"', in_cmd)
        form = {"posix": "export {}={}", "fish": "set -gx {} {}", "csh": "setenv {} {}"}
        return [form[self.kind].format(name, shlex.quote(value))]

    def unset(self, name: str) -> list[str]:
        if self.kind in ("powershell", "cmd"):
            return self.either(f"$env:{name}=$null", f"set {name}=")
        form = {"posix": "unset {}", "fish": "set -e {}", "csh": "unsetenv {}"}
        return [form[self.kind].format(name)]

    def either(self, in_powershell: str, in_cmd: str) -> list[str]:
        """A Windows command that the two shells spell differently."""
        if self.kind != "powershell":
            return [in_cmd]
        return (
            [in_powershell, self.comment(f"in cmd: {in_cmd}")] if self.assumed else [in_powershell]
        )

    def comment(self, text: str) -> str:
        return f"rem {text}" if self.kind == "cmd" else f"# {text}"

    def program(self, path: str) -> str:
        """A path as the first word of a command."""
        if self.kind not in ("powershell", "cmd"):
            return shlex.quote(path)
        if _PLAIN_WORD.fullmatch(path):
            return path
        return f'"{path}"' if self.kind == "cmd" else "& '{}'".format(path.replace("'", "''"))


def usual_shell(system: System) -> Shell:
    """The shell to write for when the machine is another one."""
    return Shell("powershell", assumed=True) if system == "windows" else Shell("posix")


def current_shell(system: System, env: Mapping[str, str]) -> Shell:
    if system != "windows":
        name = PurePosixPath(env.get("SHELL", "")).name
        return Shell("fish" if name == "fish" else "csh" if name.endswith("csh") else "posix")
    if env.get("MSYSTEM"):
        return Shell("posix")
    # PowerShell adds the user's own module folder to PSModulePath; only cmd defines PROMPT.
    module_path = env.get("PSMODULEPATH") or env.get("PSModulePath", "")
    in_powershell = bool(re.search(r"(?i)\\Documents\\|\\Users\\", module_path))
    if env.get("PROMPT") and not in_powershell:
        return Shell("cmd")
    return Shell("powershell", assumed=not in_powershell or bool(env.get("PROMPT")))
