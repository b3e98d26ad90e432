"""Writes the comments of a generated ROCm file."""

import textwrap

from rocm_migrate.languages.text import one_line

REMINDER_START = "# TODO(rocm): "


def reminder(subject: str, advice: str, indent: str = "") -> str:
    """A TODO comment for manual work. When the user deletes it, the finding goes away."""
    return f"{indent}{reminder_line(subject)}\n{comment(advice, indent + '#   ')}"


def reminder_line(subject: str) -> str:
    return REMINDER_START + one_line(subject).rstrip("\\")


def comment(text: str, prefix: str = "# ") -> str:
    lines = textwrap.wrap(text, 96 - len(prefix), break_long_words=False, break_on_hyphens=False)
    return "".join(prefix + line.rstrip("\\") + "\n" for line in lines)
