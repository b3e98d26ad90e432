"""Access to the operating system: processes, files, git and installed programs."""
