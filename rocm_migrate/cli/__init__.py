"""The `rocm-migrate` command, one module a sub-command."""
