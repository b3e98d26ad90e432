"""Works out the repair for one of clang's errors. No repair guesses at a name."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rocm_migrate.engine.edits import Edit
from rocm_migrate.hipify.analysis.include_site import include_site
from rocm_migrate.hipify.analysis.source import CudaSource
from rocm_migrate.verify.diagnostics import Diagnostic, Position

_TRUSTED_SUGGESTIONS = (
    r"missing 'typename'|use 'template' keyword|cannot be narrowed|narrowed from"
    r"|invalid suffix on literal|'register' storage class|requires 'template<>'"
    r"|extra qualification on member"
)
_MISSING_WORDS = {
    r"explicit qualification required to use member '(\w+)'": "this->",
    r"missing 'template' keyword prior to dependent template name '(?:.*::)?(\w+)'": "template ",
}
_MISSING_NAME = re.compile(
    r"(?:undeclared identifier|unknown type name) '(\w+)'"
    r"|no (?:member|type|template) named '(\w+)' in namespace 'std'"
    r"|undefined template 'std::(?:basic_)?(\w+)"
)
_HEADERS = {
    "algorithm": "sort stable_sort fill fill_n copy copy_n find find_if transform reverse shuffle "
    "min_element max_element lower_bound upper_bound count count_if generate for_each clamp unique",
    "array": "array",
    "assert.h": "assert",
    "cfloat": "FLT_MAX FLT_MIN FLT_EPSILON DBL_MAX DBL_MIN DBL_EPSILON",
    "chrono": "chrono",
    "climits": "INT_MAX INT_MIN UINT_MAX LONG_MAX LLONG_MAX ULLONG_MAX SHRT_MAX CHAR_BIT",
    "cstdint": "int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t uintptr_t",
    "cstdio": "printf fprintf sprintf snprintf puts fopen FILE stderr stdout",
    "cstdlib": "malloc calloc free exit abort atoi atof rand srand EXIT_FAILURE EXIT_SUCCESS",
    "cstring": "memcpy memset memcmp memmove strlen strcmp strncmp strcpy strncpy strchr strstr",
    "ctime": "time clock_t time_t clock_gettime CLOCKS_PER_SEC",
    "functional": "function",
    "iostream": "cout cerr cin endl",
    "limits": "numeric_limits",
    "map": "map",
    "memory": "unique_ptr shared_ptr make_unique make_shared",
    "numeric": "accumulate iota partial_sum inner_product",
    "sstream": "stringstream ostringstream istringstream",
    "stdexcept": "runtime_error invalid_argument out_of_range logic_error",
    "string": "string to_string stoi stof",
    "tuple": "tuple make_tuple tie",
    "type_traits": "is_same is_same_v enable_if enable_if_t conditional conditional_t",
    "utility": "pair make_pair swap move forward",
    "vector": "vector",
}
_HEADER_OF = {name: header for header, names in _HEADERS.items() for name in names.split()}
_IN_C_TOO = ("assert.h", "cfloat", "climits", "cstdint", "cstdio", "cstdlib", "cstring", "ctime")
_QUALIFIERS = ("__host__", "__device__")
_AMBIGUOUS = re.compile(r"call to '(\w+)' is ambiguous")
_BY_RANK = ("int", "unsigned int", "long", "unsigned long", "long long", "unsigned long long")
_PROMOTED = ("bool", "char", "signed char", "unsigned char", "short", "unsigned short")
_OF_REALS = re.compile(
    r"sqrt|rsqrt|cbrt|pow|exp(?:2|10|m1)?|log(?:2|10|1p)?|a?(?:sin|cos|tan)h?|atan2|hypot|erfc?"
    r"|fabs|fmin|fmax|fmod|fma|floor|ceil|round|rint|trunc|copysign|isfinite|isnan|isinf"
)


class Location(NamedTuple):
    source: CudaSource
    offset: int


class Repair(NamedTuple):
    source: CudaSource
    edits: Sequence[Edit]
    reason: str
    is_for_hip_alone: bool = False


Locate = Callable[[Position], Location | None]
"""Where a compiler's position is in the project's own source."""
ArgumentTypes = Callable[[Position, str], list[str] | None]
"""The types of the arguments of the call at a position, if they are the same in each use."""


def repairs_for(error: Diagnostic, locate: Locate, types: ArgumentTypes) -> list[Repair]:
    location = locate(error.position)
    if not location:
        return []
    return (
        list(_suggested(error, locate))
        or list(_missing_word(error, location))
        or list(_missing_header(error, location))
        or list(_qualifiers(error, location, locate))
        or list(_ambiguous(error, location, types))
    )


def _suggested(error: Diagnostic, locate: Locate) -> Iterator[Repair]:
    if not re.search(_TRUSTED_SUGGESTIONS, error.text):
        return
    suggestions = [s for part in (error, *error.notes) for s in part.suggestions]
    spans = [(locate(s.start), locate(s.end), s.text) for s in suggestions]
    edits = [a.source.edit((a.offset, b.offset), text) for a, b, text in spans if a and b]
    sources = {start.source for start, _, _ in spans if start}
    if len(sources) == 1 and len(edits) == len(spans):
        yield Repair(sources.pop(), edits, error.text)


def _missing_word(error: Diagnostic, location: Location) -> Iterator[Repair]:
    source, function = location.source, location.source.function_at(location.offset)
    for pattern, word in _MISSING_WORDS.items():
        match = re.match(pattern, error.text)
        if match and source.cpp.after(location.offset).text == match[1]:  # not from a macro
            has_this = function and not re.search(r"\bstatic\b", function.head.text)
            if has_this or word != "this->":
                yield Repair(source, [source.insert(location.offset, word)], error.text)


def _missing_header(error: Diagnostic, location: Location) -> Iterator[Repair]:
    match, source = _MISSING_NAME.search(error.text), location.source
    name = match[match.lastindex] if match and match.lastindex else ""
    header = _HEADER_OF.get(name)
    if not match or not header or (match[1] and (header not in _IN_C_TOO or source.defines(name))):
        return
    if match[1] and header.startswith("c"):  # only the C header is sure to declare the plain name
        header = f"{header[1:]}.h"
    if not any(include.header.text == header for include in source.cpp.includes):
        site = include_site(source)
        insertion = source.insert(site.after_includes(location.offset), f"#include <{header}>\n")
        yield Repair(source, [insertion], error.text)


def _qualifiers(error: Diagnostic, location: Location, locate: Locate) -> Iterator[Repair]:
    """nvcc merges the qualifiers of a function's declarations, and clang wants them equal."""
    is_overload = re.search(r"function '.*' cannot overload", error.text)
    clue = "previous declaration" if is_overload else "target attributes do not match"
    other = next((locate(note.position) for note in error.notes if clue in note.text), None)
    if not other:
        return
    heads = [_head(location), _head(other)]
    wanted = heads[0][1] | heads[1][1]
    if not is_overload:  # a specialization takes those of its template
        wanted = heads[1][1] or {"__host__"}
    for (start, present), where in zip(heads, (location, other), strict=True):
        if present <= wanted and (
            added := [word for word in _QUALIFIERS if word in wanted - present]
        ):
            written = next(where.source.cpp.search("__device__", start, where.offset), None)
            edit = where.source.insert(written.start if written else start, " ".join(added) + " ")
            yield Repair(where.source, [edit], error.text, is_for_hip_alone=not is_overload)


def _head(name: Location) -> tuple[int, set[str]]:
    """Where a declaration's qualifiers can go, and those that it has, through macros too."""
    source, cpp = name.source, name.source.cpp
    window = max(0, name.offset - 1000)
    ends = cpp.search(
        r"(?m)[;{}]|\b(?:public|private|protected)\s*:|^[ \t]*#.*", window, name.offset
    )
    start = cpp.after(max((end.end for end in ends), default=window)).start
    while cpp.after(start).text == "template":
        depth = 0
        for bracket in cpp.search(r"[<>]", start, name.offset):
            depth += 1 if bracket.text == "<" else -1
            if not depth:
                break
        else:
            break
        start = cpp.after(bracket.end).start
    words = set(re.findall(r"\w+", cpp.masked[start : name.offset]))
    for _ in range(3):
        macros = [(file, m) for file in source.closure for m in file.cpp.macros if m.name in words]
        live = (macro for file, macro in macros if file.branches.is_live(macro.body.start))
        words |= {word for macro in live for word in re.findall(r"\w+", macro.body.text)}
    return start, words.intersection(_QUALIFIERS)


def _ambiguous(error: Diagnostic, location: Location, types_at: ArgumentTypes) -> Iterator[Repair]:
    """CUDA's overloads for mixed types convert as C++'s arithmetic does, so casts say the same."""
    source, match = location.source, _AMBIGUOUS.fullmatch(error.text)
    if not match or source.defines(match[1]):
        return
    name = next(source.cpp.search(rf"\b{match[1]}\b", location.offset, location.offset + 40), None)
    call, is_real = name and source.cpp.call(name), _OF_REALS.fullmatch(match[1])
    if not call or not (is_real or match[1] in ("min", "max")):
        return
    types = types_at(error.position, source.cpp.masked[location.offset : call.name.end])
    ranks = (*_BY_RANK, "float", "double")
    promoted = ["int" if kind in _PROMOTED else kind for kind in types or ()]
    if not types or len(types) != len(call.arguments) or not set(promoted) <= set(ranks):
        return
    common = max(promoted, key=ranks.index)
    if common == "long long" and "unsigned long" in promoted:
        common = "unsigned long long"
    if is_real and set(promoted) != {"float"}:
        common = "double"
    edits = []
    for argument, kind in zip(call.arguments, types, strict=True):
        if kind != common:
            opening = source.insert(argument.start, f"static_cast<{common}>(")
            edits += [opening, source.insert(argument.end, ")")]
    yield from [Repair(source, edits, error.text)] if edits else []
