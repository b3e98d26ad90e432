"""Calls of CUB's device-wide algorithms, such as `cub::DeviceScan::ExclusiveSum`."""

from collections.abc import Iterator

from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Call


def device_wide_calls(source: CudaSource, algorithm: str) -> Iterator[Call]:
    """The first two arguments of each are the temporary storage and its size."""
    for name in source.search(rf"\b{algorithm}\s*::\s*\w+"):
        call = source.cpp.call(source.cpp.before(name.end))
        if call and len(call.arguments) > 3:
            yield call


def sorts_double_buffer(source: CudaSource, sort: Call) -> bool:
    keys = sort.arguments[2]
    declaration = source.declaration_of(keys)
    return "DoubleBuffer" in (declaration.type if declaration else keys.text)
