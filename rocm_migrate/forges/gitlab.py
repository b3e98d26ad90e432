"""GitLab, where a pull request is called a merge request."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from rocm_migrate.forges.client import Reply
from rocm_migrate.forges.forge import Forge, PullRequest, Repository, Route


class GitLab(Forge):
    name = "gitlab"
    api_path = "/api/v4"
    token_variables = ("GITLAB_TOKEN",)
    token_rights = "the `api` scope, for a user with the Developer role"
    most_bytes = 1_048_576
    file_route = "-/blob"
    probe_path = "/version"

    @staticmethod
    def recognises(reply: Reply) -> bool:
        return "X-Gitlab-Meta" in reply.headers or reply.data == {"message": "401 Unauthorized"}

    def repository(self, path: str) -> Repository:
        data = self._client.call("GET", _project(path))
        return Repository(data["path_with_namespace"], data["id"])

    def open_from(self, route: Route) -> Iterator[PullRequest]:
        query = {"state": "opened", "source_branch": route.branch, "per_page": "100"}
        for data in self._client.pages(_requests_of(route.target), query):
            source = route.source.id if route.is_from_fork else data.get("target_project_id")
            if (data.get("source_project_id"), data["source_branch"]) == (source, route.branch):
                yield _pull_request(data)

    def create(self, route: Route, title: str, body: str, draft: bool) -> str:
        fields: dict[str, Any] = {
            "source_branch": route.branch,
            "target_branch": route.base,
            "title": f"Draft: {title}" if draft else title,
            "description": body,
        }
        if route.is_from_fork:  # it is made in the fork, and then lives in the target
            fields["target_project_id"] = route.target.id
        return str(self._client.call("POST", _requests_of(route.source), fields)["web_url"])

    def describe(self, route: Route, number: int, body: str) -> None:
        self._client.call("PUT", f"{_requests_of(route.target)}/{number}", {"description": body})


def _project(path: str) -> str:
    return f"/projects/{quote(path, safe='')}"


def _requests_of(project: Repository) -> str:
    return f"{_project(project.path)}/merge_requests"


def _pull_request(data: Any) -> PullRequest:
    body = data.get("description") or ""
    return PullRequest(data["iid"], data["web_url"], data["target_branch"], body)
