"""Rules for TensorRT and what comes with it."""
