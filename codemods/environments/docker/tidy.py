"""Removes the commands and arguments of a ROCm Dockerfile that the port has made useless."""

import re
from collections import Counter
from collections.abc import Iterable

from rocm_migrate.api import Edit, apply_edits, outermost
from rocm_migrate.codemods.environments.installs import NO_COMMAND
from rocm_migrate.languages.dockerfile import Dockerfile

_GAP = r"(?:[ \t]|\\\n)*"
_IDLE = "\0"  # marks a removed command, so that the author's own `true` is kept


def tidied(file: Dockerfile, changes: Iterable[Edit]) -> str:
    idle = NO_COMMAND.encode()
    marked = (Edit.of((e.start, e.end), _IDLE) if e.text == idle else e for e in changes)
    text = apply_edits(file.text, outermost(marked))
    return _without_idle_arguments(file.text, _without_idle_commands(text))


def _without_idle_commands(text: str) -> str:
    text = re.sub(rf"(?<![ \t])(?<!\\\n){_GAP}&&{_GAP}{_IDLE}(?={_GAP}(?:&&|\n))", "", text)
    text = re.sub(rf"(?im)^([ \t]*RUN[ \t]+){_IDLE}{_GAP}&&{_GAP}(?![\s#\\])", r"\1", text)
    text = re.sub(rf"(?im)^[ \t]*RUN[ \t]+{_IDLE}[ \t]*\n", "", text)
    return text.replace(_IDLE, NO_COMMAND)


def _without_idle_arguments(original: str, text: str) -> str:
    """Removes each `ARG` above the first stage that was only used to name NVIDIA's image."""
    stages = Dockerfile(text).stages
    head = text[: stages[0].opening.start] if stages else ""
    was_used = set(re.findall(r"\$\{?(\w+)", original))
    mentions = Counter(re.findall(r"\w+", re.sub(r"(?m)^[ \t]*#.*", "", text)))
    idle = []
    for found in reversed(list(re.finditer(r"(?im)^[ \t]*ARG +(\w+)(?:=[^\s\\]*)? *\n", head))):
        own = Counter(re.findall(r"\w+", found[0]))
        if found[1] in was_used and mentions[found[1]] == own[found[1]]:
            mentions.subtract(own)
            idle.append(Edit.of(found.span(), ""))
    return apply_edits(text, idle)
