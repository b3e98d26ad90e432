"""A C++ rule of another package, and how `--select` and `--ignore` reach every generated file."""

import sys

import pytest

from rocm_migrate.engine.registry import all_rules
from tests.hipify.compilers import check_for_amd
from tests.support import Sandbox

BUILTIN = ("--hipify", "builtin")
RULE = '''
    """ACME's intrinsics are NVIDIA's alone."""

    from rocm_migrate.api import Fix
    from rocm_migrate.hipify.api import Shim, kernel_rule

    EXP = Shim("acme_exp", "__device__ inline float acme_exp(float x) { return __expf(x); }")

    @kernel_rule(trigger="acme_")
    def acme_call(source):
        for call in source.calls("acme_exp"):
            if not source.defines_for_hip("acme_exp"):
                yield source.mechanical(call.name, "HIP lacks it.", Fix(needs=[EXP]))
        for call in source.calls("acme_wait"):
            fix = Fix([source.edit(call.name, "cudaDeviceSynchronize")])
            yield source.mechanical(call.name, "HIP lacks it.", fix)
'''
UNTOUCHED = '// acme_wait()\nconst char *name = "acme_wait()";\n#if 0\nacme_wait();\n#endif\n'
KERNEL = f"""#include <cuda_runtime.h>
{UNTOUCHED}__global__ void grow(float *x) {{ *x = acme_exp(*x); }}
void wait() {{ acme_wait(); }}
"""
EXTENSION = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('a', ['a.cu'])\n"
SHUFFLE = "__device__ int next(int x) { return __shfl_down_sync(0xffffffff, x, 1); }"


@pytest.fixture
def pack(tmp_path, monkeypatch):
    """Installs the pack when it is called, or with False removes it."""
    site = Sandbox(tmp_path / "site").write(
        {
            "acme_cpp/__init__.py": "",
            "acme_cpp/acme_call.py": RULE,
            "acme_cpp-1.dist-info/METADATA": "Name: acme_cpp\nVersion: 1\n",
            "acme_cpp-1.dist-info/entry_points.txt": "[rocm_migrate.rules]\nacme = acme_cpp\n",
        }
    )
    without = list(sys.path)

    def install(is_installed=True):
        monkeypatch.setattr(sys, "path", [str(site.root)] * is_installed + without)
        all_rules.cache_clear()

    yield install
    install(False)


@pytest.mark.parametrize(("layout", "ported"), [("single-source", "a.cu"), ("hip", "a.hip")])
def test_its_port_compiles(project, pack, layout, ported):
    pack()
    project.write({"a.cu": KERNEL}).apply(*BUILTIN, "--layout", layout)
    assert UNTOUCHED in project.read(ported)
    assert (project.read("a.cu") == KERNEL) == (layout == "hip")
    check_for_amd(project, ported)


def test_an_extension_gets_its_shim_in_the_file(project, pack):
    pack()
    project.write({"a.cu": KERNEL, "setup.py": EXTENSION}).apply(*BUILTIN)
    ported = project.read("a.cu")
    assert UNTOUCHED in ported
    assert ported.index("#if defined(USE_ROCM)") < ported.index("inline float acme_exp")
    assert "{ cudaDeviceSynchronize(); }" in ported


def test_a_pack_that_is_installed_later_reaches_the_hip_file(project, pack):
    project.write({"a.cu": KERNEL}).apply(*BUILTIN)
    pack()
    project.apply(*BUILTIN)
    assert "{ cudaDeviceSynchronize(); }" in project.read("a.hip")
    assert "inline float acme_exp" in project.read("a.hip")


def test_the_alias_header_keeps_the_shim_of_a_pack_that_is_gone(project, pack):
    flags = (*BUILTIN, "--layout", "single-source")
    pack()
    project.write({"a.cu": KERNEL}).apply(*flags)
    before = project.read("cuda_to_hip.h").partition("#pragma once")[2].splitlines()
    pack(False)
    project.write({"b.cu": "cudaEvent_t event;\n"}).apply(*flags)
    after = project.read("cuda_to_hip.h").partition("#pragma once")[2].splitlines()
    assert [line for line in after if "cudaEvent_t" not in line] == before


@pytest.mark.parametrize(
    ("comment", "flags"), [("", ("--ignore", "warp-shuffle")), ("  // rocm-migrate: ignore", ())]
)
def test_an_ignored_fix_stays_out_of_an_included_header(project, comment, flags):
    project.write({"a.cu": '#include "w.cuh"\n', "w.cuh": f"{SHUFFLE}{comment}\n"})
    project.apply("a.cu", *BUILTIN, *flags)
    assert SHUFFLE in project.read("w.hip.cuh")
    assert "CUDA_TO_HIP_SHUFFLE" not in project.read("w.hip.cuh")


def test_a_fix_that_was_ignored_can_be_made_later_and_then_stays(project):
    project.write({"a.cu": f"{SHUFFLE}\n"}).apply(*BUILTIN, "--ignore", "warp-shuffle")
    assert project.apply(*BUILTIN)
    assert project.apply(*BUILTIN, "--ignore", "warp-shuffle") == b""


def test_an_include_in_a_comment_is_no_include(project):
    project.write({"a.cpp": '// #include "gpu.h"\n', "gpu.h": "cudaEvent_t event;\n"})
    project.apply(*BUILTIN, "a.cpp")
    assert [file.name for file in project.root.glob("*hip*")] == []
