"""Gitea and Forgejo, whose API is GitHub's with a few differences."""

from typing import Any

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.client import Reply
from rocm_migrate.forges.forge import Route
from rocm_migrate.forges.github import GitHub


class Gitea(GitHub):
    name = "gitea"
    api_path = "/api/v1"
    token_variables = ("GITEA_TOKEN", "FORGEJO_TOKEN")
    token_rights = "the `write:repository` scope"
    most_bytes = 65_535  # it states no limit; this fits a TEXT column of MySQL
    file_route = "src/commit"
    probe_path = "/version"

    @staticmethod
    def recognises(reply: Reply) -> bool:
        data = reply.data if isinstance(reply.data, dict) else {}
        # A server that is closed to guests says so instead.
        return "version" in data or "signed in user" in str(data.get("message"))

    def create(self, route: Route, title: str, body: str, draft: bool) -> str:
        # It would take the branch of that name in the target itself, and propose that.
        if route.is_from_fork and route.source.owner == route.target.owner:
            raise MigrateError(
                f"Gitea's API cannot open a pull request from {route.source.path}, because that "
                f"fork has the same owner as {route.target.path}. Leave out --push-remote."
            )
        return super().create(route, title, body, draft)

    def _filter(self, route: Route) -> dict[str, str | int]:
        return {"state": "open", "limit": 50}

    def _particulars(self, route: Route, title: str, draft: bool) -> dict[str, Any]:
        return {"title": f"WIP: {title}" if draft else title}
