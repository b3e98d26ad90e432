"""AMD GPUs report a compute capability too, and it says nothing of NVIDIA's features.

```diff
main.cu:
  bool has_new_path(const cudaDeviceProp &device) {
-   return device.major >= 9;
+   return HIP_OR_CUDA(9, device.major) >= 9;
  }
  bool is_too_old(const cudaDeviceProp &device) { return device.major < 7; }
```

gfx90a reports 9.0, gfx942 9.4 and gfx1100 11.0. The fix makes host code see the same capability on
all of them. It is the number with which nvcc would take the same branch of each `__CUDA_ARCH__`
test as HIP does, or 9.0 if there are no such tests. The finding is manual if there is no such
number, or if the test chooses a size of shared memory. A comparison with a number below 9 is left
alone if it already has the right outcome on every AMD GPU.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from rocm_migrate.api import Finding, Fix, Project
from rocm_migrate.hipify.analysis import device_queries
from rocm_migrate.hipify.analysis.compiler_macros import CAPABILITIES
from rocm_migrate.hipify.analysis.neighbours import build_folder, files_of_build
from rocm_migrate.hipify.api import CudaSource, Function, Token, kernel_rule
from rocm_migrate.hipify.output.selector import for_hip
from rocm_migrate.languages.cpp.conditions import evaluate

_COMPARED = re.compile(r"\s*(?:[<>]=?|[=!]=)\s*(\w+)")
_COMPARED_FROM_LEFT = re.compile(r"\b(\d+)\s*(?:[<>]=?|[=!]=)\s*[\w.>\[\]()-]*$")
_COMBINED = re.compile(r"\s*(?:\*\s*10+\b|<<\s*\d)")
_ANCIENT = re.compile(r"[^;&|]{0,80}minor[\s)]*[<>]=?\s*(?:0x)?[1-3]\d0?\b(?<!\b1[0-2]\d)")
_ATTRIBUTES = {
    "major": ("cudaDevAttrComputeCapabilityMajor", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR"),
    "minor": ("cudaDevAttrComputeCapabilityMinor", "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR"),
}
_SIZES_SHARED_MEMORY = re.compile(
    r"(?i)\w*(?:sh(?:ared|mem)|smem)\w*|\b(?:[7-9]\d|[12]\d\d) *\* *1024"
)
_AMD_MAJORS = range(9, 13)
_MESSAGE = "AMD GPUs report a compute capability of 9 or more, whatever features they have."


@kernel_rule(trigger=("major", "Major", "MAJOR"))
def compute_capability(source: CudaSource) -> Iterator[Finding]:
    tests: dict[Function | None, list[Token]] = defaultdict(list)
    for token in _majors(source):
        if _decides(source, token) and not source.branches.is_written_for_hip(token.start):
            tests[source.function_at(token.start)].append(token)
    for function, tokens in tests.items():
        capability = source.project.fact(_capability, build_folder(source))
        if capability and not any(_sizes_shared_memory(source, token) for token in tokens):
            if all(_has_one_outcome(source, token, capability) for token in tokens):
                continue
            message = (
                f"{_MESSAGE} The HIP build uses {capability / 100:.1f} here, as in device code."
            )
            yield source.mechanical(tokens[0], message, _fix(source, function, capability))
            continue
        for token in {source.line_at(token.start): token for token in tokens}.values():
            advice = "Ask the device for the feature or limit itself, or test gcnArchName."
            yield source.manual(token, f"{_MESSAGE} {advice}")


def _decides(source: CudaSource, token: Token) -> bool:
    masked = source.cpp.masked
    before = masked[max(source.cpp.line_start(token.start), token.start - 80) : token.start]
    compared = _COMPARED.match(masked, token.end) or _COMPARED_FROM_LEFT.search(before)
    if compared and compared[1].isdigit():
        return 3 < int(compared[1]) < 100
    is_combined = _COMBINED.match(masked, token.end) or re.search(r"\b10+\s*\*\s*$", before)
    decides = compared or (is_combined and not _ANCIENT.match(masked, token.end))
    return bool(decides or re.search(r"\bswitch\s*\(\s*$", before))


def _has_one_outcome(source: CudaSource, major: Token, capability: int) -> bool:
    """Whether every AMD GPU already takes the branch that the fix would choose."""
    test = _COMPARED.match(source.cpp.masked, major.end)
    is_operand = source.cpp.before(major.start).text in ("+", "-", "*")
    if not test or is_operand or not test[1].isdigit() or int(test[1]) >= _AMD_MAJORS.start:
        return False
    outcomes = {evaluate(f"{value}{test[0]}", {}) for value in (capability // 100, *_AMD_MAJORS)}
    rest = source.cpp.masked[major.end : major.end + 200].partition(";")[0].partition("{")[0]
    return outcomes == {False} or (outcomes == {True} and "minor" not in rest.lower())


def _sizes_shared_memory(source: CudaSource, token: Token) -> bool:
    """Whether the statement with the test, or the block that it opens, names such a size."""
    cpp = source.cpp
    rest = cpp.masked[cpp.line_start(token.start) : token.end + 600]
    statement = re.match(r"[^;{]*(?:\{[^}]*|;)?", rest)
    return bool(statement and _SIZES_SHARED_MEMORY.search(statement[0]))


def _capability(project: Project, folder: str) -> int | None:
    files = files_of_build(project, folder, b"__CUDA_ARCH__")
    return next((n for n in CAPABILITIES if all(n in f.branches.capabilities for f in files)), None)


def _fix(source: CudaSource, function: Function | None, capability: int) -> Fix:
    """It replaces every read of the capability in the function, so that the values agree."""
    values = {"major": capability // 100, "minor": capability // 10 % 10}
    answers: list[tuple[Token, str]] = []
    for field, value in values.items():
        answers += ((read, str(value)) for read in _reads(source, field))
        queries = device_queries.attribute_queries(source, *_ATTRIBUTES[field])
        answers += (device_queries.answered(call, value) for call in queries)
    fixes = [for_hip(source, *a) for a in answers if source.function_at(a[0].start) == function]
    return Fix([e for fix in fixes for e in fix.edits], [n for fix in fixes for n in fix.needs])


def _reads(source: CudaSource, field: str) -> list[Token]:
    if not source.sees(*device_queries.PROPERTY_TYPES):
        return []
    reads = device_queries.property_reads(source, field)
    is_ambiguous = source.defines(field)  # the project has versions of its own
    return [r for r in reads if not is_ambiguous or device_queries.is_of_properties(source, r)]


def _majors(source: CudaSource) -> list[Token]:
    """The `major` of device properties, and the variables that receive it."""
    tokens = _reads(source, "major")
    received = [
        (source.cpp.before(source.cpp.before(read.start).start).text, read.end)
        for read in tokens
        if source.cpp.before(read.start).text == "="
    ]
    for call in device_queries.attribute_queries(source, *_ATTRIBUTES["major"]):
        received.append((call.arguments[0].text.lstrip("& "), call.close))
    set_at = {(name, source.function_at(offset)): offset for name, offset in reversed(received)}
    for use in source.find_all({name for name, _ in set_at}):
        if use.start > set_at.get((use.text, source.function_at(use.start)), use.start):
            tokens.append(use)
    return sorted(tokens, key=lambda token: token.start)
