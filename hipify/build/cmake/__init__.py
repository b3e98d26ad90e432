"""CMake files: their syntax, what a tree of them uses, and the USE_HIP switch."""
