"""What the rules know about PyTorch code: devices, receivers and tests for ROCm."""
