"""The same as `autoinit`, since HIP has only primary contexts."""

from .autoinit import context, device

__all__ = ["context", "device"]
