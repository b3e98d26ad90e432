"""Runs a command on the host's files, but with an unpacked toolchain's libraries first.

Programs that the toolchain built, and its comgr, need its newer C library. Its own `rocm-run` would
provide that, but it hides all of the host's /usr, and the host's Python with it.
"""

import os
import shutil
from pathlib import Path

from rocm_migrate.emulator.cache import cached, key_of
from rocm_migrate.emulator.rocm import Rocm
from rocm_migrate.errors import MigrateError
from rocm_migrate.system.process import run

_HOST_INDEX = Path("/etc/ld.so.cache")
_HOST_LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
# These must match each other, even where LD_LIBRARY_PATH or an RPATH names the host's folder.
_CORE = "ld-linux-x86-64.so.2 libc.so.6 libm.so.6 libstdc++.so.6 libgcc_s.so.1".split()
_LIMIT_SECONDS = 120


def view_prefix(rocm: Rocm) -> list[str]:
    """The words to put before the command. An installed ROCm needs none."""
    if not rocm.rocm_run:
        return []
    mounts = {_HOST_INDEX: _library_index(rocm)}
    for name in _CORE:
        if (_HOST_LIBRARIES / name).exists():
            mounts[(_HOST_LIBRARIES / name).resolve()] = rocm.libraries / name
    binds = [word for at, file in mounts.items() for word in ("--ro-bind", str(file), str(at))]
    return ["bwrap", "--dev-bind", "/", "/", *binds, "--die-with-parent", "--"]


def _library_index(rocm: Rocm) -> Path:
    def write(folder: Path) -> None:
        (folder / "folders").write_bytes(
            os.fsencode(f"{rocm.libraries}\ninclude /etc/ld.so.conf\n")
        )
        ldconfig = shutil.which("ldconfig") or "/sbin/ldconfig"
        # With -X it writes this index only, and no links.
        command = [ldconfig, "-X", "-f", str(folder / "folders"), "-C", str(folder / "index")]
        outcome = run(command, _LIMIT_SECONDS)
        if not outcome.succeeded:
            raise MigrateError(f"ldconfig {outcome.complaint}. The emulator needs it.")

    changed = [path.stat().st_mtime_ns for path in (rocm.libraries, _HOST_INDEX)]
    return cached(key_of("index", str(rocm.libraries), changed), write) / "index"
