"""What `pr` needs of a forge."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, NamedTuple

from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.client import Client, Reply


class Repository(NamedTuple):
    path: str  # as the forge spells it today, also after a renaming
    id: int | None = None  # only GitLab needs it, for a fork

    @property
    def owner(self) -> str:
        return self.path.rpartition("/")[0]


class Route(NamedTuple):
    """From which branch into which."""

    source: Repository
    branch: str
    target: Repository
    base: str

    @property
    def is_from_fork(self) -> bool:
        return self.source.path != self.target.path


class PullRequest(NamedTuple):
    number: int
    url: str
    base: str
    body: str


class Forge(ABC):
    name: ClassVar[str]  # for --forge
    api_path: ClassVar[str]  # on a server of one's own
    token_variables: ClassVar[tuple[str, ...]]
    token_rights: ClassVar[str]
    most_bytes: ClassVar[int]  # in a description
    file_route: ClassVar[str]  # between a repository's address and a commit
    probe_path: ClassVar[str]  # tells the kind of forge, to a caller with no token

    def __init__(self, client: Client) -> None:
        self._client = client

    @staticmethod
    @abstractmethod
    def recognises(reply: Reply) -> bool:
        """Whether this kind of forge gives such a reply at `probe_path`."""

    @abstractmethod
    def repository(self, path: str) -> Repository: ...

    @abstractmethod
    def open_from(self, route: Route) -> Iterator[PullRequest]:
        """The open pull requests from the route's branch, into any base."""

    @abstractmethod
    def create(self, route: Route, title: str, body: str, draft: bool) -> str:
        """The new pull request's address."""

    @abstractmethod
    def describe(self, route: Route, number: int, body: str) -> None:
        """Replace a pull request's description."""


@contextmanager
def understood(api_url: str) -> Iterator[None]:
    """For calls to a forge. A reply of another shape comes from another kind of server."""
    try:
        yield
    except (LookupError, TypeError, AttributeError, ValueError):
        raise MigrateError(
            f"{api_url} does not answer as that kind of forge does. Check --forge and --api-url."
        ) from None
