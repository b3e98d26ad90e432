"""Runs programs that may hang, crash or print without end, as they do on a bad driver."""

import math
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import IO

from rocm_migrate.system.text import decode

_OUTPUT_LIMIT = 4 << 20
_POLL_SECONDS = 0.05
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_WINDOWS_CRASH_CODES = 0xC0000000


@dataclass(frozen=True)
class Outcome:
    stdout: str = ""
    stderr: str = ""
    status: int | None = None  # None if it was stopped, or never started
    timed_out_after: float | None = None
    data: bytes = field(default=b"", repr=False, compare=False)  # stdout, byte for byte

    @property
    def succeeded(self) -> bool:
        return self.status == 0

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}"

    @property
    def ending(self) -> str:
        """How the program failed, as words that follow its name in a sentence."""
        if self.timed_out_after is not None:
            return f"hung (timed out after {self.timed_out_after:.3g} s)"
        if self.status is None:
            return "could not be started"
        if self.status < 0:
            with suppress(ValueError):
                return f"crashed ({signal.Signals(-self.status).name})"
            return f"crashed (signal {-self.status})"
        if self.status >= _WINDOWS_CRASH_CODES:
            return f"crashed (0x{self.status:08X})"
        return f"exited with status {self.status}"

    @property
    def complaint(self) -> str:
        """`ending`, followed by the line of output that most likely gives the cause."""
        lines = [line.strip() for line in self.output[-20_000:].splitlines() if line.strip()]
        errors = [line for line in lines if re.search(r"(?i)error|fail|unable|not ", line)]
        return f"{self.ending}: {(errors or lines)[-1][:300]}" if lines else self.ending


def log_text(data: bytes) -> str:
    """What a program printed, without colours or carriage returns."""
    # A log that two programs appended to can mix encodings; dropping NULs keeps its ASCII.
    text = decode(data).replace("\0", "")
    return _ANSI_ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


def run(
    command: Sequence[str],
    limit: float | None,
    *,
    steps: int = 1,
    stdin: bytes = b"",
    cwd: str | os.PathLike[str] | None = None,
    env: Mapping[str, str] | None = None,
    whole: bool = False,
    terminal: bool = False,
    stop: threading.Event | None = None,
) -> Outcome:
    """Run a program, and stop it with its children if it does not end in time.

    It is stopped after `limit` seconds without output, after `steps * limit` seconds, or by `stop`.
    The middle of a long output is dropped, unless `whole` asks for all of stdout. With `terminal`,
    the program can ask the user for a passphrase, but its children cannot be stopped.
    """
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            cwd=cwd,
            env=env,
            start_new_session=not terminal,
        )
    except OSError as error:
        return Outcome(stderr=error.strerror or str(error))
    assert process.stdin and process.stdout and process.stderr
    seconds = math.inf if limit is None else limit
    end = time.monotonic() + seconds * steps
    status = None
    try:
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        stdout, stderr = _Reader(process.stdout, whole), _Reader(process.stderr, False)
        while status is None and not (stop and stop.is_set()):
            if time.monotonic() > min(stdout.last_output + seconds, end):
                break
            if stdout.is_alive():
                stdout.join(_POLL_SECONDS)
                status = None if whole else process.poll()
            else:
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(_POLL_SECONDS)
    finally:
        if status is None:
            _kill(process, terminal)
    data = stdout.data()
    timed_out_after = limit if status is None else None
    return Outcome(log_text(data), log_text(stderr.data()), status, timed_out_after, data)


class Runner:
    """Runs programs, from any thread, and stops those still running when it is closed."""

    def __init__(self, env: Mapping[str, str]) -> None:
        # No bytecode and no compiler cache, to leave the machine as it was.
        self._env = {
            **env,
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONUNBUFFERED": "1",
            "AMD_COMGR_CACHE": "0",
        }
        self._closed = threading.Event()

    def close(self) -> None:
        self._closed.set()

    def run(
        self,
        command: Sequence[str],
        limit: float,
        *,
        steps: int = 1,
        stdin: bytes = b"",
        cwd: os.PathLike[str] | None = None,
        whole: bool = False,
    ) -> Outcome:
        env, stop = self._env, self._closed
        return run(
            command, limit, steps=steps, stdin=stdin, cwd=cwd, env=env, whole=whole, stop=stop
        )


class _Reader(threading.Thread):
    """Drains a pipe. A child of the program may keep it open, so nothing waits for its end."""

    def __init__(self, pipe: IO[bytes], whole: bool) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._whole = whole
        self._data = bytearray()
        self.last_output = time.monotonic()
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                self.last_output = time.monotonic()
                self._data += chunk
                if not self._whole:
                    del self._data[_OUTPUT_LIMIT // 2 : -_OUTPUT_LIMIT // 2]

    def data(self) -> bytes:
        self.join(1)
        return bytes(self._data)


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:
        while rest:
            rest = rest[pipe.write(rest) :]


def _kill(process: "subprocess.Popen[bytes]", terminal: bool) -> None:
    """Stop it and its children. The wait is short, as a process stuck in a driver cannot exit."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            taskkill = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(taskkill, capture_output=True, timeout=5, check=False)
        elif terminal:
            process.terminate()  # git removes its lock files on this signal
            process.wait(1)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(1)
