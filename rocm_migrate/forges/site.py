"""From a remote's address to the forge behind it, and the token that may go there."""

import os
from dataclasses import dataclass
from urllib.parse import quote

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.address import Address
from rocm_migrate.forges.client import Client
from rocm_migrate.forges.forge import Forge
from rocm_migrate.forges.gitea import Gitea
from rocm_migrate.forges.github import GitHub
from rocm_migrate.forges.gitlab import GitLab
from rocm_migrate.forges.tokens import Token, find_token
from rocm_migrate.system.git import without_credentials

KINDS: dict[str, type[Forge]] = {kind.name: kind for kind in (Gitea, GitLab, GitHub)}
_PUBLIC = {"github.com": GitHub, "gitlab.com": GitLab, "codeberg.org": Gitea, "gitea.com": Gitea}
_ENTERPRISE_VARIABLES = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")


@dataclass(frozen=True)
class Site:
    kind: type[Forge]
    api_url: str
    is_named: bool  # the user named it, so we do not rely on the server's own claim

    @property
    def web_url(self) -> str:
        if self.api_url.endswith(self.kind.api_path):
            return self.api_url.removesuffix(self.kind.api_path)
        return self.api_url.replace("://api.", "://", 1)

    def repository_path(self, address: Address) -> str:
        if self.kind is GitLab and address.host:  # its groups nest
            folder = Address.parse(self.web_url).path
            path = address.path.removeprefix(f"{folder}/") if address.is_web else address.path
        else:
            path = "/".join(address.path.split("/")[-2:])
        if "/" not in path:
            raise MigrateError(
                f"the remote's URL ends in `{path}`, and not in OWNER/REPOSITORY. Correct it with "
                "`git remote set-url`, or choose another with --remote."
            )
        return path

    def line_url(self, repository: str, commit: str, path: str, line: int) -> str:
        route = f"{repository}/{self.kind.file_route}/{commit}/{path}"
        return f"{self.web_url}/{quote(route, errors='surrogateescape')}#L{line}"

    def token(self) -> Token:
        variables, gh_host, hint = self.kind.token_variables, None, ""
        if self.kind is GitHub:
            gh_host = Address.parse(self.web_url).origin.partition("://")[2]
            hint = f", or run `gh auth login --hostname {gh_host}`"
            if not _is_github_cloud(gh_host):
                # GH_TOKEN is most often for github.com, so the server's own claim is not enough.
                trusted = self.is_named or os.environ.get("GH_HOST") == gh_host
                variables = (*_ENTERPRISE_VARIABLES, *(variables if trusted else ()))
                hint += "" if trusted else ". With --forge github, GH_TOKEN is used too"
        token = find_token(variables, gh_host)
        if token is None:
            raise MigrateError(
                f"there is no token for {self.web_url}. Make one with {self.kind.token_rights}, "
                f"and set {' or '.join(variables)}{hint}. --dry-run needs none."
            )
        return token

    def connect(self, token: Token) -> Forge:
        return self.kind(Client(self.api_url, token, self.kind.token_rights))


def is_public(host: str) -> bool:
    return host in _PUBLIC or _is_github_cloud(host)


def _is_github_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith(".ghe.com")


def locate(address: Address, forge: str | None, api_url: str | None) -> Site:
    """The flags decide, then a well-known host, then the server's reply without a token."""
    kind = KINDS[forge] if forge else _known_kind(address.host)
    if api_url:
        return _site_at(api_url, kind if forge else None, kind)
    if not address.host:
        raise MigrateError(
            "the remote is a folder, and not on a forge. Choose another with --remote, "
            "or give --forge and --api-url."
        )
    if address.scheme == "http" and not address.is_loopback:
        raise MigrateError(
            f"{address.origin} is not encrypted, so others could read the token. Use https in the "
            "remote's URL, or give --api-url to send it anyway."
        )
    if kind:
        return Site(kind, _api_url(kind, address), is_named=True)
    return _probed(address)


def _known_kind(host: str) -> type[Forge] | None:
    return GitHub if _is_github_cloud(host) else _PUBLIC.get(host)


def _site_at(api_url: str, named: type[Forge] | None, usual: type[Forge] | None) -> Site:
    try:
        address = Address.parse(api_url)
    except ValueError:
        address = None
    if not (address and address.is_web and address.host) or "@" in api_url:
        raise MigrateError(
            f"--api-url {without_credentials(api_url)} must look like https://HOST/api/v3, "
            "with no user name or password."
        )
    url = f"{address.origin}/{quote(address.path)}".rstrip("/")
    by_path = (kind for kind in KINDS.values() if url.endswith(kind.api_path))
    kind = named or next(by_path, None) or _known_kind(address.host.removeprefix("api.")) or usual
    if kind is None:
        raise MigrateError(f"cannot tell which kind of forge {url} is. Give --forge.")
    # GitHub alone has an API at the top of a host.
    complete = address.path or kind is GitHub
    return Site(kind, url if complete else url + kind.api_path, is_named=True)


def _api_url(kind: type[Forge], address: Address) -> str:
    if kind is GitHub and _is_github_cloud(address.host):
        return f"https://api.{address.host}"
    # Gitea may be served from a folder. On GitLab that would read as a group.
    folders = address.path.split("/")[:-2] if kind is Gitea and address.is_web else []
    return "/".join([address.origin, *map(quote, folders)]) + kind.api_path


def _probed(address: Address) -> Site:
    for kind in KINDS.values():
        url = _api_url(kind, address)
        try:
            reply = Client(url, timeout=15).send("GET", kind.probe_path)
        except MigrateError as error:
            raise MigrateError(
                f"{error} If the forge's API is elsewhere, give --api-url."
            ) from None
        if kind.recognises(reply):
            return Site(kind, url, is_named=False)
    raise MigrateError(
        f"cannot tell which kind of forge {address.origin} is. "
        f"Give --forge {'|'.join(sorted(KINDS))}, and --api-url if its API is elsewhere."
    )
