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
    if declaration:
        return "DoubleBuffer" in declaration.type
    return "DoubleBuffer" in keys.text or keys.text in source.fact(_constructed_buffers)


def _constructed_buffers(source: CudaSource) -> set[str]:
    """tree-sitter takes `DoubleBuffer<int> keys(a, b);` to declare a function."""
    constructions = source.search(r"\bDoubleBuffer\s*<[^;(){}]*>\s*\w+")
    return {source.cpp.before(construction.end).text for construction in constructions}
