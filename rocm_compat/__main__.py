"""Runs an unchanged Python program with the adapter in place of TensorRT, PyCUDA and cuda-python.

    python -m rocm_compat SCRIPT [ARGUMENT...]
    python -m rocm_compat -m MODULE [ARGUMENT...]

SCRIPT may also be a Python program on PATH, such as polygraphy. On NVIDIA nothing is replaced.
"""

from __future__ import annotations

import os
import runpy
import shutil
import sys
from typing import TYPE_CHECKING

from . import _shims, tensorrt_hook  # noqa: F401

if TYPE_CHECKING:
    from . import _cuda, _pycuda  # noqa: F401


def main(arguments: list[str]) -> int:
    if arguments in ([], ["-m"]) or arguments[0] in ("-h", "--help"):
        asked = arguments[:1] in (["-h"], ["--help"])
        print(__doc__, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    is_module = arguments[0] == "-m"
    sys.argv = arguments[is_module:]
    if not is_module:
        path = sys.argv[0] if os.path.exists(sys.argv[0]) else shutil.which(sys.argv[0])
        if path is None:
            print(
                f"rocm_compat: {sys.argv[0]} is not a file, nor a program on PATH.", file=sys.stderr
            )
            return 2
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    for package in ("pycuda", "cuda"):
        own = os.path.join(sys.path[0], package)
        if not (os.path.isfile(own + ".py") or os.path.isfile(os.path.join(own, "__init__.py"))):
            _shims.stand_in_for(package)
    if is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(str(path), run_name="__main__")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
