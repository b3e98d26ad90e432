"""Bad files are named and left alone, and a failed write changes nothing."""

import errno
import os
import signal
import subprocess
import sys

import pytest

from tests.support import Sandbox, read_tree, run

CODE = "import torch\nx.cuda()\n"
TOOL = (sys.executable, "-m", "rocm_migrate")

BAD_FILES = {
    "syntax.py": (b"def f(:\n  x.cuda()\n", "not valid Python"),
    "template.py": (b"{% if gpu %}\nx.cuda()\n{% endif %}\n", "not valid Python"),
    "conflict.py": (b"<<<<<<< a\nx.cuda()\n=======\n>>>>>>> b\n", "merge conflict"),
    "latin.py": (b"x.cuda() # \xe9\n", "not valid utf-8"),
    "cookie.py": (b"# coding: nope\nx.cuda()\n", "encoding nope"),
    "utf16.py": (CODE.encode("utf-16"), "UTF-16"),
    "nul.py": (b"x.cuda()\0", "null bytes"),
    "lfs.py": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS"),
    "huge.py": (b"x.cuda()\n" * 500_000, "limit of 4 MB"),
    "brackets.py": (b"f'';" + b"(" * 5000 + b"x.cuda()" + b")" * 5000, "nested"),
    "dense.py": (b"x.cuda()\n" + b"a;" * 2_000_000, "limit of 500,000"),
    "chain.py": (b"x" + b".cuda()" * 100_000, "nested"),
    "sum.py": (b"x.cuda()" + b" + 1" * 300_000, "nested"),
}


def test_each_bad_file_is_named_under_a_memory_cap(project):
    project.write({name: data for name, (data, _) in BAD_FILES.items()})
    project.write({"good.py": "import torch\nx.cuda()" + " + 1" * 600})
    result = run(
        "bash", "-c", 'ulimit -v 2000000; exec "$@"', "-", *TOOL, "apply", cwd=project.root
    )
    for name, (data, reason) in BAD_FILES.items():
        [warning] = [line for line in result.stderr.splitlines() if f"warning: {name}:" in line]
        assert reason in warning
        assert (project.root / name).read_bytes() == data
    assert "rocm_compat.device()" in project.read("good.py")


def test_a_rule_pack_is_found_and_its_crash_costs_one_file(project, tmp_path):
    rule = '''
        """Crashes on one file."""
        from rocm_migrate.api import file_rule

        @file_rule("*.py")
        def fragile(source):
            if source.name == "a.py":
                raise KeyError("oops")
            yield source.manual((0, 1), "Seen by the pack.")
    '''
    site = Sandbox(tmp_path / "site").write(
        {
            "acme/__init__.py": "",
            "acme/fragile.py": rule,
            "acme-1.dist-info/METADATA": "Name: acme\nVersion: 1\n",
            "acme-1.dist-info/entry_points.txt": "[rocm_migrate.rules]\nacme = acme\n",
        }
    )
    project.write({"a.py": CODE, "b.py": CODE})
    options = {"cwd": project.root, "env": {"PYTHONPATH": str(site.root)}}
    assert "a.py: the rule fragile crashed (KeyError" in run(*TOOL, "apply", **options).stderr
    assert project.read("a.py") == CODE != project.read("b.py")
    assert "Seen by the pack." in run(*TOOL, "scan", "--select", "acme", **options).stdout


def test_the_project_is_never_run(project):
    trap = "open('ran', 'w')\n"
    project.write({"setup.py": trap + "setup(name='p')", "p/__init__.py": trap + CODE}).commit()
    project.git("config", "core.fsmonitor", "touch ran")
    project.cli("apply")
    assert "rocm_compat" in project.read("p/__init__.py") and not (project.root / "ran").exists()


def test_uncommitted_changes_are_protected(project):
    project.write({"a.py": CODE, "other.txt": ""}).commit().write({"a.py": CODE + "y = 1\n"})
    assert "--allow-dirty" in project.cli("apply", expect=2).stderr
    project.commit().write({"other.txt": "changed"})
    project.cli("apply")


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("nth", [1, 3, 5])
@pytest.mark.parametrize(
    ("trouble", "code"),
    [
        (disk_full, 2),
        (lambda: signal.raise_signal(signal.SIGINT), 130),
        (lambda: signal.raise_signal(signal.SIGTERM), 130),
    ],
)
def test_a_failed_write_leaves_nothing_behind(project, monkeypatch, step, nth, trouble, code):
    project.write({"a.py": CODE, "sub/b.py": CODE})
    before = read_tree(project.root), sorted(project.root.rglob("*"))
    real, calls = getattr(os, step), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            trouble()
        return real(*arguments)

    monkeypatch.setattr(os, step, failing)
    project.cli("apply", expect=code)
    assert (read_tree(project.root), sorted(project.root.rglob("*"))) == before


def test_a_kill_leaves_whole_files_and_the_next_run_finishes(project):
    program = """
import os, sys
from rocm_migrate.cli.main import main
real = os.replace
os.replace = lambda new, old: os._exit(9) if old.name == "b.py" else real(new, old)
main()
"""
    project.write({"a.py": CODE, "b.py": CODE})
    assert (
        run(sys.executable, "-c", program, "apply", cwd=project.root, check=False).returncode == 9
    )
    assert project.read("b.py") == CODE and (project.root / "rocm_compat/selector.py").exists()
    project.cli("apply")
    assert project.read("a.py") == project.read("b.py") != CODE
    assert sorted(os.listdir(project.root)) == [".gitattributes", "a.py", "b.py", "rocm_compat"]


def test_an_edit_made_meanwhile_is_kept(project, monkeypatch):
    project.write({"a.py": CODE, "b.py": CODE})
    real = os.replace

    def replace_while_a_person_saves(new, old):
        project.write({"b.py": "mine = 1\n"})
        real(new, old)

    monkeypatch.setattr(os, "replace", replace_while_a_person_saves)
    assert "b.py changed while" in project.cli("apply", expect=2).stderr
    assert read_tree(project.root) == {"a.py": (CODE.encode(), 0), "b.py": (b"mine = 1\n", 0)}


def test_a_read_only_file_stops_the_write(project):
    project.write({"a.py": CODE, "b.py": CODE})
    (project.root / "b.py").chmod(0o444)
    assert "b.py is read-only" in project.cli("apply", expect=2).stderr
    assert sorted(os.listdir(project.root)) == ["a.py", "b.py"] and project.read("a.py") == CODE


def test_a_closed_or_full_stdout_gives_no_traceback(project):
    project.write({"a.py": CODE * 3000})
    command = [*TOOL, "apply", "--dry-run"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, **pipes) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 0
    for redirect, code in ((">&-", 0), (">/dev/full", 2)):
        result = run("bash", "-c", f'"$@" {redirect}', "-", *command, cwd=project.root, check=False)
        assert result.returncode == code and "Traceback" not in result.stderr


def test_a_console_that_lacks_a_letter(project):
    project.write({"漢.py": "x.cuda(async=True)\n"})
    result = run(*TOOL, "scan", cwd=project.root, env={"PYTHONIOENCODING": "cp1252"}, text=False)
    assert b"async" in result.stdout
