"""Rules for hardcoded CUDA devices in PyTorch code."""
