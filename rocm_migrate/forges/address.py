"""Where a git remote's URL points."""

import ipaddress
import re
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from rocm_migrate.system.process import run

_SCP_LIKE = re.compile(r"(?:[^@/]+@)?(\[[^]/]+\]|[^:/\\]{2,}):(?!//)(.+)")  # C: is a drive
_WEB_PORTS = {"http": 80, "https": 443}
_WEB_HOSTS = {
    "www.github.com": "github.com",
    "ssh.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
}


class Address(NamedTuple):
    scheme: str  # "file" for a folder
    host: str
    port: int | None  # None for the scheme's usual one
    path: str  # without slashes at its ends, or `.git`

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Raises ValueError."""
        scheme, host, port, path = "file", "", None, url.replace("\\", "/")
        if "://" in url:
            parts = urlsplit(url)
            scheme, host, path = parts.scheme, parts.hostname or "", unquote(parts.path)
            port = None if parts.port == _WEB_PORTS.get(scheme) else parts.port
        elif match := _SCP_LIKE.fullmatch(url):
            scheme, host, path = "ssh", match[1].strip("[]").lower(), match[2]
        path = path.strip("/").removesuffix(".git").strip("/")
        return cls(scheme, _WEB_HOSTS.get(host, host), port, path)

    @property
    def is_web(self) -> bool:
        return self.scheme in _WEB_PORTS

    @property
    def origin(self) -> str:
        """The web server's address. The port of SSH says nothing about it."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        if not self.is_web:
            return f"https://{host}"
        return f"{self.scheme}://{host}" + (f":{self.port}" if self.port else "")

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    def without_alias(self) -> "Address":
        """With the real name of a `Host` in ~/.ssh/config. `ssh -G` connects to nothing."""
        if "ssh" not in self.scheme or self.host.startswith("-"):
            return self
        answer = run(["ssh", "-G", self.host], 10)
        match = re.search(r"^hostname (\S+)", answer.stdout, re.M)
        return self._replace(host=_WEB_HOSTS.get(match[1], match[1])) if match else self
