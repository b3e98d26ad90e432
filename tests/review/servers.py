"""GitHub and GitLab on loopback: git's own HTTP server, and the part of each API that `pr` uses.

They follow GitHub's OpenAPI description (github/rest-api-description) and GitLab's `doc/api`:
its fields, statuses, errors, redirects and `Link` paging. A field that those lack is refused.
"""

import base64
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support import GIT_ENVIRONMENT, run

TOKEN = "s3cret-t0ken"
HANG_UP = "hang up"
HANG_UP_AFTERWARDS = "do it, and hang up"


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    data: bytes


@dataclass
class Pull:
    number: int
    source: int | None
    branch: str
    target: int
    base: str
    title: str = "Another change"
    body: str | None = None
    draft: bool = False
    is_open: bool = True


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        url = urlsplit(self.path)
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, data)
        reply = self.server.forge.answer(request)
        if reply in (HANG_UP, HANG_UP_AFTERWARDS):
            return
        status, headers, body = reply
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = serve

    def log_message(self, *_):
        pass


class Server:
    def __init__(self, folder):
        self.folder = folder
        self.repositories = []  # an id is an index in this list
        self.old_names = {}
        self.pulls = []
        self.requests = []
        self.faults = {}  # a pattern for "METHOD path", and its reply or a function, used once
        self.git_password = TOKEN
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.forge = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def host(self, path, project):
        """Put a copy of the project on the server, and give its URL."""
        project.git("clone", "-q", "--bare", "--template=", ".", self.folder / f"{path}.git")
        self.repositories.append(path)
        return f"{self.url}/{path}.git"

    def git(self, *arguments, repository=0, **options):
        folder = self.folder / f"{self.repositories[repository]}.git"
        return run("git", *arguments, cwd=folder, env=GIT_ENVIRONMENT, **options).stdout.strip()

    def add_pull(self, *fields, **named):
        self.pulls.append(Pull(len(self.pulls) + 1, *fields, **named))
        return self.pulls[-1]

    @property
    def writes(self):
        return [r for r in self.requests if r.method != "GET" and "upload-pack" not in r.path]

    def answer(self, request):
        self.requests.append(request)
        line = f"{request.method} {request.path}"
        fault = next((self.faults.pop(p) for p in list(self.faults) if re.search(p, line)), None)
        if callable(fault):
            fault = fault()
        if fault and fault != HANG_UP_AFTERWARDS:
            return fault
        if ".git/" in request.path:
            return self._git_over_http(request)
        if not request.path.startswith(f"{self.api_path}/"):
            return 404, {}, b"<html>Not found</html>"
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.unauthorised
        fields = json.loads(request.data or b"{}")
        assert not fields or request.headers["Content-Type"] == "application/json"
        reply = self.api(request, request.path.removeprefix(self.api_path), fields)
        return fault or reply

    def _git_over_http(self, request):
        login = base64.b64decode(request.headers.get("Authorization", "")[len("Basic ") :]).decode()
        pushes = "receive-pack" in request.path + request.query.get("service", "")
        if pushes and login.partition(":")[2] != self.git_password:
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "someone",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": urlencode(request.query),
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            **GIT_ENVIRONMENT,
        }
        served = run("git", "http-backend", env=variables, input=request.data, text=False)
        head, _, body = served.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
        return int(headers.pop("Status", "200")[:3]), headers, body

    def _page(self, request, pulls, usual_size):
        size = min(int(request.query.get("per_page", usual_size)), 100)
        page = int(request.query.get("page", 1))
        last = max(-(-len(pulls) // size), 1)
        numbers = {"first": 1, **({"next": page + 1} if page < last else {}), "last": last}
        links = ", ".join(
            f'<{self.url}{request.path}?{urlencode({**request.query, "page": n})}>; rel="{name}"'
            for name, n in numbers.items()
        )
        newest_first = pulls[::-1][(page - 1) * size : page * size]
        return 200, {"Link": links}, list(map(self.as_json, newest_first))

    def _has_branch(self, repository, branch):
        return self.git("branch", "--list", branch, repository=repository)

    def _is_proposed(self, *route):
        return any((p.source, p.branch, p.target, p.base) == route for p in self.pulls if p.is_open)


class GitHubServer(Server):
    api_path = "/api/v3"
    variable = "GH_ENTERPRISE_TOKEN"
    path = "acme/model"
    unauthorised = (401, {"X-GitHub-Request-Id": "1"}, {"message": "Bad credentials"})

    def api(self, request, path, fields):
        route = re.fullmatch(r"/repos/([^/]+/[^/]+)(/pulls)?(?:/(\d+))?", path)
        if route and route[1] in self.old_names:
            moved = f"{self.url}{self.api_path}/repos/{self.old_names[route[1]]}"
            return 301, {"Location": moved}, {"message": "Moved Permanently", "url": moved}
        if not route or route[1] not in self.repositories:
            return 404, {}, {"message": "Not Found"}
        target = self.repositories.index(route[1])
        if not route[2]:
            return 200, {}, self._repository(target)
        pulls = [pull for pull in self.pulls if pull.target == target]
        if request.method == "GET":
            assert set(request.query) <= {"state", "head", "base", "per_page", "page"}
            assert request.query["state"] == "open"
            head = request.query.get("head")
            chosen = [p for p in pulls if p.is_open and head in (None, self._label(p))]
            return self._page(request, chosen, 30)
        if len(fields.get("body", "")) > 65536:
            return self._invalid(code="custom", message="body is too long")
        if request.method == "POST":
            return self._create(target, **fields)
        assert request.method == "PATCH" and set(fields) <= {"title", "body"}
        [pull] = [pull for pull in pulls if pull.number == int(route[3])]
        vars(pull).update(fields)
        return 200, {}, self.as_json(pull)

    def _create(
        self,
        target,
        *,
        head,
        base,
        title,
        body=None,
        draft=False,
        head_repo=None,
        maintainer_can_modify=True,
    ):
        owner, _, branch = head.rpartition(":")
        source = target
        if head_repo:
            source = self.repositories.index(head_repo)
        elif owner:
            source = [path.split("/")[0] for path in self.repositories].index(owner)
        if not self._has_branch(source, branch):
            return self._invalid(code="invalid", field="head")
        if self._is_proposed(source, branch, target, base):
            return self._invalid(
                code="custom", message=f"A pull request already exists for {head}."
            )
        return (
            201,
            {},
            self.as_json(self.add_pull(source, branch, target, base, title, body, draft)),
        )

    def _invalid(self, **error):
        errors = [{"resource": "PullRequest", **error}]
        return 422, {}, {"message": "Validation Failed", "errors": errors, "documentation_url": ""}

    def _repository(self, number):
        return None if number is None else {"id": number, "full_name": self.repositories[number]}

    def _label(self, pull):
        return f"{self.repositories[pull.source or 0].split('/')[0]}:{pull.branch}"

    def link(self, pull):
        return f"{self.url}/{self.repositories[pull.target]}/pull/{pull.number}"

    def as_json(self, pull):
        return {
            "id": 9000 + pull.number,
            "number": pull.number,
            "html_url": self.link(pull),
            "title": pull.title,
            "body": pull.body,
            "head": {"ref": pull.branch, "repo": self._repository(pull.source)},
            "base": {"ref": pull.base, "repo": self._repository(pull.target)},
        }


class GitLabServer(Server):
    api_path = "/api/v4"
    variable = "GITLAB_TOKEN"
    path = "acme/vision/model"
    unauthorised = (401, {}, {"message": "401 Unauthorized"})

    def api(self, request, path, fields):
        route = re.fullmatch(r"/projects/([^/]+)(/merge_requests)?(?:/(\d+))?", path)
        if not route:
            return 404, {}, {"error": "404 Not Found"}
        name = self.repositories[int(route[1])] if route[1].isdecimal() else unquote(route[1])
        if name in self.old_names and request.method != "GET":
            return 405, {}, {"message": "Non GET methods are not allowed for moved projects"}
        if name in self.old_names:
            number = self.repositories.index(self.old_names[name])
            return 301, {"Location": f"{self.url}{self.api_path}/projects/{number}"}, b"Moved"
        if name not in self.repositories:
            return 404, {}, {"message": "404 Project Not Found"}
        project = self.repositories.index(name)
        if not route[2]:
            return 200, {}, {"id": project, "path_with_namespace": name}
        pulls = [pull for pull in self.pulls if pull.target == project]
        if request.method == "GET":
            assert set(request.query) <= {"state", "source_branch", "per_page", "page"}
            assert request.query["state"] == "opened"
            branch = request.query.get("source_branch")
            chosen = [pull for pull in pulls if pull.is_open and branch in (None, pull.branch)]
            return self._page(request, chosen, 20)
        if len(fields.get("description", "")) > 1_048_576:
            return 400, {}, {"message": {"description": ["is too long"]}}
        if request.method == "POST":
            return self._create(project, **fields)
        assert request.method == "PUT" and set(fields) == {"description"}
        [pull] = [pull for pull in pulls if pull.number == int(route[3])]
        pull.body = fields["description"].strip()
        return 200, {}, self.as_json(pull)

    def _create(
        self, source, *, source_branch, target_branch, title, description="", target_project_id=None
    ):
        target = source if target_project_id is None else target_project_id
        route = source, source_branch, target, target_branch
        if not self._has_branch(source, source_branch):
            return 400, {}, {"message": {"source_branch": ["does not exist"]}}
        if self._is_proposed(*route):
            return 409, {}, {"message": ["Another open merge request already exists"]}
        pull = self.add_pull(*route, title, description.strip(), title.startswith("Draft:"))
        return 201, {}, self.as_json(pull)

    def link(self, pull):
        return f"{self.url}/{self.repositories[pull.target]}/-/merge_requests/{pull.number}"

    def as_json(self, pull):
        return {
            "id": 9000 + pull.number,
            "iid": pull.number,
            "web_url": self.link(pull),
            "title": pull.title,
            "description": pull.body,
            "source_project_id": pull.source,
            "source_branch": pull.branch,
            "target_project_id": pull.target,
            "target_branch": pull.base,
        }
