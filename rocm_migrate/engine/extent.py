"""Whether a folder of a repository is a project, or only a part of the one around it."""

import re
from pathlib import Path

from rocm_migrate.system import git

PACKAGING = ("setup.py", "setup.cfg", "pyproject.toml")
_SOURCE_FOLDERS = ("src", "lib", "python")


def project_folder(folder: Path, root: Path) -> Path:
    """The folder of the whole project: its code imports the helper, and its packaging ships it."""
    own = folder
    while own != root and (own / "__init__.py").is_file():
        own = own.parent
    for above in (parent for parent in folder.parents if parent.is_relative_to(root)):
        if _has_packaging(own):
            break
        if _ships(above, folder) or _imports(above, folder):
            own = min(own, above)
    return own


def _has_packaging(folder: Path) -> bool:
    return any((folder / name).is_file() for name in PACKAGING)


def _ships(above: Path, folder: Path) -> bool:
    top = above / folder.relative_to(above).parts[0]
    return _has_packaging(above) and (top.name in _SOURCE_FOLDERS or (top / "__init__.py").exists())


def _imports(above: Path, folder: Path) -> bool:
    """Whether code in `above` imports a module of the folder by its path from there."""
    parts = folder.relative_to(above).parts
    stems = {path.name.removesuffix(".py") for path in folder.iterdir()}
    inner = "|".join(sorted(stem for stem in stems if re.fullmatch(r"\w+", stem, re.ASCII)))
    if not inner or not all(part.isidentifier() for part in parts):
        return False
    package = r"\.".join(parts)
    pattern = rf"^ *(from|import) {package}(\.| import (.*[ (])?)({inner})([^[:alnum:]_]|$)"
    return bool(git.ask(above, "grep", "-lIzE", "--untracked", "-e", pattern))
