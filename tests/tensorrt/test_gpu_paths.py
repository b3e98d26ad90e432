"""The code that only an AMD GPU can run: against the real headers, and on a stand-in."""

import ctypes
import shutil
import sys
import textwrap

import pytest

from rocm_migrate.facts import load_table, wheels
from rocm_migrate.rocm_compat import _advice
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

    python.library = library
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
        f"tests/tensorrt/adapter/test_{name}.py"
        for name in ("buffers", "engines", "graphs", "precisions")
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


def test_migraphx_as_its_gpu_target_behaves(on_gpu):
    body = """
        import migraphx
        from rocm_migrate.rocm_compat import _device

        # A transposed output, and more than ten outputs.
        nodes = [make_node("Transpose", "x", ["t"])]
        nodes += [make_node("Mul", ["x", f"k{i}"], [f"y{i}"]) for i in range(11)]
        factors = {f"k{i}": np.float32(i) for i in range(11)}
        wide, names = random(2, 3), [node.output[0] for node in nodes]
        many = Build(model_of(nodes, {"x": [2, 3]}, names, factors))
        assert_close(many.run(wide), [wide.T, *(wide * i for i in range(11))])
        assert len(migraphx.runs) == 1 and migraphx.compilations == [{"fast_math": True}]

        # Two contexts on two streams share the program's scratch memory.
        engine, streams = build.engine(), [cuda.Stream(), cuda.Stream()]
        buffers = [[cuda.to_device(x * k), cuda.mem_alloc_like(x)] for k in (1, 2)]
        contexts = [engine.create_execution_context() for _ in streams]
        for context, pair, stream in zip(contexts, buffers, streams):
            assert context.execute_async_v2(list(map(int, pair)), stream.handle)
        results = [cuda.from_device(pair[1], (2, 2), "float32") for pair in buffers]
        assert_close(results, [x @ w, 2 * x @ w])

        # Another library, such as PyTorch, captures the stream.
        device, handle = _device.current(), streams[0].handle
        device._begin_section(handle)
        assert contexts[0].execute_async_v2(list(map(int, buffers[0])), handle)
        (launch,) = device._end_section(handle)
        cuda.memcpy_htod(buffers[0][0], 3 * x)
        launch(handle)
        assert_close([cuda.from_device(buffers[0][1], (2, 2), "float32")], 3 * x @ w)

        large = np.array([2**40 + 1])
        integers = Build(model_of([make_node("Neg", "x", "y")], {"x": ("int64", [1])}, "y"))
        assert integers.run(large)[0] == -large
        assert migraphx.compilations[-1] == {"fast_math": False}

        # With no C library here, BF16 must leave the Python module for the next back end.
        narrow = Build(model_of([make_node("Neg", "x", "y")], {"x": (BF16, [2, 2])}, "y"))
        assert (narrow.run(x.astype(BF16))[0] == -x.astype(BF16)).all()
        assert "need MIGraphX's C library" in narrow.log.text(trt.ILogger.WARNING)
    """
    on_gpu(*script(body), PYTHONPATH=str(STAND_INS))


def test_the_provider_plugin_is_registered_and_gets_amds_memory(on_gpu):
    body = """
        import onnxruntime_ep_migraphx as plugin
        build.config.set_flag(trt.BuilderFlag.FP16)
        assert_close(build.run(x), x @ w)
        assert plugin.chosen == [{"device_id": "0", "migraphx_fp16_enable": "1"}]
        assert "ONNX Runtime's MIGraphXExecutionProvider." in build.log.text(trt.ILogger.INFO)
    """
    on_gpu(*script(body), PYTHONPATH=str(FIXTURES / "tensorrt/plugin"))


@pytest.mark.parametrize("owner", ["rocm_sdk", "torch"])
def test_hip_from_pip_is_preferred_without_importing_pytorch(on_gpu, tmp_path, owner):
    folder = tmp_path / ("torch" if owner == "torch" else "_rocm_sdk_core") / "lib"
    folder.mkdir(parents=True)
    library = shutil.copy(on_gpu.library, folder / "libamdhip64.so.7")
    (tmp_path / owner).mkdir(exist_ok=True)
    sdk = f"def find_libraries(name): return {{'amdhip64': [{str(library)!r}]}}[name]"
    (tmp_path / owner / "__init__.py").write_text(sdk if owner == "rocm_sdk" else "1 / 0")
    code = """
        from rocm_migrate.rocm_compat._pycuda import driver
        print(driver.Device(0).name(), open("/proc/self/maps").read())
    """
    shown = on_gpu("-c", textwrap.dedent(code), PYTHONPATH=str(tmp_path)).stdout
    assert shown.startswith("Stand-in") and str(library) in shown
    assert str(on_gpu.library) not in shown


def test_the_cpu_is_never_used_quietly_beside_an_amd_gpu(on_gpu, tmp_path):
    (tmp_path / "rocm_sdk.py").write_text("__version__ = '10.2.0'")
    body = """
        from rocm_migrate.rocm_compat import _rocm
        _rocm.KFD = "/dev/null"
        assert_close(build.run(x), x @ w)
        assert_close(build.run(x), x @ w)
        from rocm_migrate.rocm_compat import onnxruntime_hook
    """
    engine, session = on_gpu(*script(body), PYTHONPATH=str(tmp_path)).stderr.splitlines()
    wanted = wheels.migraphx_wheels("10.2.0")
    command = f"pip install --index-url {wanted.index_url} {' '.join(wanted.requirements)}"
    assert "libmigraphx_c was not found" in engine and command in engine
    assert command in session and "onnxruntime-ep-migraphx==1.0.0+rocm10.2.0" in session


def test_the_helper_names_the_packages_of_the_fact_tables():
    releases = {r["rocm"]: r["migraphx"] for r in load_table("wheels")["amd"]["releases"]}
    assert {
        rocm: f"--index-url {row['index']} {' '.join(row['requirements'])}"
        for rocm, row in releases.items()
    } == _advice.MIGRAPHX_WHEELS
    plugin = load_table("packages")["onnxruntime_plugin"]
    assert plugin["index"] == _advice.PLUGIN_INDEX
    assert plugin["requirements"] == {
        rocm: f"onnxruntime-ep-migraphx==1.0.0+rocm{rocm}" for rocm in _advice.PLUGIN_RELEASES
    }
