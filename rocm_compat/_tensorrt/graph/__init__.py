"""ONNX graphs that know their shapes. Parsed and hand-built networks both become one."""

from .builder import Graph
from .model import export, load
from .storage import Model
from .value import GraphError, Shape, Value

__all__ = ["Graph", "GraphError", "Model", "Shape", "Value", "export", "load"]
