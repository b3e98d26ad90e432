"""Compiles CUDA C++ with hiprtc, and launches it. PyCUDA's and NVRTC's stand-ins share this."""

from .compiler import CompileError, compile_source
from .modules import ATTRIBUTES, FUNCTION_ATTRIBUTES, gpu

__all__ = ["ATTRIBUTES", "FUNCTION_ATTRIBUTES", "CompileError", "compile_source", "gpu"]
