"""Proves a port without a GPU: parses, compiles and builds a scratch copy of the project."""
