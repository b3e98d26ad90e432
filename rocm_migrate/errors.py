"""The errors that a user is meant to read."""


class MigrateError(Exception):
    """The job cannot be done. The message names the cause and the fix. The exit code is 2."""


class UnreadableSource(Exception):
    """One file cannot be analysed. It is listed with this reason and left alone."""
