"""The only module through which rules ask the adapter in `rocm_compat` what it covers.

Most of it is imported on first use, to keep start-up quick. It needs only the standard library.
"""

from collections.abc import Mapping
from types import ModuleType

from rocm_migrate.rocm_compat._unsupported import (
    ADVICE,
    ARRAYS,
    BINARY_CODE,
    DEFAULT_ADVICE,
    DLA,
    FORMATS,
    LOOP_LIMIT,
    PLUGIN,
)

__all__ = [
    "ADVICE",
    "ARRAYS",
    "BINARY_CODE",
    "DEFAULT_ADVICE",
    "DLA",
    "FORMATS",
    "LOOP_LIMIT",
    "PLUGIN",
]


def module_for(package: str) -> ModuleType:
    """The adapter's module for `tensorrt`, `pycuda` or `cuda`."""
    from rocm_migrate.rocm_compat import _cuda, _pycuda, _tensorrt

    return {"tensorrt": _tensorrt, "pycuda": _pycuda, "cuda": _cuda}[package]


def has_plugin(name: str) -> bool:
    from rocm_migrate.rocm_compat._tensorrt import plugins

    return name in plugins.PLUGINS


def has_cudart_function(name: str) -> bool:
    from rocm_migrate.rocm_compat import cudart

    return name in cudart.FUNCTIONS or name in cudart.DESCRIBE_ERRORS


def engine_files() -> ModuleType:
    from rocm_migrate.rocm_compat._tensorrt import engine_file

    return engine_file


def trtexec_refusal(flag: str) -> str | None:
    """What to do about a flag that the adapter's trtexec does not take."""
    from rocm_migrate.rocm_compat import trtexec

    if flag in trtexec.FLAGS:
        return None
    return trtexec.REFUSED.get(flag, "remove it, then run rocm-migrate again")


def kernel_headers() -> Mapping[str, str]:
    """The headers that kernels may include where the adapter compiles them."""
    from rocm_migrate.rocm_compat._kernels import headers

    return headers.HEADERS
