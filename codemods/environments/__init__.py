"""Ports a project's environment: pip, conda, Docker and Compose."""
