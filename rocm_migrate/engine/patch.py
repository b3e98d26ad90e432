"""File changes as a patch for `git apply`. It works on bytes, and only LF ends a line."""

import difflib
import io
import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from rocm_migrate.engine.edits import Edit, apply_edits
from rocm_migrate.engine.plan import FileChange

CONTEXT = 3
_MOST_LINES_COMPARED = 3000  # difflib can be quadratic
_PLAIN_NAME = re.compile(rb"[\w./+-]+")
_ESCAPES = {9: b"\\t", 10: b"\\n", 13: b"\\r", 34: b'\\"', 92: b"\\\\"}


class _Block(NamedTuple):
    """The old lines from `start` to `end` are replaced with `lines`."""

    start: int
    end: int
    lines: list[bytes]


class PatchStatistics(NamedTuple):
    files: int
    added: int
    removed: int


def render_patch(changes: Iterable[FileChange]) -> bytes:
    return b"".join(change.fact(_rendered) for change in changes)


def _rendered(change: FileChange) -> bytes:
    return b"".join(_file_patch(change))


def statistics(patch: bytes) -> PatchStatistics:
    from unidiff.patch import PatchSet

    # Only the counts matter, and unidiff cannot read every name that git can.
    rows = (
        "diff --git a/x b/x\n" if line.startswith(b"diff --git ") else line.decode("latin-1")
        for line in _lines(patch)
    )
    files = PatchSet(_without_names(rows), metadata_only=True)
    return PatchStatistics(len(files), files.added, files.removed)


def _without_names(rows: Iterable[str]) -> Iterator[str]:
    in_header = False
    for row in rows:
        in_header = row.startswith("diff --git ") or (in_header and not row.startswith("@@"))
        if in_header and row.startswith(("---", "+++")) and "/dev/null" not in row[:14]:
            row = "--- a/x\n" if row[0] == "-" else "+++ b/x\n"
        yield row


def _lines(data: bytes) -> list[bytes]:
    return io.BytesIO(data).readlines()


def _quoted(prefix: str, path: str) -> bytes:
    name = os.fsencode(prefix + path)
    if _PLAIN_NAME.fullmatch(name):
        return name
    raw = range(32, 256) if path.isprintable() else range(32, 127)
    escaped = b"".join(
        _ESCAPES.get(byte) or (bytes([byte]) if byte in raw else b"\\%03o" % byte) for byte in name
    )
    return name if escaped == name and name == name.rstrip() else b'"%b"' % escaped


def _file_patch(change: FileChange) -> Iterator[bytes]:
    if change.before == change.after:
        return
    old_name, new_name = _quoted("a/", change.path), _quoted("b/", change.path)
    tab = b"\t" if " " in change.path else b""
    yield b"diff --git %b %b\n" % (old_name, new_name)
    if change.before is None:
        yield b"new file mode 100644\n"
        if not change.after:
            return
    yield b"--- /dev/null\n" if change.before is None else b"--- %b%b\n" % (old_name, tab)
    yield b"+++ %b%b\n" % (new_name, tab)

    old = _lines(change.before or b"")
    growth = 0
    for blocks in _hunks(_blocks(change, old)):
        start = max(blocks[0].start - CONTEXT, 0)
        end = min(blocks[-1].end + CONTEXT, len(old))
        grown = sum(len(block.lines) - (block.end - block.start) for block in blocks)
        old_range, new_range = _range(start, end), _range(start + growth, end + growth + grown)
        yield b"@@ -%b +%b @@\n" % (old_range, new_range)
        growth += grown
        for block in blocks:
            yield from _marked(b" ", old[start : block.start])
            yield from _marked(b"-", old[block.start : block.end])
            yield from _marked(b"+", block.lines)
            start = block.end
        yield from _marked(b" ", old[start:end])


def _range(start: int, end: int) -> bytes:
    count = end - start
    return b"%d" % end if count == 1 else b"%d,%d" % (start + (count > 0), count)


def _marked(mark: bytes, lines: list[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _hunks(blocks: Iterable[_Block]) -> list[list[_Block]]:
    hunks: list[list[_Block]] = []
    for block in blocks:
        if not hunks or block.start - hunks[-1][-1].end > 2 * CONTEXT:
            hunks.append([block])
        elif block.start == (last := hunks[-1][-1]).end:
            last.lines.extend(block.lines)
            hunks[-1][-1] = last._replace(end=block.end)
        else:
            hunks[-1].append(block)
    return hunks


def _blocks(change: FileChange, old: list[bytes]) -> Iterator[_Block]:
    if not change.edits or not old:
        yield from _compare(old, _lines(change.after), 0)
        return
    starts = [0, *accumulate(map(len, old[:-1]))]
    windows: list[tuple[int, list[Edit]]] = []
    ends: list[int] = []
    for edit in change.edits:
        first = bisect_right(starts, edit.start) - 1
        if not ends or first >= ends[-1]:
            windows.append((first, []))
            ends.append(0)
        windows[-1][1].append(edit)
        ends[-1] = bisect_right(starts, edit.end)
    for (first, edits), end in zip(windows, ends, strict=True):
        shift = starts[first]
        moved = (edit._replace(start=edit.start - shift, end=edit.end - shift) for edit in edits)
        new = apply_edits(b"".join(old[first:end]), moved)
        yield from _compare(old[first:end], _lines(new), first)


def _compare(old: list[bytes], new: list[bytes], offset: int) -> Iterator[_Block]:
    if len(old) == len(new) == 1:
        if old != new:
            yield _Block(offset, offset + 1, new)
    elif min(len(old), len(new)) > _MOST_LINES_COMPARED:
        middle = len(old) // 2
        near = range(max(middle - 500, 0), min(middle + 500, len(new)))
        alike = (at for at in near if new[at : at + 3] == old[middle : middle + 3])
        split = min(alike, key=lambda at: abs(at - middle), default=len(new) // 2)
        yield from _compare(old[:middle], new[:split], offset)
        yield from _compare(old[middle:], new[split:], offset + middle)
    else:
        for kind, start, end, first, last in difflib.SequenceMatcher(None, old, new).get_opcodes():
            if kind != "equal":
                yield _Block(offset + start, offset + end, new[first:last])
