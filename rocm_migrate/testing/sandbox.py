"""A scratch project to run the tool on, and the invariants that every patch must keep."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from click.testing import CliRunner, Result

from rocm_migrate.cli.main import cli
from rocm_migrate.testing.programs import GIT_ENVIRONMENT, run, run_python

Self = TypeVar("Self", bound="Sandbox")


def read_tree(root: Path) -> dict[str, tuple[bytes, int]]:
    """The content and the executable bits of each file."""
    return {
        file.relative_to(root).as_posix(): (file.read_bytes(), file.stat().st_mode & 0o111)
        for file in root.rglob("*")
        if file.is_file() and {".git", "__pycache__"}.isdisjoint(file.relative_to(root).parts)
    }


class Sandbox:
    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self: Self, files: Mapping[str, str | bytes]) -> Self:
        """Add files. Text is dedented; bytes are written as they are."""
        for path, content in files.items():
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        return self

    def copy(self: Self, source: str | Path) -> Self:
        """Add a file, or the contents of a folder."""
        if os.path.isdir(source):
            shutil.copytree(source, self.root, dirs_exist_ok=True)
        else:
            shutil.copy(source, self.root)
        return self

    def read(self, path: str) -> str:
        return (self.root / path).read_bytes().decode()

    def git(self, *arguments: object, **options: Any) -> subprocess.CompletedProcess[Any]:
        return run("git", *arguments, cwd=self.root, env=GIT_ENVIRONMENT, **options)

    def commit(self: Self) -> Self:
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Add the project", "--allow-empty")
        return self

    def cli(self, *arguments: object, expect: int = 0, **options: Any) -> Result:
        """Run rocm-migrate in the project's folder, in this process, and check its exit code."""
        before = Path.cwd()
        os.chdir(self.root)
        try:
            result = CliRunner(env={"ROCM_MIGRATE_DEBUG": "1"}).invoke(
                cli, list(map(str, arguments)), catch_exceptions=False, **options
            )
        finally:
            os.chdir(before)
        assert result.exit_code == expect, f"exit code {result.exit_code}:\n{result.output}"
        return result

    def scan(self, *arguments: object) -> dict[str, Any]:
        """The JSON report. Fails if a rule crashed."""
        report: dict[str, Any] = json.loads(self.cli("scan", "--format", "json", *arguments).stdout)
        crashes = [entry for entry in report["skipped"] if "crashed" in entry["reason"]]
        assert not crashes, crashes
        return report

    def findings(self, *arguments: object) -> list[dict[str, Any]]:
        return list(self.scan(*arguments)["findings"])

    def apply(self, *arguments: object) -> bytes:
        """Port the project, and check the promises that hold for every patch. Returns the patch."""
        before = read_tree(self.root)
        score = self.scan(*arguments)["score"]
        dry_run = self.cli("apply", "--dry-run", *arguments)
        patch, warnings = dry_run.stdout_bytes, dry_run.stderr
        assert read_tree(self.root) == before, "the dry run changed the project"
        assert "would break it" not in warnings and "overlaps" not in warnings, warnings

        patched = self._patched_tree(patch)
        self.cli("apply", "--allow-dirty", *arguments)
        assert read_tree(self.root) == patched, "the patch gives another tree than apply writes"

        again = self.cli("apply", "--dry-run", *arguments).stdout
        assert again == "", f"a second run changes more:\n{again}"
        assert self.scan(*arguments)["score"] >= score, "the score fell"
        return patch

    def python(
        self, *arguments: object, cwd: str = ".", **options: Any
    ) -> subprocess.CompletedProcess[Any]:
        """Run Python in the project, where it cannot import rocm-migrate."""
        return run_python(*arguments, cwd=self.root / cwd, **options)

    def _patched_tree(self, patch: bytes) -> dict[str, tuple[bytes, int]]:
        copy = Sandbox(self.root.with_name(f"{self.root.name}-patched"))
        shutil.copytree(self.root, copy.root, symlinks=True, dirs_exist_ok=True)
        if patch:
            copy.git("apply", "--whitespace=nowarn", input=patch, text=False)
        tree = read_tree(copy.root)
        shutil.rmtree(copy.root)
        return tree
