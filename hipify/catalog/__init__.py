"""Facts about CUDA's names, headers, libraries and flags, and what HIP has for each."""
