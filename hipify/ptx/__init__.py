"""Translates inline PTX to C++ for HIP."""
