"""A pull request's description: generated text between two markers, and people's text outside."""

import re
from collections.abc import Sequence

from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.review.description import Linker, what_changed, what_is_left
from rocm_migrate.review.series import Step

_START = "<!-- rocm-migrate: description v1. Each run rewrites it; write above or below. -->"
_END = "<!-- rocm-migrate: end of description -->"
_ANY_START = "<!-- rocm-migrate: description v"
_OURS = re.compile(rf"^{_ANY_START}.*\n(?:(?!{_ANY_START}).*\n)*?{_END}", re.MULTILINE)
_CUT = "**Cut short to fit.** The commit messages and `rocm-migrate scan` have the rest."
_DONE, _TO_DO = "- [x] ", "- [ ] "


def pull_request_body(
    port: Port,
    steps: Sequence[Step],
    link: Linker | None,
    limit: int,
    earlier: str = "",
    verified: Sequence[str] = (),
) -> str:
    """In at most `limit` bytes. What people wrote in the `earlier` body stays, with their ticks."""
    text = earlier.replace("\r\n", "\n")  # a browser sends CRLF
    found = _OURS.search(text)
    above = text[: found.start()] if found else text and f"{text.rstrip()}\n\n"
    below = text[found.end() :] if found else ""
    room = limit - _size(f"{above}{_START}\n\n\n\n\n\n{_END}{below}")
    if room < 2 * _size(_CUT):
        raise MigrateError("the pull request's description is full. Shorten it, and run again.")

    changed = what_changed(port, steps, verified)
    least = _size(what_is_left(port, limit=room // 2))
    changed = _fitted(changed, room - min(least, room // 2))
    room -= _size(changed)
    left = _fitted(what_is_left(port, link, room), room)
    left = _with_ticks(left, found[0] if found else "")
    body = f"{above}{_START}\n\n{changed}\n\n{left}\n\n{_END}{below}"
    return earlier if body == text else body


def _size(text: str) -> int:
    return len(text.encode("utf-8", "replace"))


def _fitted(markdown: str, room: int) -> str:
    """Cut between paragraphs, where no code span or block is open."""
    if _size(markdown) <= room:
        return markdown
    room -= _size(_CUT)
    kept = [part for part in markdown.split("\n\n") if (room := room - _size(part) - 2) >= 0]
    return "\n\n".join([*kept, _CUT])


def _with_ticks(checklist: str, earlier: str) -> str:
    """A task stays ticked while its words, and so its number of locations, are the same."""
    lines = earlier.split("\n")
    done = {_TO_DO + line[len(_DONE) :] for line in lines if line.lower().startswith(_DONE)}
    return "\n".join(
        line.replace(_TO_DO, _DONE, 1) if line in done else line for line in checklist.split("\n")
    )
