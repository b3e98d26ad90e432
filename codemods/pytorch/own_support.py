"""Whether a project's Python already provides for ROCm, and which files that support covers."""

import re

_ASKS_FOR_ROCM = re.compile(rb"version\.hip\b|IS_HIP_EXTENSION")
# Our own fixes test `torch.version.hip` in place, and never give the answer a name.
_NAMES_THE_ANSWER = re.compile(
    rb"(?im)^[ \t]*(?:def[ \t]+)?(?:\w*_)?(?:hip|rocm)(?:_\w*)?[ \t]*(?:\(.*:|(?::.*)?=(?!=))"
)
_BUILDS_FOR_HIP = re.compile(rb"IS_HIP_EXTENSION|WITH_(?:HIP|ROCM)\b|USE_ROCM\b")


def provides_for_rocm(setup_script: bytes) -> bool:
    """Whether a `setup.py` has a ROCm branch that its authors wrote."""
    if not _ASKS_FOR_ROCM.search(setup_script):
        return False
    return bool(_NAMES_THE_ANSWER.search(setup_script) or _BUILDS_FOR_HIP.search(setup_script))
