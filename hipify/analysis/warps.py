"""What the rules about warps need to know of a file.

The port gives CUDA code warps of 32 lanes on every GPU. Code that is already written for the
hardware's width must not see that.
"""

import re
from bisect import bisect_right
from collections.abc import Callable

from rocm_migrate.api import Edit
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.languages.cpp.tokens import Call, Token

SHUFFLES = [f"__shfl{way}{sync}" for way in ("", "_up", "_down", "_xor") for sync in ("", "_sync")]
MATCHES = ("__match_any_sync", "__match_all_sync")
VOTES = ["__activemask", "__ballot_sync", "__any_sync", "__all_sync", *MATCHES]
REDUCTIONS = [f"__reduce_{name}_sync" for name in "add min max and or xor".split()]
MASKLESS_VOTES = ("__ballot", "__any", "__all")
TORCH_SHUFFLES = ("WARP_SHFL", "WARP_SHFL_UP", "WARP_SHFL_DOWN", "WARP_SHFL_XOR")
TORCH_WHOLE_WAVE = ("WARP_BALLOT", "ACTIVE_MASK", "WarpReduceSum", "WarpReduceMax")
HARDWARE_ADVICE = (
    "Other code here is written for the hardware's width, so it is not given warps of 32. Under "
    "HIP, use a 64-bit mask and that width, as the rest does."
)

_INTRINSICS = frozenset(
    [*SHUFFLES, *VOTES, *MASKLESS_VOTES, *REDUCTIONS, "cooperative_groups", "cub"]
)
_BY_TORCH = (*TORCH_SHUFFLES, *TORCH_WHOLE_WAVE, "C10_WARP_SIZE")
_WIDTHS = frozenset(("warpSize", "C10_WARP_SIZE", "warp_size"))
_WIDE_MASK = r"(?i:0x[0-9a-f]{9,16}u?l*|[~-][01]u?ll)"
_LONG = r"(?:uint64_t|long long)"
_KNOWS_THE_WIDTH = (
    r"\b(?:warpSize|C10_WARP_SIZE|__AMDGCN_WAVEFRONT_SIZE\w*|__builtin_amdgcn_wavefrontsize)\b"
    r"|\b__(?:shfl(?:_up|_down|_xor)?|ballot|any|all)\s*\((?![^;\n]*,\s*32\s*\))"
    r"|(?i:\b\w*(?:warp|wave|lane)\w*[\s=(]+64\b)"
    rf"|(?i:mask\w*)[\s=(]+{_WIDE_MASK}|_sync\s*\(\s*{_WIDE_MASK}"
)
_ASSUMES_32 = (
    r"[/%]=?\s*32[uU]?\b(?!\.)|>>=?\s*5[uU]?\b|&=?\s*(?:31|0[xX]0*1[fF])[uU]?\b"
    r"|(?i:\b\w*(?:warp|lane)\w*)(?:\s*(?:[=*<]|==)\s*|[ \t]+)(?:32|31)[uU]?\b(?!\.)"
    r"|(?i:\b32[uU]?\s*\*\s*\w*(?:warp|lane))"
    r"|(?i:\bwarp\w*)\s*<<\s*5\b|\btiled_partition\s*<\s*32\s*>"
    r"|\bfor\s*\([^;]*=\s*16\s*;[^;]*;[^;)]*(?:>>=\s*1|/=\s*2)"
)


def follows_hardware(source: CudaSource) -> bool:
    """Whether code that is compiled with this file is written for waves of 64 lanes too."""
    return source.fact(_is_compiled_for_waves) or source.includes_any(_has_warp_code_for_waves)


def _has_warp_code_for_waves(source: CudaSource) -> bool:
    return _is_about_warps(source) and source.fact(_is_compiled_for_waves)


def has_wide_mask(call: Call) -> bool:
    """Whether the mask is written with 64 bits, and so for HIP."""
    mask = call.arguments[0].text if call.arguments and call.name.text.endswith("_sync") else ""
    return bool(re.fullmatch(_WIDE_MASK, mask))


def has_wide_masks(source: CudaSource) -> bool:
    """Whether the project gives its masks 64 bits under HIP, by a macro, constant or type."""
    return source.includes_any(_widens_masks)


def _widens_masks(source: CudaSource) -> bool:
    wide = rf"{_WIDE_MASK}|(?i:mask\w*[^;\n]*\b{_LONG}|{_LONG}\s+\w*mask)"
    return any(source.branches.is_only_for_hip(where.start) for where in source.search(wide))


def narrowed(source: CudaSource, call: Call | None) -> list[Edit]:
    """The cast for a mask that has a 64-bit type, with which HIP's own function would be called."""
    if not call or not call.arguments or follows_hardware(source):
        return []
    mask = call.arguments[0]
    if mask.text.startswith("(unsigned)"):
        return []
    words = re.findall(r"\w+", mask.text)
    is_long = any(re.fullmatch(r"\d\w*[lL][uU]?", word) for word in words) or any(
        source.includes_any(_has_long_name, word) for word in words
    )
    if not is_long or ("(" in mask.text.lstrip("(~") and "_sync" in mask.text):
        return []
    if re.fullmatch(r"~?\w+", mask.text):
        return [source.insert(mask.start, "(unsigned)")]
    return [source.insert(mask.start, "(unsigned)("), source.insert(mask.end, ")")]


def _has_long_name(source: CudaSource, name: str) -> bool:
    return source.cpp.mentions(name) and name in source.fact(_long_names)


def _long_names(source: CudaSource) -> frozenset[str]:
    cpp = source.cpp
    typed = re.findall(r"\b(?:long(?:\s+int)?|u?int64_t|size_t)\s+(?:const\s+)?(\w+)", cpp.masked)
    literal = r"(?:\bauto\s+|#\s*define\s+)(\w+)[ \t=(~-]+\d\w*[lL][uU]?\b"
    return frozenset([*typed, *re.findall(literal, cpp.masked)])


def builtin_warp_sizes(source: CudaSource) -> list[Token]:
    """The uses of CUDA's `warpSize`, and not of a variable or macro of the project's."""
    if "warpSize" not in source.cpp.names or source.has_macro("warpSize"):
        return []
    files = source.included_where(_declared_outside_functions)
    outer = [where for file in files for where in file.fact(_declared_outside_functions)]
    if any(is_other_constant for _, is_other_constant in outer):
        return []
    found, hidden_until = [], 0
    for use in source.find("warpSize"):
        function = source.function_at(use.start)
        if _declares(source, use):
            hidden_until = max(hidden_until, source.fact(_Scopes).end_of(use))
        elif use.start >= hidden_until and source.has_device_code:
            is_its_own = function and (
                source.cpp.is_member(function.name) or not function.is_device_code
            )
            if not (outer and is_its_own) and not source.branches.is_only_for_hip(use.start):
                found.append(use)
    return found


def declares_warp_size_field(source: CudaSource) -> bool:
    return source.includes_any(_declared_outside_functions)


def assumptions_of_32(source: CudaSource) -> list[Token]:
    """The first expression on each line that assumes 32 lanes."""
    lines = {source.line_at(where.start): where for where in source.search(_ASSUMES_32)[::-1]}
    return [where for _, where in sorted(lines.items())]


def _declares(source: CudaSource, name: Token) -> bool:
    cpp = source.cpp
    if cpp.directive_at(name.start):
        return False
    earlier = cpp.masked[max(0, name.start - 200) : name.start]
    in_list = re.search(
        r"[;{}]\s*(?:const\s+)?(?:int|unsigned|size_t|u?int\d+_t)\b[^;(){}<]*,\s*$", earlier
    )
    by_reference = re.search(r"\b(?:int|unsigned|size_t|u?int\d+_t|auto)\s*[&*]\s*$", earlier)
    is_typed = re.search(r"\b(?!return|else|case)[A-Za-z_]\w*\s+$", earlier)
    return bool(in_list or by_reference or (is_typed and cpp.after(name.end).text in "=;,)>{("))


def _declared_outside_functions(source: CudaSource) -> list[tuple[Token, bool]]:
    """Each such `warpSize` that is no parameter, and whether it is a constant other than 32."""
    cpp, found = source.cpp, []
    for name in source.find("warpSize"):
        if _declares(source, name) and not source.function_at(name.start):
            rest = re.split(r"[;{]", cpp.masked[name.end : name.end + 400])[0]
            if rest.count(")") <= rest.count("(") and ">" not in rest.partition("=")[0]:
                is_constant = "const" in cpp.masked[cpp.line_start(name.start) : name.start]
                found.append((name, is_constant and not re.fullmatch(r"\s*=\s*32[uU]?\s*", rest)))
    return found


class _Scopes:
    def __init__(self, source: CudaSource) -> None:
        self._source = source
        self._braces = list(source.cpp.search(r"[{}]"))

    def end_of(self, declared: Token) -> int:
        """Where a declaration goes out of scope."""
        cpp, function = self._source.cpp, self._source.function_at(declared.start)
        if function and declared.start < function.body.start:
            return function.end
        outer = self._source.fact(_declared_outside_functions)
        if not function and all(declared != name for name, _ in outer):
            return declared.end  # a parameter of a function that is only declared
        depth = 0
        first = bisect_right(self._braces, declared.start, key=lambda brace: brace.start)
        for index in range(first, len(self._braces)):
            depth += 1 if self._braces[index].text == "{" else -1
            if depth < 0:
                return self._braces[index].end
        return len(cpp.text)


def _is_about_warps(source: CudaSource) -> bool:
    names = source.cpp.names
    return not (names.isdisjoint(_INTRINSICS) and names.isdisjoint([*_WIDTHS, *TORCH_SHUFFLES]))


def _is_compiled_for_waves(source: CudaSource) -> bool:
    # A header with no device code, such as a library of helpers, has no part in its users' warps.
    def is_compiled_with(fact: Callable[[CudaSource], object]) -> bool:
        if source.has_device_code:
            return source.has_user(CudaSource.includes_any, fact)
        return source.includes_any(fact)

    if is_compiled_with(_is_written_for_waves):
        return True
    if not source.is_read_by_torch or not is_compiled_with(_uses_torch_wrappers):
        return False
    # PyTorch's wrappers follow the hardware, so code that uses nothing else is right already.
    return not is_compiled_with(_has_warp_code_of_its_own)


def _uses_torch_wrappers(source: CudaSource) -> bool:
    return bool(source.live(source.cpp.find(_BY_TORCH)))


def _has_warp_code_of_its_own(source: CudaSource) -> bool:
    is_about = _is_about_warps(source) or source.cpp.find(_BY_TORCH)
    return bool(is_about and (source.find_all(_INTRINSICS) or assumptions_of_32(source)))


def _is_written_for_waves(source: CudaSource) -> bool:
    if any(map(has_wide_mask, source.calls(*SHUFFLES, *VOTES))):
        return True
    own = (line for line in source.cpp.includes if line.header.text.startswith("hip/"))
    if any(source.branches.is_outside_conditions(line.header.start) for line in own):
        return True  # nvcc does not compile this file at all
    if not any(word in source.code for word in (b"HIP", b"ROCM", b"GFX", b"gfx", b"AMDGCN")):
        return False
    return any(
        source.branches.is_only_for_hip(where.start) for where in source.search(_KNOWS_THE_WIDTH)
    )
