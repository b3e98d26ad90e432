"""Runs a program on this process's own stdin, stdout and stderr. POSIX only."""

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rocm_migrate.system.process import Outcome


def run_attached(command: Sequence[str], limit: float, *, env: Mapping[str, str]) -> Outcome:
    """Stops the program and its children after `limit` seconds, or when we are interrupted."""
    process = subprocess.Popen(command, env=env, close_fds=False, start_new_session=True)
    try:
        return Outcome(status=process.wait(limit))
    except subprocess.TimeoutExpired:
        return Outcome(timed_out_after=limit)
    finally:
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
