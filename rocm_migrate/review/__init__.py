"""Presents a port to its reviewer: as a patch series, change by change, or as a pull request."""
