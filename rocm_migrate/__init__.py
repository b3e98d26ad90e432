"""Port a CUDA project to AMD ROCm."""

__version__ = "0.1.0"
