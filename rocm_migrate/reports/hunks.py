"""A file's change as lines to show to a person."""

from rocm_migrate.engine.patch import render_patch
from rocm_migrate.engine.plan import FileChange
from rocm_migrate.system.text import utf16_encoding
from rocm_migrate.system.wording import shortened, visible

DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def hunk_lines(change: FileChange, widest: int) -> list[str]:
    """As `apply --dry-run` prints them, without the file's header."""
    _, mark, hunks = render_patch([change]).partition(b"\n@@")
    rows = (mark + hunks).split(b"\n")[1:-1]
    if utf16_encoding(change.after):
        rows = [row.replace(b"\0", b"") for row in rows]
    texts = (row.removesuffix(b"\r").decode("utf-8", "surrogateescape") for row in rows)
    return [visible(shortened(text, widest)) for text in texts]
