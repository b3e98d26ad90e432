"""GitHub and GitHub Enterprise."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from rocm_migrate.forges.client import Invalid, Reply
from rocm_migrate.forges.forge import Forge, PullRequest, Repository, Route


class GitHub(Forge):
    name = "github"
    api_path = "/api/v3"
    token_variables = ("GH_TOKEN", "GITHUB_TOKEN")
    token_rights = "write access to contents and pull requests (the `repo` scope)"
    most_bytes = 65_536
    file_route = "blob"
    probe_path = "/meta"

    @staticmethod
    def recognises(reply: Reply) -> bool:
        return any(name.lower().startswith("x-github-") for name in reply.headers)

    def repository(self, path: str) -> Repository:
        data = self._client.call("GET", f"/repos/{quote(path)}")
        return Repository(data["full_name"])

    def open_from(self, route: Route) -> Iterator[PullRequest]:
        for data in self._client.pages(self._pulls(route), self._filter(route)):
            if _is_from(data["head"], route):
                yield _pull_request(data)

    def create(self, route: Route, title: str, body: str, draft: bool) -> str:
        head = f"{route.source.owner}:{route.branch}" if route.is_from_fork else route.branch
        fields: dict[str, Any] = {"head": head, "base": route.base, "body": body}
        fields |= self._particulars(route, title, draft)
        try:
            created = self._client.call("POST", self._pulls(route), fields)
        except Invalid as error:
            # GitHub lets maintainers edit by default, which some tokens and forks cannot grant.
            if not (route.is_from_fork and re.search("(?i)fork.collab", str(error))):
                raise
            fields["maintainer_can_modify"] = False
            created = self._client.call("POST", self._pulls(route), fields)
        return str(created["html_url"])

    def describe(self, route: Route, number: int, body: str) -> None:
        self._client.call("PATCH", f"{self._pulls(route)}/{number}", {"body": body})

    def _pulls(self, route: Route) -> str:
        return f"/repos/{quote(route.target.path)}/pulls"

    def _filter(self, route: Route) -> dict[str, str | int]:
        return {"state": "open", "head": f"{route.source.owner}:{route.branch}", "per_page": 100}

    def _particulars(self, route: Route, title: str, draft: bool) -> dict[str, Any]:
        fields: dict[str, Any] = {"title": title, "draft": draft}
        if route.is_from_fork and route.source.owner == route.target.owner:
            fields["head_repo"] = route.source.path
        return fields


def _is_from(head: Any, route: Route) -> bool:
    """The filter does not tell one owner's forks apart, and a deleted fork is null."""
    path = (head["repo"] or {}).get("full_name", "") if "repo" in head else route.source.path
    return (path.lower(), head["ref"]) == (route.source.path.lower(), route.branch)


def _pull_request(data: Any) -> PullRequest:
    body = data.get("body") or ""
    return PullRequest(data["number"], data["html_url"], data["base"]["ref"], body)
