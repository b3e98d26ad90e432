"""A ported setup.py runs against a stand-in for each build of PyTorch, and prints its extension."""

import ast

import pytest

from tests.support import Sandbox, run_python

HEAD = "from torch.utils.cpp_extension import CUDA_HOME, CUDAExtension, load\n"
TORCH = {
    "torch/__init__.py": "from . import version\n",
    "torch/version.py": """
        import os
        hip, cuda = ("6.4", None) if os.environ["GPU"] == "amd" else (None, "12.8")
        """,
    "torch/utils/cpp_extension.py": """
        from torch import version
        CUDA_HOME, ROCM_HOME = (None, "/rocm") if version.hip else ("/cuda", None)
        def CUDAExtension(extra_compile_args=None, **options):
            print(list(extra_compile_args["nvcc"] if extra_compile_args else options.popitem()[1]))
        def load(extra_cuda_cflags):
            print(extra_cuda_cflags)
        """,
}


def nvcc(expression):
    return f'CUDAExtension(extra_compile_args={{"cxx": ["-G"], "nvcc": {expression}}})\n'


CASES = {
    nvcc('["-O3", "-Xfatbin", "-compress-all"]'): ["-O3"],
    nvcc("('-O3', '-arch=sm_80')"): ["-O3"],
    nvcc('[\n  "-O3",  # fast\n  "-gencode",\n  "arch=compute_80,code=sm_80",  # A100\n  "-g",\n'
         '  "-lineinfo"\n]'): ["-O3", "-g", "-gline-tables-only"],
    'sm, f = 80, "-fPIC"\n'
    + nvcc('[f"-arch=sm_{sm}", "-Xcompiler", f] + ["-DA"]'): ["-fPIC", "-DA"],
    'a = ["-O2"]\na.append("-gencode")\na.append("arch=compute_80,code=sm_80")\na.append("-G")\n'
    'a += ["--use_fast_math"]\na.extend(["-t", "4"])\n' + nvcc("a"): ["-O2", "-g", "-O0"],
    'gpus = []\nfor sm in (70, 80):\n    gpus.append("-arch=sm_%d" % sm)\n'
    'gpus += ["-arch=native"]\n'
    + nvcc('["-O1", *gpus]'): ["-O1"],
    'def more(base):\n    return base + ["--threads", "4"]\n' + nvcc('more(["-G"])'): ["-g", "-O0"],
    'args = {}\nargs["nvcc"] = ["-O1"]\nargs["nvcc"] += ["--extended-lambda"]\n'
    "CUDAExtension(extra_compile_args=args)\n": ["-O1"],
    nvcc('["-DWITH_CUDA", "-U__CUDA_NO_HALF_OPERATORS__"]'): [
        "-D", "WITH_CUDA", "-U__CUDA_NO_HALF_OPERATORS__"
    ],
    'load(extra_cuda_cflags=["-U__CUDA_NO_HALF_OPERATORS__", "-DWITH_CUDA"])\n': [
        "-U__HIP_NO_HALF_OPERATORS__", "-DWITH_CUDA"
    ],
    'def make(extra):\n    ' + nvcc('["-O2"] + extra') + 'make(["--use_fast_math", "-DA"])\n': [
        "-O2", "-DA"
    ],
    'class B:\n    flags = ["-lineinfo"]\nload(extra_cuda_cflags=B().flags)\n': [
        "-gline-tables-only"
    ],
    nvcc('["-O1"] + [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (70, 80)]'): ["-O1"],
    'CUDAExtension(libraries=["cublas", "m"])\n': ["hipblas", "m"],
    'CUDAExtension(extra_link_args=["-lcufft"])\n': ["-lhipfft"],
    "if CUDA_HOME is not None:\n    " + nvcc('["-G"]'): ["-g", "-O0"],
    'if not CUDA_HOME:\n    raise SystemExit\n'
    'CUDAExtension(include_dirs=[CUDA_HOME + "/include"])\n': ["/rocm/include"],
    'import torch as th\nflags = []\nif float(th.version.cuda) >= 11:\n'
    '    flags += ["-arch=sm_80"]\n'
    + nvcc("flags"): [],
    'if CUDA_HOME:\n    version = len(CUDA_HOME)\n'
    'if version < 2 or version > 9:\n    raise OSError\n'
    + nvcc("[]"): [],
}  # fmt: skip


@pytest.fixture
def built_for(project, tmp_path):
    torch = Sandbox(tmp_path / "site").write(TORCH)

    def build(gpu):
        result = run_python("setup.py", cwd=project.root, path=[torch.root], env={"GPU": gpu})
        return ast.literal_eval(result.stdout)

    return build


@pytest.mark.parametrize("script", CASES)
def test_rocm_gets_its_own_flags_and_nvidia_keeps_its(project, built_for, script):
    project.write({"setup.py": HEAD + script})
    before = built_for("nvidia")
    project.apply("--select", "build")
    assert built_for("nvidia") == before
    assert built_for("amd") == CASES[script]
    assert project.scan("--select", "build")["verdict"] == "ready"


@pytest.mark.parametrize(
    "script",
    [
        nvcc('["-O3", "-DA"]'),
        'import torch\na = []\nif torch.version.hip is None:\n    a += ["-G"]\n' + nvcc("a"),
        "import torch\nif CUDA_HOME is not None or torch.version.hip:\n    " + nvcc("[]"),
        'import os\nos.environ["TORCH_CUDA_ARCH_LIST"] = "7.0"\nprint("home", CUDA_HOME)\n',
        'import os\nif CUDA_HOME:\n    os.system(CUDA_HOME + "/bin/nvcc -V")\n',
    ],
)
def test_leaves_alone(project, script):
    project.write({"setup.py": HEAD + script})
    assert project.apply("--select", "build") == b""
    assert project.scan("--select", "build")["verdict"] == "ready"


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ('CUDAExtension(libraries=["nvinfer"])\n', "MIGraphX"),
        ("CUDAExtension(dlink=True)\n", "device link"),
        (nvcc('["-rdc=true"]'), "unsafe"),
        (nvcc('"-O3 --use_fast_math".split()'), "as a list"),
        ('import torch; major = torch.version.cuda.split(".")[0]\n', "None on ROCm"),
        ('import subprocess; subprocess.run(["nvcc", "-V"])\n', "no nvcc"),
        ('import os; home = os.environ["CUDA_HOME"]\n', "not set"),
    ],
)
def test_reports_what_needs_a_person(project, script, advice):
    project.write({"setup.py": HEAD + script})
    assert project.apply("--select", "build") == b""
    [finding] = project.findings("--select", "build")
    assert (finding["category"], finding["line"]) == ("manual", 2)
    assert advice in finding["message"]


def test_another_build_of_an_extensions_sources_is_reported_and_gets_no_switch(project):
    project.write(
        {
            "setup.py": f'{HEAD}CUDAExtension("e", ["k.cu"])\n',
            "k.cu": "__global__ void k() {}\n",
            "CMakeLists.txt": "project(e CUDA)\nadd_library(e k.cu)\n",
            "Makefile": "k.o: ; nvcc -c k.cu\n",
        }
    )
    assert project.apply("--select", "build") == b""
    findings = project.findings("--select", "build")
    assert [(f["path"], f["category"]) for f in findings] == [
        ("CMakeLists.txt", "manual"),
        ("Makefile", "manual"),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        'flags.insert(0, "--extended-lambda")',
        'gpu = f"-arch=sm_{80}"; flags += [gpu]',
        'more.setdefault("nvcc", []).append("--use_fast_math")',
    ],
)
def test_a_flag_that_cannot_be_followed_is_reported(project, lines):
    project.write({"setup.py": f"{HEAD}flags = []\n{lines}\n{nvcc('flags')}"})
    findings = project.findings("--select", "build")
    assert [(f["rule"], f["category"], f["line"]) for f in findings] == [
        ("extension-flags", "manual", 3)
    ]
