"""CUDA C++ inside Python: the ported program builds the code that a compiler then gets."""

import json
import os
import sys

import pytest

from rocm_migrate.emulator import Verdict
from tests.emulation import emulate
from tests.support import FIXTURES, require_tool, run

KERNEL = """
extern "C" __global__ void NAME(unsigned *out) {
  unsigned lane, sum = SCALE;
  assert(out != NULL);
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  for (int step = warpSize / 2; step; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
  out[threadIdx.x] = sum * 100 + lane % 32;
}
"""
BRACES = KERNEL.replace("{", "{{").replace("}", "}}")
FORMS = [
    f"r'''{KERNEL.replace('SCALE', '1')}'''",
    json.dumps(KERNEL.replace("SCALE", "1")),
    "(" + "\n".join(repr(line) for line in KERNEL.replace("SCALE", "1").splitlines(True)) + ")",
    f"f'''{BRACES.replace('SCALE', '{0 + 1}')}'''",
    f"'''{BRACES.replace('SCALE', '{n}')}'''.format(n=1)",
    f"'''{KERNEL.replace('%', '%%').replace('SCALE', '%(n)d')}''' % dict(n=1)",
    f"Template('''{KERNEL.replace('SCALE', '$n')}''').substitute(n=1)",
]
MAIN = """
import ctypes
for kernel in kernels:
    out = cupy.managed(ctypes.c_uint, 64)
    kernel((1,), (64,), [out])
    assert list(out) == [3200 + i % 32 for i in range(64)], kernel.code
open("nvidia.cu", "w").write("#include <assert.h>\\n" + "".join(k.code for k in kernels))
"""


@pytest.mark.parametrize(("arch", "hip_version"), [("gfx942", 7), ("gfx1100", 6)])
def test_each_form_of_string_is_ported_and_runs_through_hiprtc(project, arch, hip_version):
    calls = (
        f"kernels.append(cupy.RawKernel({form.replace('NAME', f'k{i}')}, 'k{i}'))"
        for i, form in enumerate(FORMS)
    )
    script = "\n".join(["import cupy", "from string import Template", "kernels = []", *calls, MAIN])
    project.write({"ops.py": script.replace("\n", "\r\n").encode()}).apply("--select", "kernel")
    assert project.scan("--select", "kernel")["verdict"] == "ready"
    env = {**os.environ, "PYTHONPATH": str(FIXTURES / "kernel_strings")}
    options = {"arch": arch, "hip_version": hip_version, "cwd": project.root, "env": env}
    result = emulate(sys.executable, "-B", "ops.py", **options)
    assert result.verdict is Verdict.PASSED, f"{result.reason}\n{result.outcome.stderr}"
    run(require_tool("nvcc"), "-ptx", "nvidia.cu", cwd=project.root)


def findings(project, files):
    found = project.write(files).findings("--select", "kernel", "--layout", "auto")
    return [(f["path"], f["line"], f["category"], f["blocking"]) for f in found]


MMA = 'asm("wgmma.fence.sync.aligned;");'


@pytest.mark.parametrize(
    "call",
    [
        "torch.utils.cpp_extension.load_inline('m', '', cuda_sources=[CODE])",
        "torch.cuda._compile_kernel(HEAD + CODE, 'k')",
        "pycuda.compiler.SourceModule(CODE)",
        "nvrtc.nvrtcCreateProgram(str.encode(CODE), b'k.cu', 0, [], [])",
        "cupy.RawModule(code=cache[fill_in(CODE)])",
    ],
)
def test_ptx_with_no_translation_blocks_on_its_own_line(project, call):
    imports = "import cupy, pycuda, torch; from cuda.bindings import nvrtc"
    code = f"{imports}\nCODE = '''\n__global__ void k() {{\n  {MMA}\n}}'''\n{call}\n"
    found = findings(project, {"ops.py": code})
    assert [each for each in found if each[2] != "works"] == [("ops.py", 4, "manual", True)]


def test_an_elementwise_operation_and_a_string_in_another_module_are_checked(project):
    files = {
        "code.py": f"CODE = '__global__ void k() {{ {MMA} }}'\n",
        "ops.py": f"import cupy, code\ncupy.ElementwiseKernel('T x', 'T y', '{MMA} y = x')\n",
        "writer.py": f"open('k.txt', 'w').write('__global__ void k() {{ {MMA} }}')\n",
    }
    assert findings(project, files) == [
        ("code.py", 1, "manual", True),
        ("ops.py", 2, "manual", True),
    ]


def test_code_that_cannot_be_read_is_listed_as_not_checked(project):
    code = "import cupy\ncupy.RawKernel(generator.emit(), 'k')\n"
    assert findings(project, {"ops.py": code}) == [("ops.py", 2, "manual", False)]


def test_a_file_that_python_compiles_gets_no_hip_file(project):
    kernel = KERNEL.replace("SCALE", "1")
    project.write({"k.cu": kernel, "ops.py": "import cupy\ncupy.RawKernel(open('k.cu').read())\n"})
    project.apply("--select", "kernel", "--layout", "auto")
    assert sorted(file.name for file in project.root.iterdir()) == ["k.cu", "ops.py"]
    assert "warpSize" not in project.read("k.cu") and "cuda_to_hip.h" not in project.read("k.cu")


def test_pycuda_code_is_blocked_only_by_headers_that_the_adapter_lacks(project):
    body = "__global__ void k(int *x) { *x = __shfl_sync(~0u, warpSize, 0); }"
    text = f"#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n{body}"
    code = f"import pycuda.compiler as c\nc.SourceModule('''{text}''')"
    assert findings(project, {"ops.py": code}) == [("ops.py", 3, "manual", True)]


def test_a_struct_that_a_string_defines_is_not_taken_for_nvccs(project):
    code = "struct __align__(8) __nv_pair { int a, b; }; __global__ void k(__nv_pair *p) {}"
    found = findings(project, {"ops.py": f"import cupy\ncupy.RawKernel('{code}', 'k')\n"})
    assert found == [("ops.py", 2, "works", False)]
