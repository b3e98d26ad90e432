"""Runs a command in a pseudo-terminal."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

ROCM_MIGRATE = (sys.executable, "-m", "rocm_migrate")


def on_terminal(*command, cwd, expect=0, **variables):
    """All that the command shows on the screen. A variable that is None is removed."""
    wanted = {"TERM": "xterm", "PAGER": "cat", "NO_COLOR": None, "LESS": None, **variables}
    env = {name: value for name, value in {**os.environ, **wanted}.items() if value is not None}
    screen, terminal = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    with subprocess.Popen(command, cwd=cwd, env=env, start_new_session=True, **streams) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports the end of the output as an error
            while chunk := os.read(screen, 1 << 16):
                shown += chunk
        os.close(screen)
    text = shown.decode().replace("\r\n", "\n")
    assert process.returncode == expect, text
    return text
