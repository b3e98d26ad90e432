"""What a project's C++ files mean to a HIP build."""
