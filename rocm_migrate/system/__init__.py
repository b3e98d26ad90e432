"""What the tool asks of the machine: processes, git and installed programs."""
