"""What the two trtexec rules share."""

import re

from rocm_migrate.codemods.tensorrt import adapter

MESSAGE = "trtexec comes with TensorRT, so an AMD machine does not have it."
BY_HAND = (
    f"{MESSAGE} Run `python -m rocm_compat.trtexec` instead (or `rocm_migrate.rocm_compat.trtexec` "
    "where the project has no copy), which takes the same common flags."
)


def unsupported_flag(command: str) -> str | None:
    """A message about the first flag that rocm_compat's trtexec would refuse."""
    for flag in re.findall(r"(?<![\w-])--(\w+)", command):
        if advice := adapter.trtexec_refusal(flag):
            return f"{MESSAGE} rocm_compat's trtexec does not take `--{flag}`: {advice}."
    return None
