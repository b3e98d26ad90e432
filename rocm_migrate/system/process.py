"""Running programs that may hang, crash or print without end, as they do on a bad driver."""

import codecs
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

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

    @property
    def succeeded(self) -> bool:
        return self.status == 0

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}"

    @property
    def ending(self) -> str:
        """How it went wrong, to follow the name of the program in a sentence."""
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
        """The ending, with the line of output that most likely says why."""
        lines = [line.strip() for line in self.output[-20_000:].splitlines() if line.strip()]
        telling = [line for line in lines if re.search(r"(?i)error|fail|unable|not ", line)]
        return f"{self.ending}: {(telling or lines)[-1][:300]}" if lines else self.ending


def decode(data: bytes) -> str:
    """Text without colours or carriage returns, from UTF-8 or the UTF-16 that PowerShell writes."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data[1:200:2].count(0) > len(data[:200]) // 4:
        encoding = "utf-16-le"
    else:
        encoding = "utf-8-sig"
    # A log that two programs appended to can mix encodings; dropping NULs keeps its ASCII.
    text = data.decode(encoding, "replace").replace("\0", "")
    return _ANSI_ESCAPE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")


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
        cwd: "os.PathLike[str] | None" = None,
    ) -> Outcome:
        """Stop the program when stdout is silent for `limit` seconds, or after `steps` limits."""
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                cwd=cwd,
                env=self._env,
                start_new_session=True,
            )
        except OSError as error:
            return Outcome(stderr=error.strerror or str(error))
        assert process.stdin and process.stdout and process.stderr
        threading.Thread(target=_feed, args=(process.stdin, stdin), daemon=True).start()
        stdout, stderr = _Reader(process.stdout), _Reader(process.stderr)
        end = time.monotonic() + limit * steps
        try:
            while process.poll() is None and not self._closed.is_set():
                if time.monotonic() > min(stdout.last_heard + limit, end):
                    break
                with suppress(subprocess.TimeoutExpired):
                    process.wait(_POLL_SECONDS)
        finally:
            status = process.poll()
            if status is None:
                _kill(process)
        return Outcome(stdout.text(), stderr.text(), status, limit if status is None else None)


class _Reader(threading.Thread):
    """Drains a pipe. A stray grandchild may keep it open, so nothing waits for its end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe = pipe
        self._data = bytearray()
        self.last_heard = time.monotonic()
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                self.last_heard = time.monotonic()
                self._data += chunk
                del self._data[_OUTPUT_LIMIT // 2 : -_OUTPUT_LIMIT // 2]

    def text(self) -> str:
        self.join(1)
        return decode(bytes(self._data))


def _feed(pipe: IO[bytes], data: bytes) -> None:
    with suppress(OSError), pipe:
        while data:
            data = data[pipe.write(data) :]


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """Stop it and its children. One stuck in the driver cannot die, so wait only briefly."""
    with suppress(OSError, subprocess.TimeoutExpired):
        if sys.platform == "win32":
            taskkill = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(taskkill, capture_output=True, timeout=5, check=False)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    with suppress(OSError, subprocess.TimeoutExpired):
        process.kill()
        process.wait(1)
