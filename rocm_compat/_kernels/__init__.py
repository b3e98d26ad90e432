"""Compiles CUDA C++ with hiprtc, and launches it. PyCUDA's and NVRTC's stand-ins share this."""

from .modules import ATTRIBUTES, FUNCTION_ATTRIBUTES, CompileError, gpu

__all__ = ["ATTRIBUTES", "FUNCTION_ATTRIBUTES", "CompileError", "gpu"]
