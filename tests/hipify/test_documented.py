"""Ports give the results that CUDA's and PTX's manuals give, at both wave widths."""

import re

import pytest

from rocm_migrate.hipify.engines.external import choose
from rocm_migrate.hipify.output.support_code import digest_of
from rocm_migrate.hipify.shims import SHIMS, SUPERSEDED
from rocm_migrate.languages.cpp.tokens import Code
from rocm_migrate.testing import Sandbox
from tests.emulation import ARCHITECTURES, at_both_widths, emulate, hipcc, hipcc_of
from tests.hipify.compilers import nvcc
from tests.support import FIXTURES, run

KERNELS = ("--select", "kernel", "--hipify", "builtin")
PARTS = ("libraries", "matrices", "numbers", "ptx", "textures", "vectors", "warps")
# The emulator has no texture hardware, which gfx1100 would use.
FLAGS = ("-std=c++17", "-Werror=macro-redefined", "-DCUDA_TO_HIP_SOFTWARE_TEXTURES")


def ported(folders, layout):
    project = Sandbox(folders.mktemp("documented")).copy(FIXTURES / "kernels/documented")
    project.apply(*KERNELS, "--layout", layout)
    assert [f for f in project.findings(*KERNELS, "--layout", layout) if f["blocking"]] == []
    return project


@pytest.fixture(scope="module")
def single_source(tmp_path_factory):
    project = ported(tmp_path_factory, "single-source")
    hipcc(project.root / "main", *FLAGS, "-x", "hip", "main.cu", cwd=project.root)
    return project


@pytest.mark.parametrize("part", PARTS)
def test_the_results_are_cudas(single_source, part):
    for arch, result in at_both_widths(single_source.root / "main", part).items():
        assert result.outcome.stdout == "OK\n", arch


def test_nvcc_still_compiles_it(single_source):
    nvcc(single_source, "main.cu", "-arch=sm_80", "-cubin", "-o", single_source.root / "main.cubin")


def test_hip_files_give_them_with_hip_7(tmp_path_factory):
    root, arch = ported(tmp_path_factory, "hip").root, ARCHITECTURES[0]
    hipcc(root / "main", *FLAGS[:2], "main.hip", architectures=[arch], hip_version=7, cwd=root)
    for part in PARTS:
        assert emulate(root / "main", part, arch=arch, hip_version=7).outcome.stdout == "OK\n"


@pytest.mark.parametrize("layout", ["make", "extension"])
def test_a_port_by_the_first_release_is_brought_up_to_date(project, layout):
    project.copy(f"kernels/ported_earlier/{layout}").apply(*KERNELS)
    if layout == "extension":
        assert "__syncwarp(unsigned)" not in project.read("main.cu")
        hipified = run(*choose("hipify-torch").command, project.root / "main.cu").stdout
        project.write({"main.cu": hipified.encode()})
    flags = ("-DUSE_ROCM", "-DHIP_ENABLE_WARP_SYNC_BUILTINS", "-x", "hip", "main.cu")
    program = hipcc(project.root / "main", *flags, architectures=["gfx942"], cwd=project.root)
    assert emulate(program, arch="gfx942").outcome.stdout == "OK\n"


def test_a_shim_that_a_person_has_changed_stays(project):
    project.copy("kernels/ported_earlier/extension")
    edited = project.read("main.cu").replace("__builtin_amdgcn_wave_barrier();", "my_barrier();")
    project.write({"main.cu": edited.encode()}).apply(*KERNELS)
    assert "my_barrier();" in project.read("main.cu")


def test_no_current_shim_counts_as_superseded():
    """`apply` would write it again on every run."""
    assert {digest_of(shim.text) for shim in SHIMS.values()}.isdisjoint(SUPERSEDED)


def test_no_macro_of_a_shim_is_a_name_in_rocms_later_headers():
    """The runtime's header comes before every shim, and the others may come after."""
    later = "hip/hip_cooperative_groups.h hip/hip_bf16.h hipcub/hipcub.hpp thrust/sort.h".split()
    source = "#include <hip/hip_runtime.h>\nthe_shims\n" + "".join(
        f"#include <{h}>\n" for h in later
    )
    flags = "-E -P -std=c++17 --cuda-device-only --offload-arch=gfx1100 -x hip -".split()
    text = run(hipcc_of(7), *flags, input=source).stdout.partition("the_shims")[2]
    shims = [shim for shim in SHIMS.values() if shim.readers.name != "C"]
    macros = {macro.name for shim in shims for macro in Code(shim.definitions.encode()).macros}
    assert "coalesced_threads" in text
    # hipCUB's own templates call these two macros of CUB, and it does not define them.
    assert macros.intersection(re.findall(r"\w+", text)) <= {"CUB_MAX", "CUB_MIN"}
    assert not macros.intersection(shim.guard for shim in shims)


def test_static_symbols_link_as_relocatable_code(project):
    source = """
        #include <cstdio>
        static __constant__ float gains[2];
        static __device__ float result = 1;
        __global__ void scale() { result *= gains[1]; }
        int main() {
          float values[2] = {2, 3};
          cudaMemcpyToSymbol(gains, values, sizeof values);
          scale<<<1, 1>>>();
          cudaMemcpyFromSymbol(values, result, sizeof result);
          printf("%g %d", values[0], (int)isfinite(values[0]));
        }
    """
    project.write({"a.cu": source, "Makefile": "a:\n\tnvcc -rdc=true a.cu\n"}).apply(*KERNELS)
    flags = ("-fgpu-rdc", "-x", "hip", "a.cu")
    program = hipcc(project.root / "a", *flags, architectures=["gfx942"], cwd=project.root)
    assert emulate(program, arch="gfx942").outcome.stdout == "3 1"
