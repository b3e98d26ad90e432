"""Pushes a proposal, and opens or updates its pull request. Each step is safe to repeat."""

from collections.abc import Callable
from functools import partial

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.client import NotFound
from rocm_migrate.forges.forge import PullRequest, Repository, Route, understood
from rocm_migrate.forges.site import Site
from rocm_migrate.review.branch import Standing
from rocm_migrate.review.description import title
from rocm_migrate.review.proposal import Proposal
from rocm_migrate.review.pull_request_body import pull_request_body
from rocm_migrate.review.remote import Remote
from rocm_migrate.system.wording import counted


class Publisher:
    def __init__(
        self, site: Site, remote: Remote, push_remote: Remote, say: Callable[[str], None]
    ) -> None:
        """Logs in at once, so that a bad token is found before any work is done."""
        self._site = site
        self._push_remote = push_remote
        self._say = say
        token = site.token()
        self._forge = site.connect(token)
        paths = [site.repository_path(each.address) for each in (remote, push_remote)]
        try:
            with understood(site.api_url):
                found = {path: self._forge.repository(path) for path in dict.fromkeys(paths)}
        except NotFound:
            if paths[0] != paths[1]:
                raise
            # Without a fork the lookup only follows a renaming, and a gateway may not pass it on.
            # If the repository is not there, the list of pull requests says so before any push.
            found = {paths[0]: Repository(paths[0])}
        self._target, self._source = (found[path] for path in paths)
        for each in (remote, push_remote):
            each.offer(token, site.web_url)

    def publish(self, proposal: Proposal, branch: str, draft: bool) -> str | None:
        """The pull request's address, or None if there is nothing to propose."""
        route = Route(self._source, branch, self._target, proposal.base.name)
        if branch == route.base and not route.is_from_fork:
            raise MigrateError(f"--branch {branch} is the base itself. Choose another name.")
        existing = self._existing(route)
        if not proposal.steps:
            if existing:
                self._say(f"{existing.url} is still open, though this run has nothing to add.")
            return None

        tip = self._push_remote.fetch(branch)
        standing = proposal.commits.standing(tip)
        if standing is Standing.DIVERGED:
            where = f" ({existing.url})" if existing else ""
            raise MigrateError(
                f"the branch {branch} on {self._push_remote.name}{where} has commits that a person "
                "made or changed, so it was left as it is. Run `rocm-migrate apply` on that branch "
                "and push it yourself, choose another with --branch, or delete it to start again."
            )
        if tip is None or standing is Standing.REPLACEABLE:
            replacing, tip = tip, proposal.commits.make(sign=True)
            self._push_remote.push(tip, branch, replacing)
            commits = counted(len(proposal.steps), "commit")
            self._say(f"Pushed {commits} to {branch} on {self._push_remote.name}.")
        else:
            self._say(f"The branch {branch} has these changes already.")
        if existing and standing is Standing.CONTINUED:
            self._say("A person has added commits, so the pull request was left as it is.")
            return existing.url
        return self._describe(proposal, route, tip, existing, draft)

    def _existing(self, route: Route) -> PullRequest | None:
        with understood(self._site.api_url):
            found = list(self._forge.open_from(route))
        for other in found:
            if other.base != route.base:
                raise MigrateError(
                    f"the branch {route.branch} is proposed for {other.base} in {other.url}, which "
                    "a push would change. Give that --base, or choose another --branch."
                )
        return found[0] if found else None

    def _describe(
        self, proposal: Proposal, route: Route, tip: str, existing: PullRequest | None, draft: bool
    ) -> str:
        link = partial(self._site.line_url, route.source.path, tip)
        earlier = existing.body if existing else ""
        limit = self._site.kind.most_bytes
        body = pull_request_body(
            proposal.port, proposal.steps, link, limit, earlier, proposal.verified
        )
        with understood(self._site.api_url):
            if existing is None:
                url = self._forge.create(route, title(proposal.port), body, draft)
                self._say("Opened the pull request:")
                return url
            if body != earlier:
                self._forge.describe(route, existing.number, body)
        self._say("The pull request is up to date:")
        return existing.url
