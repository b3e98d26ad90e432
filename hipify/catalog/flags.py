"""nvcc's command line, and how hipcc's differs. The same table serves CMake, Make and Python."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from rocm_migrate.api import Note
from rocm_migrate.hipify.catalog import link_names

# Each option's names without dashes, as nvcc takes one dash or two. `=` marks one with a value.
_ARCHITECTURE = "gencode= generate-code= arch= gpu-architecture= code= gpu-code="
_DROPPED = """
    use_fast_math expt-relaxed-constexpr expt-extended-lambda extended-lambda ccbin=
    compiler-bindir= allow-unsupported-compiler Xptxas= ptxas-options= Xcudafe= Xfatbin=
    Xnvlink= nvlink-options= Xcicc= maxrregcount= prec-div= prec-sqrt= src-in-ptx source-in-ptx
    res-usage resource-usage cudart= cudadevrt= Wno-deprecated-gpu-targets diag-suppress=
    diag-warn= diag-error= diag_suppress= display-error-number extra-device-vectorization
    forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts
    split-compile= compress-mode= no-compress dlto dlink-time-opt dopt= use-local-env
    static-global-template-stub= device-entity-has-hidden-visibility= Wdefault-stream-launch
    Wext-lambda-captures-this Wmissing-launch-bounds keep-device-functions keep-dir=
    objdir-as-tempdir objtemp archiver-binary= arbin= libdevice-directory= ldir= Xarchive=
    archive-options= target-directory= target-dir= optimization-info= opt-info= Ofast-compile=
    Ofc= gen-opt-lto no-host-device-initializer-list nohdinitlist no-host-device-move-forward
    nohdmoveforward dont-use-profile noprof split-compile-extended= fdevice-time-trace=
    no-align-double no-device-link nodlink extensible-whole-program ewp err-no no-err-no
    no-display-error-number brief-diagnostics= brief-diag= jump-table-density= jtd=
    device-stack-protector= threads= t= keep restrict machine= m= x= link lto"""
_RENAMED = {
    "lineinfo generate-line-info": "-gline-tables-only",
    "G device-debug": "-g -O0",
    "dc device-c": "-fgpu-rdc -c",
    "dw device-w compile": "-c",
    "disable-warnings": "-w",
    "debug": "-g",
    "profile": "-pg",
    "m64": "-m64",
    "no-exceptions noeh": "-fno-exceptions",
    "preprocess": "-E",
    "generate-dependencies": "-M",
    "generate-nonsystem-dependencies": "-MM",
    "generate-dependencies-with-compile": "-MD",
    "generate-nonsystem-dependencies-with-compile": "-MMD",
    "generate-dependency-targets": "-MP",
}
_BY_VALUE = {
    "rdc= relocatable-device-code=": {"true": "-fgpu-rdc"},
    "fmad=": {"false": "-ffp-contract=off"},
    "ftz=": {"true": "-fgpu-flush-denormals-to-zero"},
    "default-stream=": {"per-thread": "-fgpu-default-stream=per-thread"},
    "Werror=": {},
}
_SHORTENED = {
    "define-macro": "-D",
    "undefine-macro": "-U",
    "include-path": "-I",
    "library-path": "-L",
    "library": "-l",
    "l": "-l",
    "dependency-output": "-MF ",
    "dependency-target-name": "-MT ",
    "ftemplate-depth": "-ftemplate-depth=",
    "ftemplate-backtrace-limit": "-ftemplate-backtrace-limit=",
    "optimize": "-O",
    "output-file": "-o ",
    "pre-include": "-include ",
    "system-include": "-isystem ",
}
_HOST = "Xcompiler= compiler-options="
_HOST_ONLY: dict[str, list[str]] = {
    "-Werror": [],  # clang warns about other things than GCC, and sees the device code too
    "-mfpmath=sse": [],  # the default on x86-64, and an error for the GPU
    "-export-dynamic": ["-rdynamic"],  # clang would read `-e xport-dynamic`
    "-finstrument-functions": ["-Xarch_host", "-finstrument-functions"],
}
_LINKER = "Xlinker= linker-options="
# Other programs have options of these names, so they count only if they are passed to nvcc.
_AMBIGUOUS = frozenset(
    "arch code G dc dw compile debug disable-warnings threads t keep restrict machine m x std "
    "Werror Xlinker linker-options link lto profile preprocess no-exceptions".split()
).union(_SHORTENED)
_WARNING_KINDS = (
    r"all-warnings|cross-execution-space-call|reorder|default-stream-launch|missing-launch-bounds"
    r"|ext-lambda-captures-this|deprecated-declarations"
)
_NO_EQUIVALENT = {
    r"dlink|device-link": "HIP has no separate device link. Under HIP, skip this step and link "
    "the program with `hipcc -fgpu-rdc`",
    r"ptx|cubin|fatbin|optix-ir": "AMD GPUs load neither PTX nor cubins. Under HIP, make a code "
    "object with `hipcc --genco`",
    r"lib": "hipcc cannot create archives. Under HIP, compile with -c and run `ar`",
    r"cuda|ltoir": "hipcc has no such intermediate form. Under HIP, compile the source directly",
    r"odir|output-directory": "Name the output with -o",
    r"optf|options-file": "Under HIP, give the flags of that file directly",
    r"run": "hipcc does not run what it builds. Run the program in a second command",
}
_TOOLKIT_FOLDER = (
    r"(?i)/(?:usr/local|opt|usr/lib)/(?:nvidia-)?cuda\b|(?:which|command -v) nvcc"
    r"|\$[({]CUDA_?(?:TOOLKIT_?|INSTALL_?)?(?:HOME|PATH|ROOT|DIR|ROOT_DIR)[)}]"
)
LIKE_NVCC = (
    "-fwrapv",
    "-Wno-c++11-narrowing",
    "-Wno-register",
    "-Wno-reserved-user-defined-literal",
)
"""Signed integers wrap, as they usually do under nvcc, and what nvcc only warns of is no error."""
_LTO = re.compile(r"-flto(?:[=-]\S*)?")
_NOTES = {
    "flto": "The HIP build drops `-flto`: GCC and clang cannot link each other's objects with it.",
    "use_fast_math": "The HIP build drops `--use_fast_math`: clang's `-ffast-math` also assumes "
    "that there are no NaNs or infinities.",
    "maxrregcount": "The HIP build drops `-maxrregcount`; `__launch_bounds__` is the nearest "
    "control.",
}
_TAKES_VALUE = {
    name.rstrip("="): name.endswith("=")
    for names in (_ARCHITECTURE, _DROPPED, _HOST, _LINKER, "std=", *_RENAMED, *_BY_VALUE)
    for name in names.split()
} | dict.fromkeys(_SHORTENED, True)


class Swap(NamedTuple):
    """hipcc takes `words` instead of those from `start` up to `end`."""

    start: int
    end: int
    words: tuple[str, ...] = ()
    option: str = ""

    @property
    def is_architecture(self) -> bool:
        return f"{self.option}=" in _ARCHITECTURE.split()


@dataclass(frozen=True)
class Reading:
    """What is known about the command that some words come from."""

    for_nvcc: bool = True  # else the words may be another program's
    needs_cpp17: bool = False
    expand: Callable[[str], str] = str  # every value that a word's variables may have
    links_with_hip: bool = False  # the same build has objects from hipcc


def needs_cpp17(headers: Iterable[str]) -> bool:
    """rocThrust and hipCUB need C++17 from ROCm 7 on."""
    return any(header.startswith(("thrust/", "cub/")) for header in headers)


def asks_for_rdc(text: str) -> bool:
    pattern = r"(?<![\w-])--?(?:dc\b|device-c\b|(?:rdc|relocatable-device-code)[= ;]true)"
    return bool(re.search(pattern, text))


def swaps(words: Sequence[str], reading: Reading) -> list[Swap]:
    found: list[Swap] = []
    at, links_runtime = 0, False
    while at < len(words):
        swap = _option(words, at, reading) or _library_or_folder(words, at, reading)
        if (reading.for_nvcc or reading.links_with_hip) and _LTO.fullmatch(words[at]):
            swap = Swap(at, at + 1, (), "flto")
        if swap and swap.option == "l" and swap.words == ("-lamdhip64",):
            swap = swap._replace(words=()) if links_runtime else swap
            links_runtime = True
        if swap and list(swap.words) != list(words[at : swap.end]):
            found.append(swap)
        at = swap.end if swap else at + 1
    return found


def covered(changes: Iterable[Swap]) -> set[int]:
    """The positions of the words that these replace."""
    return {at for swap in changes for at in range(swap.start, swap.end)}


def swapped(words: Sequence[str], changes: Sequence[Swap]) -> list[str]:
    result = list(words)
    for swap in reversed(changes):
        result[swap.start : swap.end] = swap.words
    return result


def obstacles(words: Sequence[str], for_nvcc: bool) -> Iterator[tuple[int, str]]:
    """The words that have no HIP equivalent, each with a message that says what to do."""
    for index, word in enumerate(words):
        library = word[2:] if word.startswith("-l") else _library_file(word)
        if library and (message := link_names.obstacle(library)):
            yield index, message
        for advice in _advice_on(word) if for_nvcc and word.startswith("-") else ():
            yield index, f"hipcc has no {word}. {advice}."


@lru_cache(maxsize=1024)
def _advice_on(flag: str) -> list[str]:
    rows = _NO_EQUIVALENT.items()
    return [advice for pattern, advice in rows if re.fullmatch(f"--?(?:{pattern})", flag)]


def notes(changes: Sequence[Swap]) -> list[Note]:
    options = {swap.option for swap in changes}
    return [Note(text) for option, text in _NOTES.items() if option in options]


def listed(words: Sequence[str]) -> str:
    """Flags or names for a message."""
    names = list(dict.fromkeys(word.encode("ascii", "replace").decode()[:40] for word in words))
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")


def _option(words: Sequence[str], at: int, reading: Reading) -> Swap | None:
    word = _unquoted(words[at])
    if word.startswith("arch=compute_"):  # its -gencode came in another statement
        return Swap(at, at + 1, (), "gencode")
    if not word.startswith("-"):
        return None
    if reading.for_nvcc and re.fullmatch(r"-[DIL][\w=./+-]+(?:,[\w=./+-]+)+|-l\w+(?:,\w+)+", word):
        items = [word[:2] + item for item in word[2:].split(",")]  # nvcc splits these at commas
        return Swap(at, at + 1, tuple(swapped(items, swaps(items, reading))), word[1])
    parts = re.fullmatch(r"(?s)--?([\w-]+)(?:[= ](.*))?", word)
    if not parts or parts[1] not in _TAKES_VALUE:
        return None
    name, value, end = parts[1], parts[2], at + 1
    if _TAKES_VALUE[name] and value is None and end < len(words):
        value, end = words[end], end + 1
    value = _unquoted(value or "")
    names_gpu = name in ("arch", "code") and re.search("sm_|compute_", reading.expand(value))
    is_for_nvcc = reading.for_nvcc or names_gpu or (name, value) == ("x", "cu")
    if name in _AMBIGUOUS and not is_for_nvcc:
        return None
    if word == "-Xlinker" and not re.search(r"[,\s]", value):
        return Swap(at, end, tuple(words[at:end]))  # clang takes one word in the same way
    hip = _for_hipcc(name, value, reading)
    return None if hip is None else Swap(at, end, tuple(hip), name)


def _for_hipcc(name: str, value: str, reading: Reading) -> list[str] | None:
    """None leaves the option as it is."""
    if name == "std":
        is_old = reading.needs_cpp17 and value in ("c++03", "c++11", "c++14")
        return [f"-std={'c++17' if is_old else value}"] if value else None
    if name == "x":
        return ["-x", "hip"] if value == "cu" else None
    if name == "Werror" and not re.match(_WARNING_KINDS, value):
        return None
    if name in _SHORTENED and not value:
        return None
    if name in _SHORTENED:
        short = [word for item in _items(value) for word in f"{_SHORTENED[name]}{item}".split()]
        return swapped(short, swaps(short, reading)) if _SHORTENED[name] == "-l" else short
    if f"{name}=" in _HOST.split():
        return _host_options(value, reading)
    if f"{name}=" in _LINKER.split():
        return [f"-Wl,{','.join(_items(value))}"] if value else None
    for names, text in _RENAMED.items():
        if name in names.split():
            return text.split()
    for names, by_value in _BY_VALUE.items():
        if f"{name}=" in names.split():
            return by_value.get(value, "").split()
    return []


def _host_options(value: str, reading: Reading) -> list[str]:
    """clang applies them to device code too, where fast math would change results."""
    options = [value.replace("\\,", ",")] if value.startswith("-Wl") else _items(value)
    options = swapped(options, swaps(options, reading))
    options = [word for option in options for word in _HOST_ONLY.get(option, [option])]
    if re.search(r"-Ofast\b|-ffast-math", reading.expand(value)):
        options += ["-Xarch_device", "-fno-fast-math"]
    return options


def _library_or_folder(words: Sequence[str], at: int, reading: Reading) -> Swap | None:
    word = words[at]
    if word.startswith("-l"):
        if word[2:] in link_names.ABSORBED:
            return Swap(at, at + 1, (), "l")
        library = link_names.equivalent(word[2:])
        return Swap(at, at + 1, (f"-l{library.name}",), "l") if library else None
    if (name := _library_file(word)) and is_in_toolkit(reading.expand(word)):
        swap = _library_or_folder([f"-l{name}"], 0, reading)
        return swap and swap._replace(start=at, end=at + 1)
    end = at + 2 if word in ("-I", "-L", "-isystem") else at + 1
    if end <= len(words) and word.startswith(("-I", "-L", "-isystem", "-Wl,-rpath")):
        return Swap(at, end, (), "I") if is_in_toolkit(reading.expand(words[end - 1])) else None
    return None


def _library_file(word: str) -> str:
    """Gives `cublas` for a path that ends in libcublas.so."""
    found = "/lib" in word and re.fullmatch(r"[^-<>][^<>]*/lib(\w+)\.(?:so[\d.]*|a)", word)
    return found[1] if found else ""


def is_in_toolkit(folder: str) -> bool:
    """CUDA's own folders, whose Thrust and CUB would hide ROCm's."""
    return bool(re.search(_TOOLKIT_FOLDER, folder)) and "samples" not in folder


def _items(value: str) -> list[str]:
    """nvcc's lists split at commas, and the shell then splits them at spaces."""
    found = re.findall(r"(?:\$\((?:[^()]|\([^()]*\))*\)|\\,|[^,\s])+", value)
    return [_unquoted(item).replace("\\,", ",") for item in found]


def _unquoted(word: str) -> str:
    for _ in range(2 if word.endswith(("'", '"')) else 0):  # "'-fPIC'" is common
        quoted = re.fullmatch(r"""(?s)(\\?["'])(.*?)\1""", word)
        word = quoted[2] if quoted and quoted[1] not in quoted[2] else word
    return word
