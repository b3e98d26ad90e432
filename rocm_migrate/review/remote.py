"""A git remote: its address, its branches, and a push that cannot lose anyone's commits."""

import os
import re

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.address import Address
from rocm_migrate.forges.site import is_public
from rocm_migrate.forges.tokens import Token
from rocm_migrate.system.caching import cached_property
from rocm_migrate.system.git import Git, GitFailure
from rocm_migrate.system.wording import shortened

_ALIAS = "rocm-migrate-push"
_TOKEN_HELPER = (
    '!f() { test "$1" != get || '
    "printf 'username=x-access-token\\npassword=%s\\n' \"$ROCM_MIGRATE_GIT_TOKEN\"; }; f"
)
_REFUSED_LOGIN = re.compile(
    r"Authentication failed|could not read (Username|Password)|error: 40[13]|HTTP 40[13]"
    r"|Permission denied|repository .*not found",
    re.IGNORECASE,
)
_ADVICE = (
    (
        r"stale info|cannot lock ref.* is at ",
        "Someone pushed to the branch just now, and their work is untouched. Run this again.",
    ),
    (
        r"protected|GH006|GH013|\[remote rejected\]",
        "The branch is protected, or a rule of the server forbids this push. Choose another "
        "branch with --branch, or a fork with --push-remote.",
    ),
    (r"error: 429|HTTP 429", "The rate limit is reached. Wait a minute, and run this again."),
    (
        _REFUSED_LOGIN.pattern,
        "Check the remote's URL, and that the token or git's own credentials give that access. "
        "Without the right to push, name your fork with --push-remote.",
    ),
    ("", "Check the network and the remote's URL, and run this again."),
)


class Remote:
    def __init__(self, git: Git, name: str | None, flag: str) -> None:
        """With no name it is `origin`, or the only remote."""
        names = git.run("remote").split()
        self.name = name or (names[0] if len(names) == 1 else "origin")
        if self.name not in names:
            advice = f"Give {flag} one of: {', '.join(names)}." if names else "Add one with git."
            raise MigrateError(f"{git.folder} has no remote named {self.name}. {advice}")
        self._git = git
        self._token: Token | None = None
        self._logins = [git]

    @cached_property
    def address(self) -> Address:
        """As git uses it, unless `insteadOf` or SSH's settings lead away from a forge's name."""
        try:
            written = Address.parse(self._setting("url"))
            if is_public(written.host):
                return written
            url = self._git.run("remote", "get-url", "--", self.name)
            used = Address.parse(url)
        except ValueError:
            raise MigrateError(
                f"the remote {self.name} has no valid URL. Fix it with `git remote set-url`."
            ) from None
        if not used.host:
            if written.host:
                return written
            # A folder's last two names stand for the owner and the repository, and `..` is neither.
            return used if "://" in url else Address.parse(os.path.abspath(self._git.folder / url))
        real = used.without_alias()
        return real if is_public(real.host) or "." not in used.host else used

    def check_pushes_to_itself(self) -> None:
        fetched, pushed = self.address, Address.parse(self._setting("pushurl"))
        here, there = (each.path.lower().split("/")[-2:] for each in (fetched, pushed))
        if pushed.path and here != there:
            raise MigrateError(
                f"{self.name} fetches from {fetched.path} and pushes to {pushed.path}. Add the "
                "repository to push to as a remote of its own, and name it with --push-remote."
            )

    def _setting(self, key: str) -> str:
        """The first value, as a remote may push to mirrors too."""
        values = self._git.answer("config", "--get-all", f"remote.{self.name}.{key}") or ""
        return values.partition("\n")[0]

    def offer(self, token: Token, server: str) -> None:
        """Log in with the token if that server asks, and else with git's own credentials."""
        helper = f"credential.{Address.parse(server).origin}.helper"
        # The empty value drops the user's helpers, which git would ask to store the token.
        with_token = self._git.using(
            (helper, ""), (helper, _TOKEN_HELPER), ROCM_MIGRATE_GIT_TOKEN=token.secret
        )
        self._token, self._logins = token, [with_token, self._git]

    def default_branch(self, timeout: float | None = None) -> str | None:
        """None if its HEAD names a branch that was never pushed."""
        listing = self._talk(
            "read", "ls-remote", "--symref", "--", self.name, "HEAD", timeout=timeout
        )
        match = re.match(r"ref: refs/heads/(\S+)", listing)
        return match[1] if match else None

    def fetch(self, branch: str, timeout: float | None = None) -> str | None:
        """The branch's newest commit, or None if there is no such branch. No ref is written."""
        ref = f"refs/heads/{branch}"
        listing = self._talk("read", "ls-remote", "--", self.name, ref, timeout=timeout)
        tips = {name: tip for tip, name in (row.split("\t") for row in listing.splitlines())}
        if ref in tips:
            quietly = ("--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--refmap=")
            self._talk("read", "fetch", *quietly, "--no-recurse-submodules", "--", self.name, ref)
        return tips.get(ref)

    def push(self, commit: str, branch: str, replacing: str | None) -> None:
        """Fails unless the branch is still at `replacing`, or still absent."""
        # Under its own name, the push would move the user's remote-tracking branch.
        keys = ("url", "pushurl", "proxy", "receivepack")
        settings = [(f"remote.{_ALIAS}.{k}", value) for k in keys if (value := self._setting(k))]
        self._logins = [git.using_secret(settings) for git in self._logins]
        ref = f"refs/heads/{branch}"
        only_this = ("--porcelain", "--no-follow-tags", "--no-recurse-submodules")
        lease = f"--force-with-lease={ref}:{replacing or ''}"
        self._talk(f"push {branch} to", "push", *only_this, lease, _ALIAS, f"{commit}:{ref}")

    def _talk(self, deed: str, *arguments: str, timeout: float | None = None) -> str:
        outputs = []
        for git in self._logins:
            try:
                return git.run(*arguments, timeout=timeout)
            except GitFailure as failure:
                outputs.append(failure.output)
                if not _REFUSED_LOGIN.search(failure.output):
                    break
        # With no credentials of the user's own, the reply to the token is more useful.
        output = outputs[0] if _REFUSED_LOGIN.search(outputs[-1]) else outputs[-1]
        advice = next(advice for sign, advice in _ADVICE if re.search(sign, output, re.IGNORECASE))
        said = shortened(self._token.hidden_in(output) if self._token else output, 600)
        raise MigrateError(f"cannot {deed} {self.name} ({said.rstrip('.')}). {advice}")
