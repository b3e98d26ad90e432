"""Rules for CMake files, Makefiles and the Python that builds PyTorch extensions."""
