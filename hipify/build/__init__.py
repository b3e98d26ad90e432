"""Models of CMake files, Makefiles and PyTorch extensions, and what HIP needs from each."""
