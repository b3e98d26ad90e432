"""CUDA C++ and its build files: the hipify engines, the name table and the rules."""
