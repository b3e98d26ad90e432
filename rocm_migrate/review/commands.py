"""The git commands that apply a patch or a series, ready to be pasted."""

from pathlib import Path

from rocm_migrate.system import git
from rocm_migrate.system.wording import quoted


def apply_command(root: Path, patches: str) -> str:
    """`git apply`, in the one folder where it does not silently skip the files."""
    top = git.repository_root(root) or root
    inside = "" if top == root else f" --directory={quoted(root.relative_to(top).as_posix())}"
    return f"git -C {quoted(top)} apply{inside} {patches}"


def series_command(root: Path, folder: Path) -> str:
    patches = f"{quoted(folder.resolve())}/*.patch"
    if not (root / ".git").exists():
        return apply_command(root, patches)
    return f"git -C {quoted(root)} am --keep-cr {patches}"
