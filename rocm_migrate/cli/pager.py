"""Shows long output through the user's pager, which is chosen and set up as git does it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

from rocm_migrate.cli.session import say

# Quit if the text fits on one screen, show colours, and leave the text on the screen.
_PAGER_OPTIONS = {"LESS": "FRX", "LV": "-c"}
_CANNOT_START = (126, 127, 9009)  # the exit codes of a POSIX shell, and of cmd.exe


def page(text: str) -> bool:
    """False if the text was not shown, because there is no pager."""
    command = os.environ.get("PAGER", _default_pager()).strip()
    if command in ("", "cat"):
        return False
    sys.stdout.flush()
    # Ctrl-C belongs to the pager, where it ends a search. The pager would inherit SIG_IGN.
    earlier_handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        environment = {**_PAGER_OPTIONS, **os.environ}
        pager = subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, env=environment)
        with suppress(OSError):  # the user has quit before the end
            pager.communicate(text.encode(sys.stdout.encoding, "backslashreplace"))
        status = pager.wait()
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
    if status in _CANNOT_START:
        say(f"warning: the pager `{command}` cannot be started. Check the variable PAGER.")
    return status not in _CANNOT_START


def _default_pager() -> str:
    # Windows looks for a program in the current folder first, which may be the project's.
    is_usable = os.name == "posix" and os.environ.get("TERM", "dumb") != "dumb"
    return "less" if is_usable and shutil.which("less") else ""
