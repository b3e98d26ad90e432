"""A device rewrite is made only where it lets the code run on the CPU."""

import pytest

KERNEL = "try:\n    import triton\nexcept ImportError:\n    triton = None\n"
NEEDS_A_GPU = [
    "torch.tensor([1], pin_memory=True).cuda()",
    "x.cuda(torch.cuda.current_device() + 1)",
    "torch.zeros(torch.cuda.mem_get_info()[0], device='cuda')",
    "import triton\ndef f(x):\n    return x.cuda()",
    "from flash_attn import flash_attn_func\ntorch.cuda.synchronize()",
    "from numba import cuda\ntorch.cuda.FloatTensor([1])",
    f"{KERNEL}def f(x):\n    x = x.cuda()\n    k[(triton.cdiv(1, 2),)](x)",
    "from u import IS_ROCM\nif IS_ROCM:\n    x.cuda()",
]
RUNS_ON_THE_CPU = [
    f"{KERNEL}def f(x):\n    x = x.cuda()\n    if triton:\n        k[(triton.cdiv(1, 2),)](x)",
    "def fast():\n    import triton\nx.cuda()",
    "x.cuda(), torch.cuda.is_available() and torch.cuda.mem_get_info()",
    "import numba\nx.cuda()",
]


def fixes(project):
    findings = project.findings("--select", "device")
    return {finding["path"]: finding["fix"] for finding in findings if finding["fix"]}


def test_only_code_that_can_run_on_the_cpu_has_a_fix(project):
    cases = [*NEEDS_A_GPU, *RUNS_ON_THE_CPU]
    project.write({f"case_{i}.py": f"import torch\n{code}\n" for i, code in enumerate(cases)})
    assert [cases[int(path[5:-3])] for path in fixes(project)] == sorted(
        RUNS_ON_THE_CPU, key=lambda code: f"case_{cases.index(code)}.py"
    )


def test_a_caller_of_triton_in_another_file_is_rewritten_only_on_request(project):
    project.write(
        {
            "pkg/__init__.py": "",
            "pkg/kernel.py": "import triton\n",
            "pkg/model.py": "from .kernel import launch\n",
            "run.py": "import torch\nfrom pkg.model import Model\nModel().cuda()\n",
            "other.py": "import torch\nimport pkg\ntorch.ones(1).cuda()\n",
        }
    )
    assert fixes(project) == {"run.py": "unsafe", "other.py": "safe"}


def test_a_branch_that_insists_on_a_gpu_is_no_fallback(project):
    code = """
        import torch
        def place(device, gpu_only):
            if gpu_only:
                if device.type == "cpu":
                    device = torch.device("cuda:0")
            return torch.ones(1).to(device)
    """
    assert fixes(project.write({"a.py": code})) == {"a.py": "safe"}


WAIT = "torch.cuda.synchronize()\n"
WAITS = "rocm_compat.synchronize()\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"import torch\n{WAIT}", f"import rocm_compat\n{WAITS}"),
        (f"import os, torch\n{WAIT}", f"import os\nimport rocm_compat\n{WAITS}"),
        (f"import torch\nimport os\n{WAIT}", f"import os\nimport rocm_compat\n{WAITS}"),
        (f"import os\n\nimport torch\n\n{WAIT}", f"import os\n\nimport rocm_compat\n\n{WAITS}"),
        (
            f"import torch\n{WAIT}torch.ones\n",
            f"import torch\nimport rocm_compat\n{WAITS}torch.ones\n",
        ),
        (
            "from torch.cuda import Event, synchronize, amp\nsynchronize(), amp, Event()\n",
            "from torch.cuda import amp\nimport rocm_compat\n"
            "rocm_compat.synchronize(), amp, rocm_compat.Event()\n",
        ),
        (
            f"import torch\nimport fast_cuda\n{WAIT}",
            f"import torch  # noqa: F401\nimport fast_cuda\nimport rocm_compat\n{WAITS}",
        ),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_no_import_is_left_unused(project, before, after, newline):
    project.write({"a.py": before.replace("\n", newline).encode()}).apply("--select", "device")
    assert project.read("a.py") == after.replace("\n", newline)


def test_an_import_that_another_file_takes_from_here_stays(project):
    project.write({"a.py": f"import torch\n{WAIT}", "b.py": "from a import *\ntorch.ones(1)\n"})
    project.apply("--select", "device")
    assert "import torch\n" in project.read("a.py")


@pytest.mark.parametrize(
    "files",
    [
        {"requirements.txt": "torch\nflash_attn\n"},
        {"pyproject.toml": "[project]\nname = 'a'\ndependencies = ['flash-attn']\n"},
        {"a.py": f"import torch\n{WAIT}if __name__ == '__main__':\n    assert kind == 'cuda'\n"},
        {"a.py": f"import torch\n{WAIT}build(extra_cuda_cflags=[])\n"},
        {"a.py": f"import torch\nimport nvdiffrast.torch\n{WAIT}"},
        {"a.py": f"import torch\n@mark.skipif(not HAS_FA3)\ndef test():\n    {WAIT}"},
    ],
)
def test_code_that_needs_a_gpu_for_another_reason_is_not_edited(project, files):
    project.write({"a.py": f"import torch\n{WAIT}", **files})
    assert project.apply("--select", "device") == b""
