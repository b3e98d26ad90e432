"""A step as the mail that `git format-patch` writes and `git am` reads."""

from collections.abc import Iterator, Sequence

from rocm_migrate.engine.patch import render_patch, statistics
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.review.series import AUTHOR_EMAIL, AUTHOR_NAME, Step
from rocm_migrate.system.wording import counted, visible

# The date is git's own constant. With no Date header, a commit is dated when it is applied.
MAIL_START = f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nFrom: {AUTHOR_NAME} <{AUTHOR_EMAIL}>\n"
_WIDEST_BAR = 14
_WIDEST_NAME = 54


def render_mail(step: Step, number: int, total: int) -> bytes:
    return mail_head(step, number, total).encode() + step.patch


def mail_head(step: Step, number: int, total: int) -> str:
    """All of the mail before its patch."""
    return (
        f"{MAIL_START}Subject: [PATCH {number}/{total}] {step.subject}\n"
        "MIME-Version: 1.0\n"
        "Content-Type: text/plain; charset=UTF-8\n"
        "Content-Transfer-Encoding: 8bit\n"
        f"\n{step.body}---\n{''.join(_diffstat(step.changes))}\n"
    )


def _diffstat(changes: Sequence[FileChange]) -> Iterator[str]:
    counts = {visible(c.path): statistics(render_patch([c])) for c in changes}
    width = min(max(map(len, counts)), _WIDEST_NAME)
    most = max(count.added + count.removed for count in counts.values())
    scale = _WIDEST_BAR / max(most, _WIDEST_BAR)
    for path, (_, added, removed) in counts.items():
        bars = (mark * max(round(n * scale), n > 0) for mark, n in (("+", added), ("-", removed)))
        name = path if len(path) <= width else f"...{path[3 - width :]}"
        yield f" {name:{width}} | {added + removed:{len(str(most))}} {''.join(bars)}\n"
    added = sum(count.added for count in counts.values())
    removed = sum(count.removed for count in counts.values())
    totals = [f"{counted(len(changes), 'file')} changed"]
    totals += [f"{counted(added, 'insertion')}(+)"] if added else []
    totals += [f"{counted(removed, 'deletion')}(-)"] if removed else []
    yield f" {', '.join(totals)}\n"
