"""`apply --interactive`, in a real terminal and from a pipe."""

import os
import pty
import select
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.review.samples import EVERY_CONCERN, TRAIN, WAIT
from tests.support import Sandbox, read_tree, run

FILES = {"a.py": TRAIN, "b.py": TRAIN, "c.py": TRAIN, "d.py": WAIT}
PROMPT = "Make this change"
# Opening it by name makes it the process's own terminal, so that Ctrl-C sends a signal.
LOGIN = 'terminal=$1; shift; exec "$@" <"$terminal"'


class Screen:
    def __init__(self, descriptor, process):
        self.descriptor, self.process = descriptor, process

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def until(self, words):
        shown = b""
        while words.encode() not in shown:
            assert select.select([self.descriptor], [], [], 60)[0], shown
            shown += os.read(self.descriptor, 65536)
        return shown.decode()

    def status(self):
        return self.process.wait(60)


@contextmanager
def terminal(project, **variables):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "rocm_migrate", "apply", "--interactive"]
    process = subprocess.Popen(
        ["sh", "-c", LOGIN, "sh", os.ttyname(theirs), *command],
        cwd=project.root,
        env={**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables},
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    try:
        yield Screen(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def ported(project):
    return [name for name, text in FILES.items() if project.read(name) != text]


def test_no_help_all_and_quit(project):
    with terminal(project.write(FILES)) as screen:
        first = screen.until(PROMPT)
        assert "a.py:3 (rule cuda-call, 2 more from this rule)" in first
        assert "\x1b[31m-weights = torch.ones(2).cuda()\x1b[0m" in first
        assert "\x1b[32m+weights = torch.ones(2).to(rocm_compat.device())\x1b[0m" in first
        assert project.findings()[0]["message"] in first
        screen.type("n\n")
        assert "b.py:3" in screen.until(PROMPT)
        screen.type("?\n")
        assert "a - make this and all later changes of this rule" in screen.until(PROMPT)
        screen.type("a\n")
        assert "d.py:3" in screen.until(PROMPT)
        screen.type("q\n")
        screen.until("Accepted 2 of 4 fixes.")
        assert screen.status() == 0
    assert ported(project) == ["b.py", "c.py"]
    assert not (project.root / "rocm_compat/torch_cuda.py").exists()
    assert project.python("b.py", env={"ROCM_COMPAT_DEVICE": "cpu"}).stdout == "2.0\n"


@pytest.mark.parametrize(("key", "status", "kept"), [("\x03", 130, []), ("\x04", 0, ["a.py"])])
def test_ctrl_c_makes_no_change_and_ctrl_d_quits(project, key, status, kept):
    with terminal(project.write(FILES), NO_COLOR="1") as screen:
        assert "\x1b" not in screen.until(PROMPT)
        screen.type("y\n")
        screen.until(PROMPT)
        screen.type(key)
        assert screen.status() == status
    assert ported(project) == kept


def test_yes_to_everything_is_apply(project, tmp_path):
    applied = Sandbox(tmp_path / "applied").write(EVERY_CONCERN)
    applied.cli("apply", "--hipify", "builtin")
    project.write(EVERY_CONCERN)
    asked = project.cli("apply", "--interactive", "--hipify", "builtin", input="YES\r\n" * 30)
    assert read_tree(project.root) == read_tree(applied.root)
    assert "Adds requirements-rocm.txt:" in asked.stderr


def test_declining_everything_adds_no_helper(project):
    result = project.write(FILES).cli("apply", "--interactive", input="d\nn\n")
    assert set(read_tree(project.root)) == set(FILES) and not ported(project)
    assert "No fix was made." in result.stderr


def test_the_choice_can_become_a_patch(project):
    result = project.write(FILES).cli("apply", "--interactive", "--dry-run", input="d\ny\n")
    project.git("apply", input=result.stdout_bytes, text=False)
    assert ported(project) == ["d.py"]


def test_no_answers_is_an_error(project):
    assert "no answers" in project.write(FILES).cli("apply", "--interactive", expect=2).stderr


def test_code_cannot_drive_the_terminal_or_trip_its_encoding(project):
    project.write({"模型.py": "import torch\nx = torch.ones(1).cuda()  # \x1b[2J 模型\n"})
    command = [sys.executable, "-m", "rocm_migrate", "apply", "--interactive"]
    result = run(*command, cwd=project.root, env={"PYTHONIOENCODING": "cp437"}, input="y\n")
    assert "# \\x1b[2J \\u6a21\\u578b" in result.stderr
    assert "# \x1b[2J 模型" in project.read("模型.py")


def test_a_byte_that_is_not_utf_8_is_shown_as_it_is(project):
    project.write({"a.py": b"# coding: latin-1\nimport torch\nx = torch.ones(1).cuda()  # \xe9\n"})
    assert ".cuda()  # \\xe9\n" in project.cli("apply", "--interactive", input="n\n").stderr
