"""Rules for CUDA C++ and its build files."""
