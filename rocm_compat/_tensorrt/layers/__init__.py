"""Layers, one family a module. Each records its settings, and is lowered to ONNX when needed."""
