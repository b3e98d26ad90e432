"""The rules for Python and project files, one a file. Each folder is a group."""
