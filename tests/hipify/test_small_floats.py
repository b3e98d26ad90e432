"""Floats of 8, 6 and 4 bits convert as the host functions in NVIDIA's own headers do."""

from rocm_migrate.hipify.engines.external import choose
from tests.emulation import at_both_widths, hipcc
from tests.hipify.compilers import check_for_amd, compile_for_host, nvcc
from tests.support import run

KERNELS = ("--select", "kernel", "--hipify", "builtin", "--layout", "single-source")


def test_the_bits_are_nvidias_at_both_widths(project):
    project.copy("kernels/small_floats")
    original = project.root.parent / "original"
    nvcc(project, "main.cu", "-x", "c++", "-cudart", "none", "-o", original)
    project.apply(*KERNELS)
    assert not [finding for finding in project.findings(*KERNELS) if finding["blocking"]]
    program = hipcc(project.root.parent / "ported", "-O1", "-x", "hip", project.root / "main.cu")
    for arch, result in at_both_widths(program).items():
        assert result.outcome.stdout.splitlines() == run(original).stdout.splitlines(), arch


def test_the_aliases_of_an_earlier_port_give_way(project):
    code = '#include <cuda_fp8.h>\nstatic_assert(sizeof(__nv_fp8_e4m3) == 1, "");\nint n = ALIAS;\n'
    project.write({"a.cu": code}).apply(*KERNELS)
    aliases = ("-D__nv_fp8_e4m3=__hip_fp8_e4m3_fnuz", "-DALIAS=__NV_E4M3")
    check_for_amd(project, "a.cu", *aliases)


def test_a_host_compiler_takes_them_and_bfloat16(project):
    code = """
        #include <cuda_bf16.h>
        #include <cuda_fp8.h>
        float through_both(float x) { return float(__nv_fp8_e4m3(__nv_bfloat16(x))); }
    """
    project.write({"a.cpp": code}).apply(*KERNELS)
    compile_for_host(project, "a.cpp", "-DUSE_HIP")


def test_a_host_file_of_an_extension_takes_bfloat16(project):
    setup = "from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('a', ['a.cpp'])\n"
    code = "#include <cuda_bf16.h>\nfloat widen(__nv_bfloat16 x) { return __bfloat162float(x); }\n"
    project.write({"a.cpp": code, "setup.py": setup}).apply(*KERNELS[:4])
    hipified = run(*choose("hipify-torch").command, project.root / "a.cpp").stdout
    project.write({"built.cpp": hipified.encode()})
    compile_for_host(project, "built.cpp", "-DUSE_ROCM", "-D__HIP_PLATFORM_AMD__")


def test_bfloat16_comes_with_the_header_of_cublas(project):
    code = "#include <cublas_v2.h>\nfloat widen(__nv_bfloat16 x) { return __bfloat162float(x); }\n"
    project.write({"a.cpp": code}).apply(*KERNELS)
    compile_for_host(project, "a.cpp", "-DUSE_HIP")
