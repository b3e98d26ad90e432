"""Which files are C, C++ or CUDA, by their names."""

TRANSLATION_UNITS = (".cu", ".c", ".cc", ".cpp", ".cxx", ".c++")
_HEADERS = (".cuh", ".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".tcc", ".inc")
SUFFIXES = TRANSLATION_UNITS + _HEADERS
SOURCES = tuple(f"*{suffix}" for suffix in SUFFIXES)


def is_translation_unit(path: str) -> bool:
    return path.lower().endswith(TRANSLATION_UNITS)


def has_cuda_suffix(path: str) -> bool:
    return path.lower().endswith((".cu", ".cuh"))
