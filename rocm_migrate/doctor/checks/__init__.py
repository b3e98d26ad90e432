"""The verdicts. Each function reads the evidence and yields checks; none runs a program."""
