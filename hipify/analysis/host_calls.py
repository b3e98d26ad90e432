"""Tells the calls that only the host runs."""

import re

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Call


def is_on_host(source: CudaSource, call: Call) -> bool:
    """False if there is doubt: a macro may stand for `__device__`, and a lambda may run there."""
    function = source.function_at(call.close)
    if not function or function.is_device_code or "__device__" in function.body.text:
        return False
    qualifiers = source.cpp.masked[function.head.start : function.name.start]
    return not re.search(r"\b_*[A-Z][A-Z_]+\b", qualifiers)
