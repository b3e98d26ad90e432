"""Weights that stay outside protobuf. The limit is lowered, so that small models take that path."""

import hashlib
import json
import struct

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from rocm_migrate.rocm_compat._tensorrt.graph import storage
from tests.support import FIXTURES
from tests.tensorrt.harness import Build, Log, assert_close, infer, model_of, random, trt

X, A, B = random(2, 33), random(33, 35) / 8, random(35, 33) / 8


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(storage, "LARGEST_INLINE_MODEL", 1000)


@pytest.fixture
def path(tmp_path):
    nodes = [
        make_node("MatMul", "xa", "h"),
        make_node("MatMul", "hb", "m"),
        make_node("Reshape", "ms", "y"),
    ]
    model = model_of(nodes, {"x": ["n", 33]}, "y", {"a": A, "b": B, "s": np.array([-1, 3])})
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=True, location="w", size_threshold=0
    )
    return tmp_path / "m.onnx"


def parsed(path):
    build = Build()
    assert build.parser.parse_from_file(str(path)), build.log.text()
    build.add_profile(x=[(1, 33), (2, 33), (2, 33)])
    return build


def test_external_weights_are_kept_in_format_2(path):
    build = parsed(path)
    path.with_name("w").unlink()
    content = build.serialized()
    assert build.serialized() == content
    assert_close(build.run(X), (X @ A @ B).reshape(-1, 3))

    _, version, settings, model = struct.unpack_from("<8sIIQ", content)
    start = (24 + settings + model + 63) // 64 * 64
    size = json.loads(content[24 : 24 + settings])["weights_size"]
    assert (version, len(content)) == (2, start + size + 32)
    assert content[start:].startswith(A.tobytes())
    assert content[-32:] == hashlib.sha256(content[:-32]).digest()
    for damaged in content[:-1], content[:-40] + b"\xff" + content[-39:]:
        assert trt.Runtime(Log()).deserialize_cuda_engine(damaged) is None


def test_a_version_2_file_opens():
    """Never rebuild it: every release must open it."""
    content = bytearray((FIXTURES / "tensorrt/version-2.engine").read_bytes())
    engine = trt.Runtime(Log()).deserialize_cuda_engine(content)
    content[:] = bytes(len(content))
    x = np.ones((1, 32), "float32")
    assert_close(infer(engine.create_execution_context(), x), x @ np.arange(1024).reshape(32, 32))


def test_an_engine_does_not_follow_the_callers_arrays():
    build, weights = Build(), A.copy()
    matrix = build.network.add_constant(A.shape, weights).get_output(0)
    none = trt.MatrixOperation.NONE
    build.mark(build.network.add_matrix_multiply(*build.add_inputs(X), none, matrix, none))
    engine = build.builder.build_engine(build.network, build.config)
    weights[:] = 0
    assert_close(infer(engine.create_execution_context(), X), X @ A)


def test_bad_external_data_is_named(path):
    path.with_name("w").write_bytes(b"short")
    build = Build()
    assert not build.parser.parse_from_file(str(path)) and "w is too short" in build.log.text()
    model = onnx.load(path, load_external_data=False)
    model.graph.initializer[-1].external_data[0].value = "../w"
    assert not build.parser.parse(model.SerializeToString(), str(path))
    assert "outside the model's folder" in build.log.text()
