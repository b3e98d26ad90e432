"""`rocm-migrate doctor`: whether a machine can run PyTorch on an AMD GPU, and how to fix it."""
