"""A temporary worktree that borrows the user's objects, and writes nothing into their repository.

`git worktree add` would leave a record there if this process were killed, and would convert line
ends and run filters. Here files are exactly what is committed.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rocm_migrate.engine.plan import FileChange
from rocm_migrate.errors import MigrateError
from rocm_migrate.review.series import AUTHOR_EMAIL, AUTHOR_NAME
from rocm_migrate.system.git import Git

_OLDEST_GIT = (2, 31)  # reads settings from GIT_CONFIG_COUNT
_AS_COMMITTED = b"* -text -filter -ident -working-tree-encoding\n"


@contextmanager
def temporary_worktree(root: Path) -> Iterator["Worktree"]:
    with tempfile.TemporaryDirectory(prefix="rocm-migrate-", ignore_cleanup_errors=True) as scratch:
        yield Worktree(root, Path(scratch).resolve() / (root.name or "project"))


class Worktree:
    def __init__(self, root: Path, folder: Path) -> None:
        user = Git(root)
        version = user.run("version")
        if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
            raise MigrateError(f"`pr` needs git 2.31 or later, and this is {version}. Upgrade it.")
        questions = ("--show-object-format", "--git-path", "objects", "--git-path", "shallow")
        hashing, objects, shallow = user.run("rev-parse", *questions).split("\n")

        self.folder = folder
        own = folder / ".git"
        folder.mkdir()
        self._git = Git(folder)
        self._git.run("init", "--quiet", "--template=", f"--object-format={hashing}")
        borrowed = os.fsencode((root / objects).resolve().as_posix())
        (own / "objects/info/alternates").write_bytes(borrowed + b"\n")
        (own / "info").mkdir(exist_ok=True)
        (own / "info/attributes").write_bytes(_AS_COMMITTED)
        if (root / shallow).exists():
            shutil.copyfile(root / shallow, own / "shallow")
        # It has the user's remotes, credentials and identity, and keeps new objects here.
        self.repository = user.using(GIT_OBJECT_DIRECTORY=str(own / "objects"))

    def check_out(self, commit: str) -> None:
        if self.repository.answer("config", "--get-regexp", r"^remote\..*\.promisor$"):
            # A partial clone fetches all the files that a comparison needs in one go.
            nothing = self._git.run("mktree")
            self.repository.run("diff-tree", "-r", "--shortstat", nothing, commit)
        self._git.run("read-tree", commit)
        self._git.run("checkout-index", "--all", "--force")

    def stage(self, changes: Sequence[FileChange]) -> str:
        """The tree with these changes and all that were staged before."""
        rows = (row.partition("\t") for row in self._git.run("ls-files", "-sz").split("\0"))
        modes = {path: facts[:6] for facts, _, path in rows}
        names = [f".git/content-{number}" for number in range(len(changes))]
        for name, change in zip(names, changes, strict=True):
            (self.folder / name).write_bytes(change.after)
        hashing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
        blobs = self._git.run(*hashing, feed="\n".join(names).encode()).split()
        entries = "".join(
            f"{modes.get(change.path, '100644')} {blob}\t{change.path}\0"
            for change, blob in zip(changes, blobs, strict=True)
        )
        self._git.run("update-index", "-z", "--index-info", feed=os.fsencode(entries))
        return self._git.run("write-tree")

    def commit(self, tree: str, parent: str, message: str, sign: bool) -> str:
        """By the user, or by the tool where git has not been told who that is."""
        git = self.repository.using(("user.useConfigOnly", "true"))
        for role in ("AUTHOR", "COMMITTER"):
            if git.answer("var", f"GIT_{role}_IDENT") is None:
                tool = {f"GIT_{role}_NAME": AUTHOR_NAME, f"GIT_{role}_EMAIL": AUTHOR_EMAIL}
                git = git.using(**tool)
        signs = sign and git.answer("config", "--type=bool", "commit.gpgSign") == "true"
        signing = "-S" if signs else "--no-gpg-sign"
        return git.run("commit-tree", signing, "-p", parent, tree, feed=message.encode())
