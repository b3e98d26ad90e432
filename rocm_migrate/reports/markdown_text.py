"""Users' text as Markdown that stays text on GitHub, GitLab and Gitea.

A forge looks for mentions, references, links and emoji after it has rendered the Markdown, so a
backslash does not stop them. Code does, and so such words become code spans.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rocm_migrate.system.wording import visible

_CODE_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_ACTIVE = re.compile(
    r"""@ | \$ | :// | www\. | mailto: | xmpp:
    | [#!%~&^][\w"]     # issues, merge requests, milestones, labels, epics
    | \bgh-\d | :[\w+-]+: | \b[0-9a-f]{7,40}\b""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(r"[\\`*\[\]<>&~#{}]|(?<![^\W_])_|_(?![^\W_])")
_STARTS_A_BLOCK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=/:]))")


def inline(text: str) -> str:
    """One line of plain text."""
    return _joined(_words(visible(text).strip()))


def prose(text: str) -> str:
    """One line, such as a finding's message, in which only `backticks` are markup."""
    parts = _CODE_SPAN.split(visible(text).strip())
    return _joined(
        piece
        for index, part in enumerate(parts)
        for piece in ([(True, part)] if index % 2 else _words(part))
    )


def code(text: str) -> str:
    """A code span, for a path or a line of code."""
    text = visible(text) or " "
    ticks = "`" * (_longest_run(text) + 1)
    padding = " " if text.strip(" ") and {text[0], text[-1]} & {"`", " "} else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def fence(text: str, language: str = "") -> str:
    """A block of code, which must start a line. It has no final newline."""
    lines = (visible(line.removesuffix("\r")) for line in text.removesuffix("\n").split("\n"))
    ticks = "`" * max(_longest_run(text) + 1, 3)
    return "\n".join([ticks + language, *lines, ticks])


def cell(markdown: str) -> str:
    """What `inline`, `prose` or `code` gave, escaped for a table cell."""
    return markdown.replace("|", "\\|")


def table(header: Sequence[str], rows: Iterable[Sequence[str]], right: Sequence[int] = ()) -> str:
    """A table of what `inline`, `prose` or `code` gave. The columns in `right` contain numbers."""
    rule = ["---:" if column in right else "---" for column in range(len(header))]
    return "\n".join(f"| {' | '.join(map(cell, row))} |" for row in (header, rule, *rows))


def _longest_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _words(text: str) -> Iterator[tuple[bool, str]]:
    """Each piece of the text, and whether it has to be code."""
    for word in re.split(r"(\s+)", text):
        body = word.rstrip(".,;")
        yield bool(_ACTIVE.search(body)), body
        yield False, word[len(body) :]


def _joined(pieces: Iterable[tuple[bool, str]]) -> str:
    # Two code spans side by side would read as one with a longer delimiter.
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    markdown = "".join(
        (code if is_code else _escaped)("".join(text for _, text in run)) for is_code, run in runs
    )
    return _STARTS_A_BLOCK.sub(r"\1\\", markdown)


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("|", "&#124;")
