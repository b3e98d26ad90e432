"""Makes users' text safe to display, and formats counts and lists for messages."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence

# Control characters, the marks that reorder or break a line, and bytes that did not decode.
_UNSHOWABLE = re.compile("[\0-\x08\n-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """The text as one line, with control characters and undecodable bytes shown as escapes."""
    return _UNSHOWABLE.sub(_escaped, text)


def _escaped(match: re.Match[str]) -> str:
    point = ord(match[0])
    if 0xDC80 <= point <= 0xDCFF:
        point -= 0xDC00
    return f"\\x{point:02x}" if point < 0x100 else f"\\u{point:04x}"


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def counted(count: int, noun: str, plural: str = "") -> str:
    """`1 file`, `1,200 files`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_of(names: Sequence[str]) -> str:
    """`a.py`, `a.py and 2 more`."""
    return f"{names[0]} and {len(names) - 1:,} more" if len(names) > 1 else names[0]


def quoted(word: str | os.PathLike[str]) -> str:
    """The word, quoted for the user's shell."""
    return subprocess.list2cmdline([word]) if os.name == "nt" else shlex.quote(os.fspath(word))
