"""What the Triton rules share: kernels, their launches, and the size of their tiles."""
