"""A CUDA name that HIP does not have stops the build.

```diff
main.cu:
! void relaunch(cudaGraphConditionalHandle handle) {}
```

Each name is reported at its first use in a file. One that HIP 6.4 lacks and HIP 7.2 has, such as
`cudaLaunchKernelEx`, is ported, and a finding that does not block says which ROCm it needs. Where
only hipify-perl knows a HIP name, the fix that uses it is unsafe.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind
from rocm_migrate.hipify.api import Alias, CudaSource, Token, kernel_rule
from rocm_migrate.hipify.catalog.names import table
from rocm_migrate.hipify.engines.translator import Translator

_ADVICE = {
    r"__\w+2(?:bfloat16)?_r[udz]": "HIP rounds only to nearest. The _rn form compiles "
    "but changes results, so check whether the code relies on the direction.",
    r"__cvta_\w+": "It makes addresses for PTX: use the pointer itself under HIP.",
    r".*[cC]luster.*": "AMD GPUs have no thread block clusters: synchronise through global memory.",
    r"__CUDA_ARCH__": "In an #if it silently counts as 0. Test __HIP_DEVICE_COMPILE__ as well.",
    r"CUDA(?:RT)?_VERSION|__CUDACC_VER_\w+": "Use HIP_VERSION, whose numbers are not CUDA's.",
    r"CUB_VERSION": "Use HIPCUB_VERSION, whose numbers are not CUB's.",
    r".*(?:EGL|Egl|D3D|VDPAU|NvSci).*": "HIP shares memory only with OpenGL and through external "
    "memory handles: use those, or switch the feature off for HIP.",
    r"nvtx.*|NVTX.*": "ROCTx has only plain ranges and marks: use those, or leave it out for HIP.",
}


@kernel_rule()
def no_twin_name(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    firsts: dict[str, Token] = {}
    for obstacle in source.obstacles(ObstacleKind.NAME):
        firsts.setdefault(obstacle.token.text, obstacle.token)
    for name, token in firsts.items():
        if name in table().later:
            yield from _in_later_release(source, token)
            continue
        advice = next(
            (text for pattern, text in _ADVICE.items() if re.fullmatch(pattern, name)),
            "Write this another way for HIP, or switch the feature off in the HIP build.",
        )
        message = f"HIP {table().hip_version} has no equivalent of {name}. {advice}"
        translator = source.project.fact(Translator)
        if hip := translator.unchecked.get(name):
            reason = f"only {translator.engine} knows the name {hip}, which needs a newer ROCm"
            yield source.mechanical(
                token, message, Fix(needs=[Alias(name, hip)], unsafe_because=reason)
            )
        else:
            yield source.manual(token, message)


def _in_later_release(source: CudaSource, token: Token) -> Iterator[Finding]:
    hip, release = table().later[token.text]
    if hip != token.text:
        message = f"HIP {release} has {token.text} as {hip}."
        yield source.mechanical(token, message, Fix(needs=[Alias(token.text, hip)]))
    yield source.manual(
        token,
        f"HIP {table().hip_version} has no equivalent of {token.text}, but HIP {release} has one. "
        f"Build with ROCm {release} or later, or write this another way for HIP.",
        blocking=False,
    )
