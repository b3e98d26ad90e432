"""The source model for Python files and notebooks."""
