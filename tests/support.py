"""A scratch project to run the tool on, and the invariants that every case is held to."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner

from rocm_migrate.cli.main import cli

CHECKOUT = Path(__file__).resolve().parent.parent
FIXTURES = CHECKOUT / "fixtures"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("ROCM_MIGRATE_TOOLS") or _CACHE / "rocm-migrate")
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "Test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.com" for who in ("AUTHOR", "COMMITTER")},
}


def missing(what):
    """Skip the test, or fail it in CI, where everything must be installed."""
    message = f"{what} is missing: run scripts/test"
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(message)


def require_tool(name):
    folders = [TOOLS / "bin", TOOLS / "rocm/bin", Path(sys.executable).parent]
    search = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
    return shutil.which(name, path=search) or missing(name)


def run(*command, cwd=None, env=None, check=True, timeout=600, **options):
    """Run a program with `env` added to the environment. A failure shows its output."""
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        capture_output=True,
        timeout=timeout,
        **{"text": True, **options},
    )
    assert not check or result.returncode == 0, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def run_python(*arguments, path=(), env=None, **options):
    """Run Python where the installed packages can be imported, and rocm-migrate cannot.

    `-S` leaves the `.pth` files unread, and with them the editable install.
    """
    search = os.pathsep.join([*map(str, path), sysconfig.get_path("purelib")])
    environment = {"PYTHONPATH": search, **(env or {})}
    return run(sys.executable, "-S", *arguments, env=environment, **options)


def read_tree(root):
    return {
        file.relative_to(root).as_posix(): (file.read_bytes(), file.stat().st_mode & 0o111)
        for file in root.rglob("*")
        if file.is_file() and {".git", "__pycache__"}.isdisjoint(file.relative_to(root).parts)
    }


class Sandbox:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Add files. Text is dedented; bytes are written as they are."""
        for path, content in files.items():
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(content)
        return self

    def copy(self, fixture):
        """Add a file, or the contents of a folder, from `fixtures/`."""
        source = FIXTURES / fixture
        if source.is_dir():
            shutil.copytree(source, self.root, dirs_exist_ok=True)
        else:
            shutil.copy(source, self.root)
        return self

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def git(self, *arguments, **options):
        return run("git", *arguments, cwd=self.root, env=GIT_ENVIRONMENT, **options)

    def commit(self):
        self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-qm", "Add the project", "--allow-empty")
        return self

    def cli(self, *arguments, expect=0, **options):
        """Run rocm-migrate in the project's folder, in this process."""
        before = Path.cwd()
        os.chdir(self.root)
        try:
            result = CliRunner(env={"ROCM_MIGRATE_DEBUG": "1"}).invoke(
                cli, list(map(str, arguments)), catch_exceptions=False, **options
            )
        finally:
            os.chdir(before)
        assert result.exit_code == expect, result.output
        return result

    def scan(self, *arguments):
        report = json.loads(self.cli("scan", "--format", "json", *arguments).stdout)
        assert not [entry for entry in report["skipped"] if "crashed" in entry["reason"]]
        return report

    def findings(self, *arguments):
        return self.scan(*arguments)["findings"]

    def apply(self, *arguments):
        """Port the project, and check the promises that hold for every patch. Returns the patch."""
        before = read_tree(self.root)
        score = self.scan(*arguments)["score"]
        dry_run = self.cli("apply", "--dry-run", *arguments)
        patch = dry_run.stdout_bytes
        assert read_tree(self.root) == before
        assert "would break it" not in dry_run.stderr and "overlaps" not in dry_run.stderr

        twin = Sandbox(self.root.with_name(f"{self.root.name}-patched"))
        shutil.copytree(self.root, twin.root, symlinks=True, dirs_exist_ok=True)
        if patch:
            twin.git("apply", "--whitespace=nowarn", input=patch, text=False)
        self.cli("apply", "--allow-dirty", *arguments)
        assert read_tree(self.root) == read_tree(twin.root)
        shutil.rmtree(twin.root)

        assert self.cli("apply", "--dry-run", *arguments).stdout == ""
        assert self.scan(*arguments)["score"] >= score
        return patch

    def python(self, *arguments, cwd=".", **options):
        return run_python(*arguments, cwd=self.root / cwd, **options)
