"""The syntax and meaning of each language. Nothing here knows of ROCm."""
