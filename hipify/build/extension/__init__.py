"""The Python that builds PyTorch extensions: `setup.py` and `cpp_extension.load`."""
