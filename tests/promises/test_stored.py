"""What the first release stored, or what was written for it, still works."""

import json
import sys

import pytest

from tests.support import FIXTURES, read_tree, require_tool, run

BUILTIN = ("--hipify", "builtin")


def test_its_rule_pack_finds_and_fixes(project):
    project.write(
        {
            "acme_gpu.py": "def portable():\n    print('portable')\n",
            "main.py": """
                import acme_gpu as gpu

                gpu.wait()
                gpu.fast()


                def unused():
                    gpu.ptx()
                """,
            "app.acme": "backend = nvidia\n",
            "binary.acme": b"backend\0",
            "MANIFEST": "app.acme\n",
        }
    )

    def cli(*arguments):
        command = (sys.executable, "-m", "rocm_migrate", *arguments, "--select", "rules")
        return run(*command, cwd=project.root, env={"PYTHONPATH": str(FIXTURES / "release/pack")})

    report = json.loads(cli("scan", "--format", "json").stdout)
    assert [(f["rule"], f["line"], f["category"], f["fix"]) for f in report["findings"]] == [
        ("acme-config", 1, "mechanical", "safe"),
        ("acme-wait", 3, "mechanical", "safe"),
        ("acme-wait", 4, "manual", "unsafe"),
        ("acme-wait", 8, "manual", None),
    ]
    assert report["verdict"] == "blocked"
    assert [entry["path"] for entry in report["skipped"]] == ["binary.acme"]

    summary = cli("apply", "--unsafe-fixes").stderr
    assert "acme-portable" in summary and "Acme is slower now." in summary
    assert project.python("main.py").stdout == "portable\n"
    assert project.read("rocm-app.acme").endswith("backend = amd\n")
    assert project.read("MANIFEST") == "rocm-app.acme\napp.acme\n"
    assert cli("apply", "--dry-run", "--unsafe-fixes").stdout == ""


@pytest.mark.parametrize("name", ["script", "make", "cmake"])
def test_a_tree_that_it_ported_is_recognised_and_brought_up_to_date(project, name):
    before = read_tree(project.copy(f"release/ported/{name}").root)
    assert not [f for f in project.findings(*BUILTIN) if f["category"] == "manual"]
    project.apply(*BUILTIN)
    report = project.scan(*BUILTIN)
    assert (report["verdict"], report["fully_analysed"]) == ("ready", True)
    after = read_tree(project.root)
    for path, (content, _) in before.items():
        for once in (b"import rocm_compat", b'cuda_to_hip.h"', b"option(USE_HIP"):
            if b"rocm-migrate: generated" not in content:
                assert after[path][0].count(once) <= max(content.count(once), 1), path


def test_a_script_that_it_ported_runs_and_takes_new_work(project):
    project.copy("release/ported/script")
    assert project.python("train.py").stdout == "sum 6.0\n"
    added = "print(torch.cuda.FloatTensor([2]).cuda().item())\n"
    project.write(
        {
            "train.py": project.read("train.py") + added,
            "requirements.txt": project.read("requirements.txt") + "tqdm\n",
            "kernels/row_sum.cu": project.read("kernels/row_sum.cu") + "int added;\n",
        }
    ).apply(*BUILTIN)
    assert project.python("train.py").stdout == "sum 6.0\n2.0\n"
    assert "tqdm" in project.read("requirements-rocm.txt")
    assert "int added;" in project.read("kernels/row_sum.hip")


@pytest.mark.parametrize("path", ["rocm_compat/selector.py", "requirements-rocm.txt"])
def test_a_hand_edit_of_a_file_that_it_generated_is_kept(project, path):
    project.copy("release/ported/script")
    edited = project.read(path) + "edited_by_hand\n"
    project.write({path: edited.encode(), "requirements.txt": "torch==2.13.0\ntqdm\n"})
    project.apply(*BUILTIN)
    assert project.read(path) == edited


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("make", "make USE_HIP=1 HIP_ARCH=gfx942 scale"),
        ("cmake", "cmake . -DUSE_HIP=ON -DCMAKE_HIP_ARCHITECTURES=gfx942 && cmake --build ."),
    ],
)
def test_a_build_that_it_ported_still_builds_after_apply(project, name, build):
    project.copy(f"release/ported/{name}").apply(*BUILTIN)
    built = run(require_tool("rocm-run"), "sh", "-c", f"{build} && ./scale", cwd=project.root)
    assert "status: hip" in built.stdout


@pytest.mark.parametrize("kind", ["own", "pyproject"])
def test_its_settings_take_effect(project, kind):
    old = "import torch\nx = torch.ones(1).cuda(async=True).pin_memory()\ny = x.cuda()\n"
    project.copy(f"release/settings/{kind}").write(
        {
            "old.py": old,
            "third_party/old.py": old,
            "requirements.txt": "tensorrt\n",
            "k.cu": "#include <cuda_runtime.h>\nvoid f() { cudaDeviceSynchronize(); }\n",
        }
    )
    report = json.loads(project.cli("scan", "--format", "json", expect=1).stdout)
    assert {finding["path"] for finding in report["findings"]} == {"old.py", "k.cu"}
    assert "pin-memory" not in {finding["rule"] for finding in report["findings"]}
    project.cli("apply")
    assert project.read("old.py") == old.replace("async", "non_blocking")
    assert "cuda_to_hip.h" in project.read("k.cu")
    project.cli("apply", "--profile", "portable")
    assert "from rocm_migrate import rocm_compat" in project.read("old.py")


def test_its_engine_file_runs_through_a_fresh_port(project):
    project.copy("tensorrt/version-1.engine").write(
        {
            "serve.py": """
                import numpy as np
                import tensorrt as trt

                with open("version-1.engine", "rb") as file:
                    engine = trt.Runtime(trt.Logger()).deserialize_cuda_engine(file.read())
                x, y = np.ones((1, 3), "float32"), np.zeros((1, 2), "float32")
                context = engine.create_execution_context()
                context.set_input_shape("x", x.shape)
                context.execute_v2([x.ctypes.data, y.ctypes.data])
                print(y.tolist())
                """
        }
    ).cli("apply")
    assert project.python("serve.py").stdout == "[[6.0, 9.0]]\n"
