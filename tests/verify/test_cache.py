"""A result is reused only while everything that the compiler reads is the same."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from rocm_migrate.system.process import Runner
from rocm_migrate.verify import cache
from rocm_migrate.verify.cache import HIPCC, NVCC, CompilationCache
from tests.support import require_tool

# Without HIP's headers, a compilation takes a tenth of a second.
BARE_HIP = ("-x", "hip", "--offload-arch=gfx942", "-nogpuinc", "-nogpulib", "-fsyntax-only")
SOURCE = """
    #include <size.h>
    #if __has_include("optional.h")
    #error an optional header appeared
    #endif
    #ifdef __HIP_DEVICE_COMPILE__
    #include "device.h"
    #else
    #include "host.h"
    #endif
    static_assert(SIZE == 4, "");
"""
BROKEN = "int broken = undeclared;\n"


@pytest.fixture
def compile_(project, tmp_path):
    project.write({"k.hip": SOURCE, "device.h": "", "host.h": ""})
    (tmp_path / "library").mkdir()
    (tmp_path / "library/size.h").write_text("#define SIZE 4\n")

    def run(*flags, hipcc=None, **variables):
        store = CompilationCache(
            Runner(os.environ | variables), 60, project.root, tmp_path / "kept"
        )
        search = ["-Ifirst", f"-I{tmp_path}/library"]
        command = [hipcc or require_tool("hipcc"), *BARE_HIP, *search, *flags, "-c", "k.hip"]
        outcome, is_reused = store.compile(HIPCC, command, project.root, "k.o")
        return outcome.succeeded, is_reused

    return run


def test_every_input_counts(compile_, project, tmp_path):
    assert [compile_(), compile_()] == [(True, False), (True, True)]
    for path in ("device.h", "host.h", "first/size.h", "optional.h"):
        existed = (project.root / path).exists()
        project.write({path: BROKEN})
        assert compile_() == (False, False), path
        project.write({path: ""}) if existed else (project.root / path).unlink()
    assert compile_("-Dstatic_assert=other") == (False, False)
    assert compile_(HIPCC_COMPILE_FLAGS_APPEND="-mllvm -no-such-option") == (False, False)
    assert compile_() == (True, True)

    header = tmp_path / "library/size.h"
    written = header.stat().st_mtime_ns
    header.write_text("#define SIZE 8\n")
    os.utime(header, ns=(written, written))
    assert [compile_(), compile_()] == [(False, False), (False, True)]


def test_the_compiler_counts_and_an_accident_is_not_remembered(compile_, tmp_path):
    hipcc = tmp_path / "hipcc"
    real = f'exec {require_tool("hipcc")} "$@"\n'
    hipcc.write_text(f"#!/bin/sh\n{real}")
    hipcc.chmod(0o755)
    assert compile_(hipcc=str(hipcc)) == (True, False)
    dies = 'case "$*" in *"-o k.o") echo "k.hip:1:1: error: out of memory"; exit 1;; esac\n'
    hipcc.write_text(f"#!/bin/sh\n{dies}{real}")
    assert [compile_(hipcc=str(hipcc)) for _ in range(2)] == [(False, False)] * 2


def test_a_file_that_only_the_assembler_reads_is_not_trusted(compile_, project):
    project.write({"host.h": 'asm(".incbin \\"data.bin\\"");\n', "data.bin": "data"})
    assert [compile_(), compile_()] == [(True, False)] * 2


def test_survives_two_writers_damage_and_a_folder_it_cannot_make(compile_, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        assert all(passed for passed, _ in pool.map(lambda _: compile_(), range(2)))
    [entry] = (tmp_path / "kept").iterdir()
    whole = entry.read_bytes()
    for damaged in (whole[:-9], whole[:20] + bytes([whole[20] ^ 1]) + whole[21:]):
        entry.write_bytes(damaged)
        assert compile_() == (True, False)
    assert compile_() == (True, True)
    shutil.rmtree(tmp_path / "kept")
    (tmp_path / "kept").write_text("")
    assert compile_() == (True, False)


def test_the_oldest_entries_go_when_it_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_BYTES", 10_000)
    for time, name in enumerate("cdab"):
        (tmp_path / name).write_bytes(b"entry")
        os.utime(tmp_path / name, (time, time))
    CompilationCache(Runner({}), 1, tmp_path, tmp_path).trim()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b"]


def test_nvcc_s_key_covers_the_host_side(project, tmp_path):
    source = '#ifndef __CUDA_ARCH__\n#include "host.h"\n#endif\n'
    project.write({"k.cu": source, "host.h": ""})
    store = CompilationCache(Runner(os.environ), 60, project.root, tmp_path / "kept")

    def run():
        command = [require_tool("nvcc"), "--cuda", "k.cu"]
        outcome, is_reused = store.compile(NVCC, command, project.root, "k.ii")
        return outcome.succeeded, is_reused

    assert [run(), run()] == [(True, False), (True, True)]
    project.write({"host.h": BROKEN})
    assert run() == (False, False)


def test_the_report_says_what_was_reused(project, compilers, verify, tmp_path, monkeypatch):
    compilers("hipcc")
    monkeypatch.setenv("ROCM_MIGRATE_TOOLS", str(tmp_path / "tools"))
    project.write({"a.hip": "int a;\n", "b.hip": "int b;\n"})
    bare = ("--compile-flag=-nogpuinc", "--compile-flag=-nogpulib")

    def reused(*flags):
        checks = verify(*bare, *flags)["checks"]
        return [(check["path"], check["arch"]) for check in checks if check["reused"]]

    assert reused("--arch", "gfx942") == []
    project.write({"b.hip": "int c;\n"})
    assert reused() == [("a.hip", "gfx942")]
    assert reused("--arch", "gfx942", "--no-cache") == []
    assert "Reused 2 results" in project.cli("verify", *bare, "--arch", "gfx942").stdout
