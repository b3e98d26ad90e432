"""Inline PTX is NVIDIA's assembly language, which hipcc cannot compile.

```diff
kernel.cu:
  __device__ unsigned field(unsigned word) {
    unsigned bits;
+ #if defined(USE_HIP) || defined(__HIPCC__)
+   bits = hip_ptx::bfe<unsigned>(word, 4u, 8u);
+ #else
!   asm("bfe.u32 %0, %1, 4, 8;" : "=r"(bits) : "r"(word));
+ #endif
    return bits;
  }
```

The fix adds equivalent C++ for HIP, and NVIDIA keeps the PTX. It covers integer, bit and carry
arithmetic, floating point and conversions, predicates, branches and local registers, loads, stores,
atomics and fences, special registers, shuffles and votes, and `cp.async` as a plain copy. For the
rest, such as `mma`, `wgmma` and TMA, the finding names the instruction.
"""

import re
from collections.abc import Iterator

from rocm_migrate.api import Edit, Finding, Fix, apply_edits
from rocm_migrate.hipify.analysis import warps
from rocm_migrate.hipify.analysis.obstacles import ObstacleKind
from rocm_migrate.hipify.analysis.ptx_statements import ptx_statements
from rocm_migrate.hipify.api import SHIMS, CudaSource, Layout, Token, kernel_rule
from rocm_migrate.hipify.ptx.instructions import CARRY
from rocm_migrate.hipify.ptx.translation import Translation, braced
from rocm_migrate.system.text import byte_chars

_ADVICE = {
    r"w?g?mma\b|tcgen05|(?:ld|st|mov)matrix": "It is for NVIDIA's tensor cores: use rocWMMA or "
    "AMD's matrix builtins",
    r"cp\.(?:reduce\.)?async|mbarrier|tensormap": "AMD GPUs have no asynchronous copy engine: use "
    "plain loads and stores and __syncthreads()",
    r"%n?(?:sm|warp)id": "On AMD GPUs these numbers have gaps: derive one from the block or thread",
}
_COUNTS_LANES = re.compile(r"__lane_id|_sync\(|cuda_to_hip::|hip_ptx::shfl")
_SHIM_OF = {"__ballot_sync": "vote", "__a(?:ny|ll)_sync": "vote", "__match_any_sync": "match"}

Translated = tuple[Token, Translation]


@kernel_rule(trigger="asm")
def inline_ptx(source: CudaSource) -> Iterator[Finding]:
    for _, statement, fault in source.obstacles(ObstacleKind.PTX):
        advice = (text for pattern, text in _ADVICE.items() if re.match(pattern, fault))
        yield source.manual(
            statement,
            f"hipcc cannot compile inline PTX, and the port has no translation of {fault}. "
            f"{next(advice, 'Write it in C++ or with an AMD builtin')}, under "
            "`defined(__HIPCC__)`, and keep the PTX for NVIDIA.",
        )
    every = [
        (where, translation)
        for where, translation, _ in source.fact(ptx_statements)
        if translation and source.branches.is_live(where.start)
    ]
    sharing = {source.function_at(where.start) for where, made in every if made.carry_in}
    for run in _runs(source, every):
        first = run[0][0]
        code = " ".join(line for _, made in run for line in made.lines)
        if _COUNTS_LANES.search(code) and warps.follows_hardware(source):
            message = f"This PTX is written for 32 lanes. {warps.HARDWARE_ADVICE}"
            yield source.manual(first, message)
            continue
        function = None if source.cpp.directive_at(first.start) else source.function_at(first.start)
        shares_carry = function is not None and function in sharing
        edits = _edits(source, run, shares_carry)
        if function and shares_carry:
            sharing_first = next(where for where, _ in every if function.contains(where.start))
            edits += (
                _carry_declaration(source, function.body.start) if first == sharing_first else []
            )
        needs = [SHIMS[shim] for name, shim in _SHIM_OF.items() if re.search(name, code)]
        yield source.mechanical(first, "hipcc cannot compile this PTX.", Fix(edits, needs))


def _runs(source: CudaSource, every: list[Translated]) -> Iterator[list[Translated]]:
    """Statements on the same or adjacent lines of one function share a guard."""
    cpp, run = source.cpp, list[Translated]()
    for where, made in every:
        if run:
            gap = cpp.line_start(where.start) - cpp.line_end(run[-1][0].end)
            is_elsewhere = source.function_at(where.start) != source.function_at(run[-1][0].start)
            if gap > 0 or (gap == 0 and is_elsewhere):
                yield run
                run = []
        run.append((where, made))
    yield from [run] if run else []


def _edits(source: CudaSource, run: list[Translated], shares_carry: bool) -> list[Edit]:
    cpp = source.cpp
    replacements = [_replacement(source, *statement, shares_carry) for statement in run]
    if source.layout is Layout.HIP:
        return [
            source.edit(span, _in_warps_of_32(source, span, text)) for span, text in replacements
        ]
    start, end = cpp.line_start(run[0][0].start), cpp.line_end(run[-1][0].end)
    moved = [Edit.of((a - start, b - start), text) for (a, b), text in replacements]
    lines = re.sub(r"\r\n?", "\n", byte_chars(apply_edits(source.code[start:end], moved)))
    lines = re.sub(r"(?m)(?<!\\\n)^[ \t]*(?:\n|\Z)", "", lines)
    return source.under_hip((start, end), _in_warps_of_32(source, (start, end), lines))


def _in_warps_of_32(source: CudaSource, span: tuple[int, int], text: str) -> str:
    """The rule warp-size does not see the copy of these lines."""
    uses = source.fact(warps.builtin_warp_sizes)
    if any(span[0] <= use.start < span[1] for use in uses) and not warps.follows_hardware(source):
        return re.sub(r"(?<![.>\w])warpSize\b", "32", text)
    return text


def _replacement(
    source: CudaSource, where: Token, made: Translation, shares_carry: bool
) -> tuple[tuple[int, int], str]:
    cpp, lines = source.cpp, made.lines
    if not shares_carry and any(CARRY in line for line in lines):
        lines = [f"bool {CARRY} = false;", *lines]
    in_macro, semicolon = cpp.directive_at(where.start), cpp.after(where.end)
    follows_statement = cpp.starts_statement(where.start) or (
        cpp.directive_at(cpp.before(where.start).start) and not in_macro and not lines
    )
    span = where.start, where.end
    if len(lines) == 1:
        return span, lines[0].removesuffix(";")
    if not in_macro and follows_statement and semicolon.text == ";":
        span, lines = (where.start, semicolon.end), braced(lines) if lines else []
    else:
        lines = ["do {", *braced(lines)[1:-1], "} while (0)"] if lines else ["(void)0"]
    joint = " \\\n" if in_macro else "\n"
    return span, (joint + source.indent_at(where.start)).join(lines)


def _carry_declaration(source: CudaSource, body_start: int) -> list[Edit]:
    """The flag passes from one statement to the next, so it lives as long as the function."""
    brace = source.cpp.before(body_start)
    line = f"{source.indent_at(body_start)}bool {CARRY} = false;"
    if source.layout is not Layout.HIP:
        line = f"#if {source.layout.condition}\n{line}\n#endif"
    ends_line = source.cpp.line_end(brace.end) <= body_start
    if ends_line:
        return [source.insert(source.cpp.line_end(brace.end), f"{line}\n", rank=-1)]
    return [source.insert(brace.end, f"\n{line}\n")]
