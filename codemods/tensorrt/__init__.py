"""What the TensorRT rules share: the adapter's coverage, and redirected imports."""
