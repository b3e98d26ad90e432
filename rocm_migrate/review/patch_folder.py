"""The folder that `--patch-dir` names: a cover letter, and one patch a step."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from rocm_migrate.engine.port import Port
from rocm_migrate.errors import MigrateError
from rocm_migrate.review.description import cover_letter
from rocm_migrate.review.line_ends import as_committed
from rocm_migrate.review.mail import MAIL_START, render_mail
from rocm_migrate.review.series import Step, build_series
from rocm_migrate.system.files import replace_files

_COVER_LETTER = "0000-cover-letter.md"
_COVER_MARK = b"<!-- rocm-migrate: cover letter v1 -->\n"


def write_series(port: Port, folder: Path) -> list[str]:
    """The names of the files written, the cover letter first."""
    steps = as_committed(port.project.root, build_series(port))
    files = _files(steps, cover_letter(port, steps))
    _replace_series(folder, files)
    return list(files)


def series_in(folder: Path) -> list[Path]:
    return [*sorted(folder.glob("*.patch")), *folder.glob(_COVER_LETTER)]


def _files(steps: Sequence[Step], letter: str) -> dict[str, bytes]:
    files = {_COVER_LETTER: _COVER_MARK + letter.encode()} if steps else {}
    for number, step in enumerate(steps, 1):
        name = "-".join(re.findall(r"\w+", step.subject.replace("'", "")))
        files[f"{number:04}-{name}.patch"] = render_mail(step, number, len(steps))
    return files


def _replace_series(folder: Path, files: Mapping[str, bytes]) -> None:
    """Removes an earlier series, as `git am *.patch` would apply its leftover patches too."""
    for each in (folder, *folder.parents):
        if each.exists() and not each.is_dir():
            raise MigrateError(f"{each} is a file. Give --patch-dir a folder.")
    earlier = series_in(folder)
    for file in earlier:
        if not _is_ours(file):
            raise MigrateError(
                f"{file} was not written by rocm-migrate, and would be mixed up with the series. "
                "Move it, or give --patch-dir another folder."
            )
    if files:
        folder.mkdir(parents=True, exist_ok=True)
    replace_files({folder / name: content for name, content in files.items()})
    for file in earlier:
        if file.name not in files:
            file.unlink()


def _is_ours(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    head = file.read_bytes()[:200].replace(b"\r\n", b"\n")
    return head.startswith((MAIL_START.encode(), _COVER_MARK))
