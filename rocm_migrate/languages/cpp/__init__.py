"""A token model of C, C++ and CUDA source that needs no headers and survives any macro."""
