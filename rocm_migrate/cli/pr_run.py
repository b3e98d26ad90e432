"""What `rocm-migrate pr` does, apart from its flags so that `--help` need not load it."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from rocm_migrate.cli.patch_output import Part, show_patch
from rocm_migrate.cli.session import analyse_paths, say
from rocm_migrate.cli.summary import say_summary
from rocm_migrate.cli.verification import run_verification
from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.site import KINDS, Site, locate
from rocm_migrate.review.description import title
from rocm_migrate.review.mail import mail_head
from rocm_migrate.review.proposal import (
    Base,
    Proposal,
    check_branch_name,
    with_own_settings,
)
from rocm_migrate.review.publishing import Publisher
from rocm_migrate.review.pull_request_body import pull_request_body
from rocm_migrate.review.remote import Remote
from rocm_migrate.review.worktree import Worktree, temporary_worktree
from rocm_migrate.system.git import Git, repository_root, uncommitted
from rocm_migrate.system.wording import visible
from rocm_migrate.verify import report
from rocm_migrate.verify.markdown import as_list_items
from rocm_migrate.verify.request import Request as Checks

_DRY_RUN_FETCH_SECONDS = 20  # after this, the checkout's own copy of the base is used
_WOULD_STOP = "warning: a real run would stop here:"


class Request(NamedTuple):
    path: str
    dry_run: bool
    full: bool
    draft: bool
    base: str | None
    branch: str | None
    remote: str | None
    push_remote: str | None
    forge: str | None
    api_url: str | None


def run(request: Request, flags: Mapping[str, Any], checks: Checks | None) -> None:
    target = Path(request.path).resolve()
    root = _root_of(target, request.path)
    path = "/".join(target.relative_to(root).parts)
    flags = with_own_settings(flags, target if target.is_dir() else target.parent, root)
    with temporary_worktree(root) as worktree:
        git = worktree.repository
        check_branch_name(git, "--base", request.base)
        check_branch_name(git, "--branch", request.branch)
        propose = partial(_propose, worktree, root, path, flags, checks)
        (_preview if request.dry_run else _publish)(git, request, propose)


def _propose(
    worktree: Worktree,
    root: Path,
    path: str,
    flags: Mapping[str, Any],
    checks: Checks | None,
    base: Base,
) -> Proposal:
    say(f"Porting {base.name} at {base.commit[:12]}.")
    differences = ("diff-index", "--quiet", "--cached", base.commit, "--")
    if worktree.repository.answer(*differences) is None or uncommitted(root):
        say("Your checkout differs from that commit. Your local changes are not ported.")
    proposal = Proposal.make(worktree, base, path, lambda at: analyse_paths([at], flags))
    say_summary(proposal.port, "The commits change", as_commits=True)
    if not checks or not proposal.steps:
        return proposal
    tokens = [name for name in os.environ if name.endswith("_TOKEN")]
    result = run_verification(proposal.port, replace(checks, withheld=tokens))
    for line in report.as_text(result).splitlines():
        say(line)
    return replace(proposal, verified=as_list_items(result))


def _publish(git: Git, request: Request, propose: Callable[[Base], Proposal]) -> None:
    remote, push_remote = _remotes(git, request)
    site = locate(remote.address, request.forge, request.api_url)
    publisher = Publisher(site, remote, push_remote, say)
    proposal = propose(Base.fetched(git, remote, request.base))
    if url := publisher.publish(proposal, request.branch or proposal.usual_branch, request.draft):
        click.echo(visible(url))


def _preview(git: Git, request: Request, propose: Callable[[Base], Proposal]) -> None:
    """Needs no token, network or remote: it warns where a real run would stop."""
    remote = push_remote = site = base = None
    if request.remote or request.push_remote or git.run("remote"):
        remote, push_remote = _remotes(git, request)
        with _as_warning():
            site = locate(remote.address, request.forge, request.api_url)
        with _as_warning():
            base = Base.fetched(git, remote, request.base, _DRY_RUN_FETCH_SECONDS)
    else:
        say(f"{_WOULD_STOP} the repository has no remote. Add one with `git remote add`.")
    if base is None:
        base = Base.last_seen(git, remote, request.base)
        say(f"warning: using the checkout's own copy of {base.name}")

    proposal = propose(base)
    if not proposal.steps:
        return
    heading = (
        f"Title: {title(proposal.port)}{' (a draft)' if request.draft else ''}",
        f"From: {_branch_of(push_remote, request.branch or proposal.usual_branch)}",
        f"Into: {_branch_of(remote, base.name)}",
    )
    body = _body(proposal, site, push_remote)
    parts: list[Part] = ["\n".join([*map(visible, heading), "", body, "\n"])]
    for number, step in enumerate(proposal.steps, 1):
        parts += [mail_head(step, number, len(proposal.steps)), step.changes]
    show_patch(proposal.port.project, *parts, full=request.full)
    say("Nothing was pushed or opened. Run this again without --dry-run to do that.")


def _root_of(target: Path, given: str) -> Path:
    if not target.exists():
        raise MigrateError(f"{given}: no such file or folder. Give the path of the project.")
    root = repository_root(target)
    if root is None:
        raise MigrateError(
            f"{given} is not in a git repository. Clone the project, or make patches with "
            "`rocm-migrate apply --patch-dir DIR`."
        )
    return root


def _remotes(git: Git, request: Request) -> tuple[Remote, Remote]:
    remote = Remote(git, request.remote, "--remote")
    fork = Remote(git, request.push_remote, "--push-remote") if request.push_remote else remote
    hosts = {remote.address.host, fork.address.host} - {""}
    if len(hosts) > 1:
        raise MigrateError(
            f"{remote.name} is on {remote.address.host} and {fork.name} on {fork.address.host}. "
            "Give --push-remote a fork on the same forge."
        )
    fork.check_pushes_to_itself()
    return remote, fork


@contextmanager
def _as_warning() -> Iterator[None]:
    try:
        yield
    except MigrateError as error:
        say(f"{_WOULD_STOP} {error}")


def _branch_of(remote: Remote | None, branch: str) -> str:
    return f"{remote.name}/{branch} ({remote.address.path})" if remote else branch


def _body(proposal: Proposal, site: Site | None, push_remote: Remote | None) -> str:
    link, limit = None, min(kind.most_bytes for kind in KINDS.values())
    if site and push_remote:
        repository = site.repository_path(push_remote.address)
        link = partial(site.line_url, repository, proposal.commits.make(sign=False))
        limit = site.kind.most_bytes
    return pull_request_body(proposal.port, proposal.steps, link, limit, verified=proposal.verified)
