"""Which folders a project ships in a wheel, as far as its packaging files say without running."""

import re
from typing import NamedTuple

from rocm_migrate.engine.paths import folders_above, is_within, join, last_part, parent
from rocm_migrate.engine.project import Project

PACKAGING_FILES = {
    "setup.py": re.compile(rb"\b(setuptools|distutils|skbuild)\b|^setup\(", re.MULTILINE),
    "setup.cfg": re.compile(rb"^\W*\[options[].]", re.MULTILINE),
    "pyproject.toml": re.compile(rb"^\W*\[(project|tool\.(poetry|flit|setuptools))[].]", re.M),
}
_SOURCE_FOLDER = re.compile(
    rb"""(?:(?:""|'')\s*[:=]\s*|\b(?:where|from)\s*=\s*\[?\s*|_packages\(\s*|^\s+=\s*)"""
    rb"""["']?(?:\./)?([\w/-]+)""",
    re.MULTILINE,
)
_NAME = re.compile(rb"""\bname\s*=\s*["']?([\w.-]+)""")
_NEVER_SHIPPED = {"test", "tests", "example", "examples", "doc", "docs", "build", "rocm_compat"}


class Distribution(NamedTuple):
    folder: str
    packages: tuple[str, ...]  # the folders of its top-level packages, the main one first
    name: str
    text: bytes  # its packaging files, one after another

    def names(self, word: str) -> bool:
        return bool(re.search(rb"""["'\s=,]%b["'\s,]""" % re.escape(word.encode()), self.text))

    def ships_loose(self, path: str) -> bool:
        """Whether a file outside its packages is installed too, as a module or a script."""
        stem = last_part(path).removesuffix(".py")
        if re.search(rb"py[-_]modules", self.text) and self.names(stem):
            return True
        if not self.packages and stem == self.name and b"[build-system]" in self.text:
            return True
        return b"scripts" in self.text and self.names(path[len(self.folder) :].lstrip("/"))


def distribution_of(project: Project, path: str) -> Distribution | None:
    found = (project.fact(_distribution_in, folder) for folder in folders_above(path, project.base))
    return next(filter(None, found), None)


def _distribution_in(project: Project, folder: str) -> Distribution | None:
    texts = []
    for name, declares in PACKAGING_FILES.items():
        data = project.read(join(folder, name)) if project.has(join(folder, name)) else None
        if data and declares.search(data):
            texts.append(data)
    if not texts or (folder != project.base and _is_subpackage(project, folder)):
        return None
    text = b"\n".join([*texts, b""])
    named = _NAME.search(text)
    name = re.sub(r"[-.]", "_", named[1].decode()).lower() if named else ""
    distribution = Distribution(folder, (), name, text)

    roots = {"", "src", *(found.decode().rstrip("/") for found in _SOURCE_FOLDER.findall(text))}
    roots = {join(folder, root) for root in roots}
    sizes: dict[str, int] = {}
    for path in project.glob("*.py"):
        if is_within(path, folder):
            for above in folders_above(path, folder):
                if parent(above) in roots and above not in roots:
                    sizes[above] = sizes.get(above, 0) + 1
    finds_all = re.search(rb"find_(namespace_)?packages|\bfind(_namespace)?\b", text)
    lists_them = re.search(rb"\b(packages|include)\s*=\s*[\[(\n]", text) and not finds_all

    def is_shipped(package: str) -> bool:
        word = last_part(package)
        if not word.isidentifier() or word in _NEVER_SHIPPED:
            return False
        if word.lower() == name or (lists_them and distribution.names(word)):
            return True
        regular = project.has(f"{package}/__init__.py") or parent(package) != folder
        listed = any(distribution.names(last_part(other)) for other in sizes) and lists_them
        return regular and not listed

    packages = sorted(
        filter(is_shipped, sizes), key=lambda p: (last_part(p).lower() != name, -sizes[p], p)
    )
    return distribution._replace(packages=tuple(packages))


def _is_subpackage(project: Project, folder: str) -> bool:
    """A `setup.py` deep in a package builds an extension; the package is what gets imported."""
    return all(project.has(join(place, "__init__.py")) for place in (folder, parent(folder)))
