"""The code that only an AMD GPU can run: against the real headers, and on a stand-in."""

import ctypes
import sys
import textwrap

import pytest

from rocm_migrate.rocm_compat._device import hip
from rocm_migrate.rocm_compat._tensorrt.backends import migraphx_api
from tests.support import CHECKOUT, FIXTURES, missing, require_tool, run
from tests.tensorrt.harness import ROCM

STAND_INS = FIXTURES / "tensorrt/gpu"
# Spells a type by what a call depends on: its kind and size, and those of what it points to.
SPELL = """
#include <hip/hip_runtime_api.h>
#include <migraphx/migraphx.h>
#include <cstddef>
#include <iostream>
template <class T> std::string spell() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_pointer_v<Plain>) return "*" + spell<std::remove_pointer_t<Plain>>();
  else if constexpr (std::is_floating_point_v<Plain>) return "float" + std::to_string(sizeof(T));
  else if constexpr (std::is_scalar_v<Plain>) return "int" + std::to_string(sizeof(T));
  else return "";
}
template <class R, class... A> void show(R (*)(A...)) {
  ((std::cout << spell<R>()), ..., (std::cout << " " << spell<A>())) << "\\n";
}
"""
PRODUCT = """
import numpy as np
from onnx.helper import make_node
from tests.tensorrt.harness import *

x, w = random(2, 2), random(2, 2, seed=1)
build = Build(model_of([make_node("MatMul", "xw", "y")], {"x": [2, 2]}, "y", {"w": w}))
"""


def spell(kind):
    if kind in (ctypes.c_void_p, ctypes.c_char_p):
        return "*" if kind is ctypes.c_void_p else "*int1"
    if hasattr(kind, "contents"):
        return "*" + spell(kind._type_)
    if issubclass(kind, ctypes.Structure):
        return ""
    return f"{'float' if kind is ctypes.c_float else 'int'}{ctypes.sizeof(kind)}"


@pytest.fixture(scope="module")
def compile_with_rocm_headers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers")
    for name in ("hip", "migraphx"):  # and not the toolchain's C library
        if not (ROCM / "include" / name).exists():
            missing(f"{name}'s headers")
        (folder / name).symlink_to(ROCM / "include" / name)
    flags = ["-std=c++17", "-D__HIP_PLATFORM_AMD__", "-I", folder]
    return lambda *arguments: run(require_tool("g++"), *flags, *arguments)


@pytest.fixture(scope="module")
def on_gpu(compile_with_rocm_headers, tmp_path_factory):
    root = tmp_path_factory.mktemp("rocm")
    (root / "lib").mkdir()
    library = root / "lib/libamdhip64.so"
    compile_with_rocm_headers("-shared", "-fPIC", STAND_INS / "hip.cpp", "-o", library)

    def python(*arguments, **variables):
        return run(
            sys.executable, *arguments, cwd=CHECKOUT, env={"ROCM_PATH": str(root), **variables}
        )

    return python


def script(body):
    return "-c", PRODUCT + textwrap.dedent(body)


def test_each_call_and_constant_is_as_the_headers_declare(compile_with_rocm_headers, tmp_path):
    signatures = hip.SIGNATURES | migraphx_api.SIGNATURES
    record, fields = "hipPointerAttribute_t", [name for name, _ in hip.PointerAttributes._fields_]
    numbers = {
        **hip.CONSTANTS,
        **{f"offsetof({record}, {n})": getattr(hip.PointerAttributes, n).offset for n in fields},
        f"sizeof({record})": ctypes.sizeof(hip.PointerAttributes),
    }
    lines = [f"show(decltype(&{name})());" for name in signatures]
    lines += [f'std::cout << {name} << "\\n";' for name in numbers]
    (tmp_path / "main.cpp").write_text(SPELL + "int main() {" + "\n".join(lines) + "}")
    options = ["-D__HIP_DISABLE_CPP_FUNCTIONS__", "-o", tmp_path / "main"]
    compile_with_rocm_headers(tmp_path / "main.cpp", *options)

    ours = {
        name: " ".join(["*int1" if name == "hipGetErrorString" else "int4", *map(spell, kinds)])
        for name, kinds in signatures.items()
    } | {name: str(number) for name, number in numbers.items()}
    assert ours == dict(zip(ours, run(tmp_path / "main").stdout.splitlines(), strict=True))


def test_buffers_and_engines_work_in_device_memory(on_gpu):
    """With HIP and no GPU back end, the CPU's provider works on copies."""
    files = [
        f"tests/tensorrt/adapter/test_{name}.py" for name in ("buffers", "engines", "precisions")
    ]
    on_gpu("-m", "pytest", "-q", "-p", "no:cacheprovider", *files, ROCM_COMPAT_TRT_BACKEND="cpu")


def test_migraphx_gets_the_callers_pointers_and_stream(on_gpu):
    body = """
        import migraphx
        context, stream = build.engine().create_execution_context(), cuda.Stream()
        assert "gpu target, through its Python module" in build.log.text(trt.ILogger.INFO)
        source, target = cuda.to_device(x), cuda.mem_alloc_like(x)
        copies = migraphx.hip.standInCopies()
        assert context.execute_async_v2([int(source), int(target)], stream.handle)
        pointers = {"x": int(source), "main:#output_0": int(target)}
        assert migraphx.runs == [(pointers, stream.handle, "ihipStream_t")]
        assert migraphx.hip.standInCopies() == copies
        assert_close([cuda.from_device(target, (2, 2), "float32")], x @ w)

        assert context.execute_v2([x.ctypes.data, int(target)]) is False
        assert "x is in host memory, but the engine runs on the GPU" in build.log.text()

        build = Build(model_of([make_node("Det", "x", "y")], {"x": [2, 2]}, "y"))
        assert_close(build.run(x), np.linalg.det(x))
        warnings = build.log.text(trt.ILogger.WARNING)
        assert "Unknown operator: Det" in warnings and "Running on ONNX Runtime's CPU" in warnings
    """
    on_gpu(*script(body), PYTHONPATH=str(STAND_INS))


def test_a_provider_that_falls_back_to_the_cpu_is_caught(on_gpu):
    body = """
        import onnxruntime
        onnxruntime.get_available_providers = lambda: ["MIGraphXExecutionProvider"]
        buffer = cuda.to_device(x)
        assert build.engine().create_execution_context().execute_v2([int(buffer)] * 2) is False
        assert "ONNX Runtime fell back to the CPU" in build.log.text()
    """
    on_gpu(*script(body), ROCM_COMPAT_TRT_BACKEND="onnxruntime")


def test_asking_for_the_cpu_leaves_the_gpu_alone(on_gpu):
    body = """
        assert_close(build.run(x), x @ w)
        assert cuda.Device(0).name() == "CPU" and not build.log.text(trt.ILogger.WARNING)
    """
    on_gpu(*script(body), PYTHONPATH=str(STAND_INS), ROCM_COMPAT_DEVICE="cpu")
