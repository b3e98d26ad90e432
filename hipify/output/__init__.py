"""Writes the port of a C++ file, in the layout that its build needs."""
