"""The hipify engines, which give the HIP name for a CUDA name."""
