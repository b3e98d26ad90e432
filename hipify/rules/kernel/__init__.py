"""Rules for C, C++ and CUDA sources."""
