"""What `rocm-migrate pr` does, apart from its flags so that `--help` need not load it."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from rocm_migrate.cli.apply import say
from rocm_migrate.cli.session import analyse_paths, show_patch, warn_skipped
from rocm_migrate.engine.git import repository_root, uncommitted
from rocm_migrate.engine.patch import render_patch
from rocm_migrate.errors import MigrateError
from rocm_migrate.forges.site import KINDS, Site, locate
from rocm_migrate.reports.plain_text import visible
from rocm_migrate.review.description import title
from rocm_migrate.review.git_process import Git
from rocm_migrate.review.mailbox import render_mail
from rocm_migrate.review.proposal import (
    Base,
    Proposal,
    check_branch_name,
    default_branch_name,
    with_own_settings,
)
from rocm_migrate.review.publishing import Publisher
from rocm_migrate.review.pull_request_body import pull_request_body
from rocm_migrate.review.remote import Remote, Unreachable
from rocm_migrate.review.summary import summary
from rocm_migrate.review.worktree import temporary_worktree

_DRY_RUN_PATIENCE = 20  # seconds, before the checkout's own copy of the base has to do


class Request(NamedTuple):
    path: str
    dry_run: bool
    draft: bool
    base: str | None
    branch: str | None
    remote: str | None
    push_remote: str | None
    forge: str | None
    api_url: str | None


def run(request: Request, flags: Mapping[str, Any]) -> None:
    place = Path(request.path).resolve()
    root = _root_of(place, request.path)
    path = "/".join(place.relative_to(root).parts)
    flags = with_own_settings(flags, place if place.is_dir() else place.parent, root)
    with temporary_worktree(root) as worktree:
        git = worktree.repository
        check_branch_name(git, "--base", request.base)
        check_branch_name(git, "--branch", request.branch)
        remote, push_remote = _remotes(git, request)
        if request.dry_run:
            site, publisher = _site_if_known(remote, request), None
            base = _base_even_offline(git, remote, request)
        else:
            site = locate(remote.address, request.forge, request.api_url)
            publisher = Publisher(site, remote, push_remote, say)
            base = Base.fetched(remote, request.base)

        say(f"Porting {remote.name}/{base.name} at {base.commit[:12]}.")
        same_index = git.answer("diff-index", "--quiet", "--cached", base.commit, "--") is not None
        if not same_index or uncommitted(root):
            say("Your checkout differs from it, and what has not been pushed there is left out.")
        proposal = Proposal.make(worktree, base, path, lambda at: analyse_paths([at], flags))
        port = proposal.port
        warn_skipped([*port.analysis.skipped, *port.plan.skipped])
        for line in summary(port, render_patch(port.plan.changes), "The commits change"):
            say(line)

        branch = request.branch or default_branch_name(base.name, path)
        if publisher:
            if url := publisher.publish(proposal, branch, request.draft):
                click.echo(visible(url))
        elif proposal.steps:
            heading = (
                f"Title: {title(port)}{' (a draft)' if request.draft else ''}",
                f"From: {push_remote.name}/{branch} ({push_remote.address.path})",
                f"Into: {remote.name}/{base.name} ({remote.address.path})",
            )
            click.echo("\n".join(map(visible, heading)).encode() + b"\n")
            _show(proposal, site, push_remote)
            say("Nothing was pushed or opened. Run this again without --dry-run to do that.")


def _root_of(place: Path, given: str) -> Path:
    if not place.exists():
        raise MigrateError(f"{given}: no such file or folder. Give the path of the project.")
    root = repository_root(place)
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


def _site_if_known(remote: Remote, request: Request) -> Site | None:
    try:
        return locate(remote.address, request.forge, request.api_url)
    except MigrateError as error:
        say(f"warning: a real run would stop here: {error}")
        return None


def _base_even_offline(git: Git, remote: Remote, request: Request) -> Base:
    try:
        return Base.fetched(remote, request.base, _DRY_RUN_PATIENCE)
    except Unreachable as error:
        base = Base.last_seen(git, remote, request.base)
        if base is None:
            raise
        say(f"warning: using the checkout's own copy of {base.name}, as git {error}")
        return base


def _show(proposal: Proposal, site: Site | None, push_remote: Remote) -> None:
    link, limit = None, min(kind.most_bytes for kind in KINDS.values())
    if site:
        repository = site.repository_path(push_remote.address)
        link = partial(site.line_url, repository, proposal.commits.make(sign=False))
        limit = site.kind.most_bytes
    click.echo(pull_request_body(proposal.port, proposal.steps, link, limit).encode() + b"\n")
    for number, step in enumerate(proposal.steps, 1):
        show_patch(render_mail(step, number, len(proposal.steps)))
