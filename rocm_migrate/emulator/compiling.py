"""Compiles the sources in native/ into the libraries that replace ROCm's."""

import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache
from pathlib import Path

from rocm_migrate.emulator.cache import cached, is_cached, key_of, remove_unused
from rocm_migrate.emulator.rocm import Rocm
from rocm_migrate.emulator.stubs import Exports, libraries_to_replace
from rocm_migrate.errors import MigrateError
from rocm_migrate.settings import core_count
from rocm_migrate.system.process import run
from rocm_migrate.system.wording import shortened

OnProgress = Callable[[int, int], object]
Unit = tuple[Path, ...]  # the sources of one object file

NATIVE = Path(__file__).with_name("native")
REDIRECTOR = "redirector.so"
LIBRARIES = "lib"

_RUNTIME = "amdhip64"
_FLAGS = "-std=c++20 -fPIC -fvisibility=hidden -pthread -Wall -Wextra".split()
_FLAGS_BY_PART = {
    "loading": ["-O1", "-fno-exceptions"],
    # Kernels take nearly all of a run's time, and optimising this would double the first build.
    "runtime": ["-O0", "-D__HIP_PLATFORM_AMD__", "-Wno-deprecated-declarations"],
    "machine": (
        "-O2 -ffp-contract=off -fno-strict-aliasing -fwrapv -fno-math-errno -fno-trapping-math"
    ).split(),
}
_GCC_VECTORISER = ["-ftree-vectorize", "-fvect-cost-model=dynamic"]
_X86_64_V3 = {"avx2", "bmi2", "f16c", "fma", "movbe"}
_OWN_HEADER = re.compile(r'^#include "(.+)"', re.MULTILINE)
_LIMIT_SECONDS = 3600


@cache
def _with_headers(file: Path) -> str:
    """A key for the text of the file and of each of our headers that it includes."""
    text = file.read_text("utf-8")
    headers = ((file.parent / name).resolve() for name in _OWN_HEADER.findall(text))
    return key_of(text, *map(_with_headers, headers))


@cache
def _processor_flags() -> list[str]:
    features = set(Path("/proc/cpuinfo").read_text("ascii", "replace").split())
    return ["-march=x86-64-v3"] if features >= _X86_64_V3 else []


class Build:
    """Each object is cached by itself, so a change to one source compiles only its object."""

    def __init__(self, rocm: Rocm) -> None:
        self._rocm = rocm
        self._identity = rocm.identity
        # The runtime's files are mostly the same headers, so they compile much faster as one.
        alone = [*NATIVE.glob("loading/*.cpp"), *NATIVE.glob("machine/**/*.cpp")]
        units = [
            *((source,) for source in sorted(alone)),
            tuple(sorted(NATIVE.glob("runtime/*.cpp"))),
        ]
        self._keys = {
            unit: key_of(self._identity, self._flags(unit), *map(_with_headers, unit))
            for unit in reversed(units)
        }
        self._stop = threading.Event()

    def libraries(self, on_progress: OnProgress) -> Path:
        """The folder that contains REDIRECTOR and LIBRARIES."""
        recipes = [Path(__file__).with_name(f"{n}.py").read_bytes() for n in ("compiling", "stubs")]
        replaced = [self._rocm.versions_of(name) for name in libraries_to_replace(self._rocm)]
        key = key_of([*self._keys.values()], recipes, str(self._rocm.libraries), replaced)
        return cached(key, lambda folder: self._make(folder, on_progress))

    def warnings(self) -> str:
        """The compiler's warnings for all sources."""
        return "".join((self._compiled(unit) / "log").read_text("utf-8") for unit in self._keys)

    def _flags(self, unit: Unit) -> list[str]:
        part = unit[0].relative_to(NATIVE).parts[0]
        flags = [*_FLAGS, *_FLAGS_BY_PART[part], *self._rocm.include_flags]
        if part == "machine":
            is_gcc = Path(self._rocm.compiler[-1]).name == "g++"
            flags += [*_processor_flags(), *(_GCC_VECTORISER if is_gcc else [])]
        return flags

    def _make(self, folder: Path, on_progress: OnProgress) -> None:
        missing = [unit for unit, key in self._keys.items() if not is_cached(key)]
        if missing:
            on_progress(0, len(missing))
        with ThreadPoolExecutor(core_count()) as pool:
            try:
                futures = [pool.submit(self._compiled, unit) for unit in missing]
                for done, future in enumerate(as_completed(futures), 1):
                    future.result()
                    on_progress(done, len(missing))
            except BaseException:
                self._stop.set()
                pool.shutdown(cancel_futures=True)
                raise
        self._link(folder)
        remove_unused()

    def _compiled(self, unit: Unit) -> Path:
        def compile_into(folder: Path) -> None:
            *others, last = map(str, unit)
            sources = [*(word for other in others for word in ("-include", other)), last]
            log = self._run([*self._flags(unit), "-c", *sources, "-o", "object.o"], folder)
            (folder / "log").write_text(log, "utf-8")

        return cached(self._keys[unit], compile_into)

    def _objects(self, *starts: str) -> list[str]:
        """The object files whose source's path in native/ begins with one of these."""
        units = (u for u in self._keys if u[0].relative_to(NATIVE).as_posix().startswith(starts))
        return [str(self._compiled(unit) / "object.o") for unit in units]

    def _link(self, folder: Path) -> None:
        rocm = self._rocm
        lean = ["-shared", "-Wl,--as-needed"]  # no C++ library, since every process loads it
        self._run([*lean, *self._objects("loading/"), "-o", REDIRECTOR], folder)
        (folder / LIBRARIES).mkdir()
        journal = self._objects("loading/journal.cpp")
        for name in libraries_to_replace(rocm):
            self._link_in_place_of(name, journal, folder / LIBRARIES)
        hiprtc = ["-Wl,--no-as-needed", "-lhiprtc"] if rocm.versions_of("hiprtc") else []
        objects = self._objects("runtime/", "machine/")
        # Its threads and handles outlive a dlclose.
        options = ["-pthread", "-Wl,-z,nodelete", *rocm.link_flags, "-lamd_comgr", "-ldl", *hiprtc]
        self._link_in_place_of(_RUNTIME, [*objects, *journal, *options], folder / LIBRARIES)

    def _link_in_place_of(self, library: str, inputs: Sequence[str], folder: Path) -> None:
        exports = Exports.of(self._rocm, library)
        (folder / "stubs.s").write_text(exports.assembly(), "utf-8")
        (folder / "exports.map").write_text(exports.version_script(), "utf-8")
        names = [path.name for path in self._rocm.versions_of(library)]
        soname = next((name for name in names if re.search(r"\.so\.\d+$", name)), names[0])
        options = f"-Wl,-Bsymbolic,--no-undefined,--version-script=exports.map,-soname,{soname}"
        self._run(["-shared", options, "stubs.s", *inputs, "-o", soname], folder)
        for file in ("stubs.s", "exports.map"):
            (folder / file).unlink()
        for name in set(names) - {soname}:
            (folder / name).symlink_to(soname)

    def _run(self, arguments: Sequence[str], folder: Path) -> str:
        compiler = self._rocm.compiler
        outcome = run([*compiler, *arguments], _LIMIT_SECONDS, cwd=folder, stop=self._stop)
        if not outcome.succeeded:
            raise MigrateError(
                f"The emulator could not be compiled: {compiler[-1]} {outcome.ending}. It needs "
                "HIP 6.4 or later, and a C++20 compiler such as g++ 12 on PATH.\n"
                + shortened(outcome.stderr.strip(), 4000)
            )
        return outcome.stderr
