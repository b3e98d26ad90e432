"""gfx942 has no texture or surface instructions, and gfx90a's differ from NVIDIA's.

```diff
kernel.cu:
  __global__ void sample(cudaTextureObject_t image, float *out) {
!   *out = tex2D<float>(image, 0.5f, 0.5f);
  }
  void create(cudaTextureObject_t *image, cudaResourceDesc *what, cudaTextureDesc *how) {
!   cudaCreateTextureObject(image, what, how, nullptr);
  }
```

On these GPUs, shims keep the arrays in plain memory, and do the addressing and filtering in
software as CUDA documents them. Radeon cards keep their texture hardware. Mipmaps, texture
references, the driver API, arrays from a graphics API and textures that are created outside the
project are not supplied: a build that has one of them gets a finding on the first read in each
function.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.analysis.neighbours import build_folder, files_of_build
from rocm_migrate.hipify.api import SHIMS, CudaSource, Layout, kernel_rule
from rocm_migrate.languages.cpp.files import SOURCES
from rocm_migrate.languages.cpp.tokens import Code

_ACCESS = re.compile(
    r"tex(?:[123]D|Cubemap)(?:Layered)?(?:Lod|Grad|fetch|gather)?"
    r"|surf(?:[123]D|Cubemap)(?:Layered)?(?:read|write)"
)
_NOT_SUPPLIED = (
    r"\b(?:cuda\w*MipmappedArray|cudaGraphicsSubResourceGetMappedArray|cudaBind(?:Texture|Surface)\w*"
    r"|cu(?:Tex|Surf)(?:Object|Ref)\w+|cuArray(?:3D)?Create|cudaArrayGetInfo|cudaResourceViewDesc"
    r"|sRGB(?=\s*=\s*(?:1|true))"
    r"|cudaMemcpy(?:2D)?ArrayToArray|cudaMemcpy(?:To|2DFrom|From)ArrayAsync|cudaGet\w+Object\w+Desc"
    r"|tex\w+(?:Lod|Grad)|texCubemapLayered|surf(?:Cubemap|1DLayered)\w*(?:read|write)"
    r"|Tex(?:Obj|Ref)InputIterator|(?:texture|surface)(?=\s*<[^<>;]*>\s*\w+\s*;))\b"
)
_SETTINGS = {
    "cudaFilterModeLinear": "cannot filter floats linearly. Filter in software there",
    "cudaResourceTypePitch2D": "needs a pitch that is a multiple of 256 bytes. Copy to that pitch",
    "cudaBoundaryModeClamp": "and other AMD GPUs do not clamp on a surface. Clamp the coordinates",
    "cudaArrayLayered": "reads layered arrays wrongly. Use a 3-D array there",
}
_ON_RADEON = {
    "cudaResourceTypePitch2D": "Radeon cards need a pitch that is a multiple of 256 bytes, and "
    "refuse any other. Take it from cudaMallocPitch, or define CUDA_TO_HIP_SOFTWARE_TEXTURES.",
    "cudaBoundaryModeClamp": "Radeon cards do not clamp on a surface. Clamp the coordinates, or "
    "define CUDA_TO_HIP_SOFTWARE_TEXTURES.",
}


@kernel_rule(trigger=("tex", "surf", "Array", "eObject", "cudaMemcpy3D", *_SETTINGS))
def texture(source: CudaSource) -> Iterator[Finding]:
    if not source.may_use_cuda:
        return
    is_own = source.branches.is_written_for_hip
    names = filter(_ACCESS.fullmatch, source.cpp.names)
    calls = source.calls(*(name for name in names if not source.defines(name)))
    reads = [call.name for call in calls if not is_own(call.name.start)]
    replaced = source.project.fact(_replaced)
    uses = source.find_all(replaced)
    if not source.sees("srcArray", "dstArray"):
        uses = [use for use in uses if not use.text.startswith("cudaMemcpy3D")]
    settings = [n for name in _SETTINGS for n in source.find(name)[:1] if not is_own(n.start)]
    if not (reads or uses or settings):
        return
    lacking = source.project.fact(_lacking, build_folder(source))
    if not lacking and not source.project.fact(_creates_objects):
        lacking = "textures that are created outside the project"
    if lacking:
        for name in source.first_in_each_function(reads):
            yield source.manual(
                name,
                f"{name.text} compiles for Radeon cards, but gfx942 has no texture instructions, "
                f"and the port's software textures do not work with {lacking}. For gfx942, read "
                "linear memory and filter in software under __HIP_NO_IMAGE_SUPPORT.",
            )
        for name in settings:
            yield source.manual(name, f"At run time, gfx90a {_SETTINGS[name.text]}.")
        return
    for name in reads[:1]:
        message = f"gfx942 has no instruction for {name.text}, so Instinct GPUs do it in software."
        yield source.mechanical(name, message, Fix(needs=[SHIMS["texture_reads"]]))
    for name in uses[:1]:
        fix = Fix(needs=[SHIMS["texture_names"]])
        if source.layout is Layout.HIP:
            fix = Fix([source.edit(u, replaced[u.text]) for u in uses], [SHIMS["texture_objects"]])
        message = "gfx942 has no arrays or textures, so on Instinct GPUs they are plain memory."
        yield source.mechanical(name, message, fix)
    for name in settings:
        if name.text in _ON_RADEON:
            is_clamp = name.text == "cudaBoundaryModeClamp"
            yield source.manual(name, _ON_RADEON[name.text], blocking=is_clamp)


def _creates_objects(project: Project) -> bool:
    texts = (project.read(path) or b"" for path in project.glob(*SOURCES))
    return any(re.search(rb"cudaCreate(?:Texture|Surface)Object", text) for text in texts)


def _replaced(_: Project) -> dict[str, str]:
    macros = Code(SHIMS["texture_names"].definitions.encode()).macros
    return {macro.name: macro.body.text for macro in macros}


def _lacking(project: Project, folder: str) -> str | None:
    """What prevents software textures in a build. Its host and device code have to agree."""
    for file in files_of_build(project, folder, b""):
        if not file.may_use_cuda:
            continue
        if "__HIP_NO_IMAGE_SUPPORT" in file.cpp.names:
            return "the project's own fallback"
        if file.path.endswith(".c") and file.find_all(project.fact(_replaced)):
            return "arrays that C code creates"
        for name in file.search(_NOT_SUPPLIED):
            if not file.defines(name.text):
                return name.text + " references" * name.text.islower()
    return None
