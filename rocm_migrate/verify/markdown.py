"""The result of `verify`, as the items of a list in a pull request's description."""

from collections import Counter
from collections.abc import Iterator

from rocm_migrate.reports.markdown_text import code, inline
from rocm_migrate.system.wording import counted, shortened
from rocm_migrate.verify.results import Check, Kind, Status, Verification

_LONGEST_TEXT = 300
_WORDS = {Status.PASSED: "passed", Status.FAILED: "**failed**", Status.UNCHECKED: "**not checked**"}
_TITLES = {
    Kind.HIPCC: "Compiled with hipcc",
    Kind.NVCC: "Compiled with nvcc",
    Kind.HIP_BUILD: "Built for AMD",
    Kind.CUDA_BUILD: "Built for NVIDIA",
}


def as_list_items(result: Verification) -> list[str]:
    return [*_compilations(result), *_runs(result)]


def _compilations(result: Verification) -> Iterator[str]:
    for kind, title in _TITLES.items():
        if counts := Counter(check.status for check in result.checks if check.kind is kind):
            parts = (f"{counts[status]:,} {_WORDS[status]}" for status in Status if counts[status])
            yield f"**{title}:** {', '.join(parts)}."


def _runs(result: Verification) -> Iterator[str]:
    emulation = result.emulation
    checks = [check for check in result.checks if check.kind in (Kind.RUN, Kind.COMPARISON)]
    if not emulation or not checks:
        return
    lines = [f"**Run in an emulator of AMD GPUs:** {_code(checks[0].path)}"]
    if emulation.expected:
        lines[0] += f", whose output must match {' and '.join(map(_code, emulation.expected))}"
    lines[0] += "."
    lines += (_run(check, len(emulation.kernels.get(check.arch or "", ()))) for check in checks)
    if disagreement := emulation.disagreement:
        pairs = zip(disagreement.architectures, disagreement.lines[0], strict=True)
        sides = (f"{arch} prints {_code(line) if line else 'nothing'}" for arch, line in pairs)
        lines.append(f"The first difference: {', and '.join(sides)}.")
    yield "\n  - ".join(lines)
    yield (
        "**Not verified:** nothing ran on an AMD or an NVIDIA GPU. The emulator runs the compiled "
        "kernels on this command's inputs only, and shows nothing about speed or races."
    )


def _run(check: Check, kernels: int) -> str:
    head = f"{inline(check.arch or '')}: {_WORDS[check.status]}"
    if check.error:
        return f"{head}. {inline(shortened(check.error.text, _LONGEST_TEXT))}"
    return f"{head}, with {counted(kernels, 'kernel')}."


def _code(text: str) -> str:
    return code(shortened(text, _LONGEST_TEXT))
