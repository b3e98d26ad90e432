"""JSON over HTTP with one server. The token is never sent elsewhere or shown in a message."""

import json
import math
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Mapping
from email.message import Message
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlencode, urljoin, urlsplit

from rocm_migrate import __version__
from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.address import Address
from rocm_migrate.forges.tokens import Token
from rocm_migrate.system.git import without_credentials
from rocm_migrate.system.wording import counted, shortened, visible

_NEXT_PAGE = re.compile(r'<([^>]*)>\s*;\s*rel="?next\b')
_REDIRECTS = (301, 302, 307, 308)
_MOST_REDIRECTS = 5
_RESUME = "run this again: it continues from where it stopped"


class Reply(NamedTuple):
    status: int
    headers: Message
    data: Any  # None unless it is JSON


class NotFound(MigrateError):
    """The server answered 404."""


class Invalid(MigrateError):
    """The server answered 422."""


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """urllib would take the token along to any host."""


class Client:
    def __init__(
        self, url: str, token: Token | None = None, rights: str = "", timeout: float = 60
    ) -> None:
        """`rights` says what the token must be allowed to do."""
        self._url = url
        self._token = token
        self._rights = rights
        self._timeout = timeout
        address = Address.parse(url)
        self._origin = address.origin
        proxies = urllib.request.ProxyHandler({} if address.is_loopback else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)

    def call(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        return self._checked(method, path, body).data

    def pages(self, path: str, query: Mapping[str, str | int]) -> Iterator[Any]:
        """The items of a list, page after page."""
        asked = set()
        page = urlencode(query)
        while page not in asked:
            asked.add(page)
            reply = self._checked("GET", f"{path}?{page}", None)
            yield from reply.data
            # Only the query is taken, as a server behind a proxy may not know its own name.
            if link := _NEXT_PAGE.search(", ".join(reply.headers.get_all("Link", []))):
                page = urlsplit(link[1]).query

    def send(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Reply:
        """The reply, whatever its status."""
        url = self._url + path
        for _ in range(_MOST_REDIRECTS):
            reply = self._exchange(method, url, body)
            if reply.status not in _REDIRECTS or method != "GET":
                break
            url = urljoin(url, reply.headers.get("Location", ""))
            if Address.parse(url).origin != self._origin:
                break
        return reply

    def _exchange(self, method: str, url: str, body: Mapping[str, Any] | None) -> Reply:
        headers = {"Accept": "application/json", "User-Agent": f"rocm-migrate/{__version__}"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token.secret}"
        if body is not None:
            headers["Content-Type"] = "application/json"
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers, method=method)
        try:
            try:
                response = self._opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                return Reply(response.status, response.headers, _parsed(response.read()))
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, urllib.error.URLError) else error
            remedy = (
                "Set SSL_CERT_FILE to the certificate of the authority that signed it"
                if isinstance(cause, ssl.SSLCertVerificationError)
                else "Check the network"
            )
            raise MigrateError(
                f"the connection to {self._origin} failed ({self._quoted(str(cause))}). "
                f"{remedy}, and {_RESUME}."
            ) from None

    def _checked(self, method: str, path: str, body: Mapping[str, Any] | None) -> Reply:
        reply = self.send(method, path, body)
        if reply.status >= 300:
            kind = {404: NotFound, 422: Invalid}.get(reply.status, MigrateError)
            raise kind(self._explained(reply, f"{method} {path.partition('?')[0]}"))
        if reply.data is None:
            raise MigrateError(f"{self._url} does not answer in JSON. Check --api-url.")
        return reply

    def _explained(self, reply: Reply, request: str) -> str:
        status, server = reply.status, self._origin
        words = self._quoted("; ".join(dict.fromkeys(_complaints(reply.data))))
        said = f"HTTP {status}: {words}" if words else f"HTTP {status}"
        token = f"the token from {self._token.source}" if self._token else "a guest"
        if status < 400:
            target = self._quoted(reply.headers.get("Location", "another address"))
            return (
                f"{server} redirects to {target}, and the token is not sent on. If the forge has "
                "moved, correct the remote's URL or --api-url."
            )
        if status == 429 or (status == 403 and _is_rate_limit(reply.headers, words)):
            wait = _time_to_wait(reply.headers)
            return f"the rate limit of {server} is reached ({said}). Wait {wait}, and {_RESUME}."
        if status == 401:
            return (
                f"{server} refused {token} ({said}). It may have expired, or be for another "
                f"server. Make one with {self._rights}."
            )
        if status == 403:
            return (
                f"{server} does not allow {request} with {token} ({said}). It needs "
                f"{self._rights}. Fix that, and {_RESUME}."
            )
        if status == 404:
            return (
                f"{server} found nothing for {request} ({said}). Check the remote's URL and "
                f"--api-url, that {token} reaches the repository, and that it takes pull requests."
            )
        if status >= 500:
            return f"{server} has an internal error ({said}). Wait a little, and {_RESUME}."
        return f"{server} refused {request} ({said}). Fix that, and {_RESUME}."

    def _quoted(self, text: str) -> str:
        text = self._token.hidden_in(text) if self._token else text
        return shortened(visible(without_credentials(text)), 400).rstrip(".")


def _parsed(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return None


def _complaints(data: Any) -> Iterator[str]:
    """The sentences in an error, which each forge nests in its own way."""
    if isinstance(data, str) and data:
        yield data
    elif isinstance(data, list):
        for item in data:
            yield from _complaints(item)
    elif isinstance(data, dict):
        keys = [key for key in ("message", "errors", "error", "error_description") if key in data]
        if keys:
            yield from _complaints([data[key] for key in keys])
        elif "field" in data:
            yield f"{data['field']} is {data.get('code')}"
        else:
            yield from (f"{key} {text}" for key in data for text in _complaints(data[key]))


def _is_rate_limit(headers: Message, words: str) -> bool:
    spent = headers.get("X-RateLimit-Remaining") == "0"
    return spent or "Retry-After" in headers or "rate limit" in words.lower()


def _time_to_wait(headers: Message) -> str:
    seconds = 60.0
    after = headers.get("Retry-After", "")
    reset = headers.get("X-RateLimit-Reset", "")
    if after.isdecimal():
        seconds = int(after)
    elif reset.isdecimal() and headers.get("X-RateLimit-Remaining") == "0":
        seconds = int(reset) - time.time()
    return counted(max(math.ceil(seconds / 60), 1), "minute")
