"""Follows a Docker build, and writes the Dockerfile for ROCm."""
