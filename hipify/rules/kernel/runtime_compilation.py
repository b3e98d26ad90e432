"""AMD GPUs cannot load PTX or cubins, and hipRTC does not take NVRTC's options.

```diff
main.cu:
! void load(CUmodule *module) { cuModuleLoad(module, "kernels.ptx"); }
```

The translated call compiles, and fails when it runs. Build a code object with `hipcc --genco`, or
give hipRTC HIP source and `--offload-arch`.
"""

from collections.abc import Iterator

from rocm_migrate.api import Finding
from rocm_migrate.hipify.api import CudaSource, kernel_rule

_LOADS = (
    "cuModuleLoad",
    "cuModuleLoadData",
    "cuModuleLoadDataEx",
    "cuLinkAddData",
    "cuLinkAddFile",
)


@kernel_rule(trigger=("cuModuleLoad", "cuLinkAdd", "nvrtcCompileProgram"))
def runtime_compilation(source: CudaSource) -> Iterator[Finding]:
    for call in source.calls(*_LOADS, "nvrtcCompileProgram"):
        if source.defines_for_hip(call.name.text):
            continue
        if call.name.text in _LOADS:
            advice = "cannot load PTX or a cubin. Give it a code object from `hipcc --genco`"
        else:
            advice = "takes HIP source and --offload-arch. Port the source text and the options"
        yield source.manual(call.name, f"Under HIP, {call.name.text} compiles, but {advice}.")
