"""Python's packaging files."""
