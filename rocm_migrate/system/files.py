"""The files that the tool itself writes: its outputs, and its cache."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path


def cache_home() -> Path:
    """The folder for everything that is kept between runs."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("ROCM_MIGRATE_TOOLS") or Path(home, "rocm-migrate")).absolute()


def replace_files(files: Mapping[Path, bytes]) -> None:
    """Write each file under a temporary name, then rename them all. An OSError names the file."""
    with ExitStack() as cleanup:
        drafts = {
            file: file.with_name(f".rocm-migrate-{os.getpid()}-{n}.part")
            for n, file in enumerate(files)
        }
        try:
            for file, draft in drafts.items():
                cleanup.callback(draft.unlink, missing_ok=True)
                with draft.open("xb") as stream:
                    stream.write(files[file])
                    stream.flush()
                    os.fsync(stream.fileno())
                if file.exists():
                    shutil.copymode(file, draft)
            for file, draft in drafts.items():
                draft.replace(file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(file)) from error
