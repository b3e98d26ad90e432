"""The summary, the requirements and the Dockerfile name the same packages for an AMD machine."""

import re

import pytest

from tests.support import FIXTURES

CODE = {
    "build.py": "import tensorrt",
    "serve.py": """
        import onnxruntime as ort
        options = {"device_id": 1, "arena_extend_strategy": 0}
        providers = [("CUDAExecutionProvider", options), "CPUExecutionProvider"]
        print(providers, ort.get_available_providers())
    """,
}


def packages(text):
    return sorted(re.findall(r"(?m)^(?:  )?((?:onnxruntime|migraphx=)[\w.=+-]*)", text))


@pytest.mark.parametrize(
    ("torch", "expected"),
    [
        ("", ["onnxruntime-migraphx"]),
        (
            "torch==2.15.0",
            ["migraphx==2.19.0+rocm10.2.0", "onnxruntime-ep-migraphx==1.0.0+rocm10.2.0"],
        ),
    ],
)
def test_one_onnx_runtime_is_named_everywhere(project, torch, expected):
    project.write(
        {**CODE, "requirements.txt": f"{torch}\nonnxruntime\nonnxruntime-gpu\ntensorrt\n"}
    )
    result = project.cli("apply")
    assert packages(result.stdout + result.stderr) == expected
    listed = packages(project.read("requirements-rocm.txt"))
    assert listed == sorted(expected + ["onnxruntime"] * bool(torch))


def test_ported_code_registers_the_plugin_and_keeps_its_device(project):
    project.write(CODE).apply()
    shown = project.python("serve.py", path=[FIXTURES / "tensorrt/plugin"]).stdout
    amd = "'MIGraphXExecutionProvider'"
    cpu = "'CPUExecutionProvider'"
    assert shown.endswith(f"}}), ({amd}, {{'device_id': 1}}), {cpu}] [{cpu}, {amd}]\n")


@pytest.mark.parametrize(
    ("image", "command"),
    [
        ("nvcr.io/nvidia/pytorch:24.08-py3", "apt-get install -y --no-install-recommends migraphx"),
        ("nvidia/cuda:12.1.0-devel-ubuntu22.04", "--no-install-recommends migraphx"),
        ("pytorch/pytorch:2.15.0-cuda13.0-cudnn9-runtime", "migraphx==2.19.0+rocm10.2.0"),
    ],
)
def test_the_image_gets_migraphx(project, image, command):
    project.write(
        {"a.py": "import polygraphy.backend.trt", "Dockerfile": f"FROM {image}\n"}
    ).apply()
    steps = [line for line in project.read("Dockerfile.rocm").splitlines() if line[:4] == "RUN "]
    assert any(command in step for step in steps)


def test_cuda_sources_get_the_headers_and_xformers_no_second_index(project):
    project.write({"requirements.txt": "torch==2.15.0\nxformers\n", "k.cu": ""}).apply()
    text = project.read("requirements-rocm.txt")
    assert "\nrocm[libraries,devel]==10.2.0\n" in text and "rocm-sdk init" in text
    assert len(set(re.findall(r"https://\S+", text))) == 1
