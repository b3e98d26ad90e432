"""Two runs of `apply` at once do not harm each other."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.support import read_tree

CODE = "import torch\nx.cuda()\n"
PAUSED = """
import os, sys
from rocm_migrate.cli.main import main
real = os.replace
def pause(*arguments):
    os.replace = real
    print("writing", flush=True)
    sys.stdin.read()
    real(*arguments)
os.replace = pause
main()
"""


@contextmanager
def apply_in_mid_write(project, folder):
    command = [sys.executable, "-c", PAUSED, "apply", folder]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=project.root, text=True, **pipes) as process:
        assert process.stdout.readline() == "writing\n"
        yield process
        process.communicate()


@pytest.mark.parametrize(("first", "second"), [(".", "."), (".", "one"), ("one", ".")])
def test_the_second_run_says_why_it_stops_and_the_first_finishes(project, first, second):
    project.write({"one/a.py": CODE}).commit()
    with apply_in_mid_write(project, first) as process:
        before = read_tree(project.root)
        assert "another run of rocm-migrate" in project.cli("apply", second, expect=2).stderr
        assert read_tree(project.root) == before
        assert "rocm_compat" in project.cli("apply", "--dry-run", second).stdout
    assert process.returncode == 0
    assert "rocm_compat.device()" in project.read("one/a.py")
    assert "Nothing to change" in project.cli("apply", first).stderr


def test_runs_on_sibling_folders_both_finish(project):
    project.write({"one/a.py": CODE, "two/a.py": CODE}).commit()
    with apply_in_mid_write(project, "one") as process:
        project.cli("apply", "two")
    assert process.returncode == 0
    assert project.read("one/a.py") == project.read("two/a.py") != CODE


def test_a_killed_run_leaves_no_lock(project):
    project.write({"a.py": CODE})
    with apply_in_mid_write(project, ".") as process:
        process.kill()
    project.cli("apply")
    assert project.read("a.py") != CODE
