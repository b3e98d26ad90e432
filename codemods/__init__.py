"""Rules for Python and project files."""
