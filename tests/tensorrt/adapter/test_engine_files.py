import hashlib
import io
import json
import struct

import numpy as np
import onnx
import pytest

from tests.support import FIXTURES
from tests.tensorrt.harness import Build, Log, assert_close, infer, random, trt

# y = x @ [[0, 1], [2, 3], [4, 5]], for 1 to 4 rows. Never rebuild it: every release must open it.
VERSION_1 = (FIXTURES / "tensorrt/version-1.engine").read_bytes()


def refusal(content):
    log = Log()
    assert trt.Runtime(log).deserialize_cuda_engine(content) is None
    assert "trtexec --onnx=MODEL" in log.text()
    return log.text()


@pytest.mark.parametrize("kind", [bytes, bytearray, lambda data: np.frombuffer(data, "uint8")])
def test_a_version_1_file_opens_from_any_buffer(kind):
    engine, x = trt.Runtime(Log()).deserialize_cuda_engine(kind(VERSION_1)), random(3, 3)
    assert engine.get_tensor_profile_shape("x", 0) == [(1, 3), (2, 3), (4, 3)]
    assert engine.get_tensor_profile_shape(engine.get_tensor_name(1), 0) == [(-1, 2)] * 3
    assert_close(infer(engine.create_execution_context(), x), x @ np.arange(6).reshape(3, 2))


def test_the_format_is_as_documented_and_streams_carry_it():
    file = io.BytesIO()

    class Stream(trt.IStreamWriter, trt.IStreamReaderV2):
        write = file.write

        def read(self, num_bytes, stream):
            return file.read(min(num_bytes, 100))

    build = Build()
    build.mark(build.network.add_softmax(*build.add_inputs(random(3))))
    assert build.builder.build_serialized_network_to_stream(build.network, build.config, Stream())
    content = file.getvalue()
    magic, version, settings, model = struct.unpack_from("<8sIIQ", content)
    assert (magic, version, len(content)) == (b"\x89RCMTRT\n", 1, 24 + settings + model + 32)
    assert json.loads(content[24 : 24 + settings])["profiles"] == [{"x0": [[3]] * 3}]
    onnx.checker.check_model(content[24 + settings : -32])
    assert content[-32:] == hashlib.sha256(content[:-32]).digest()
    file.seek(0)
    assert trt.Runtime(Log()).deserialize_cuda_engine(Stream()).serialize() == content


@pytest.mark.parametrize("magic", [b"ptrt", b"ftrt"])
def test_nvidias_engine_is_refused(magic):
    assert "built by NVIDIA's TensorRT" in refusal(magic + bytes(100))


def test_a_file_cut_at_any_byte_is_refused():
    assert all("cut short" in refusal(VERSION_1[:end]) for end in range(1, len(VERSION_1)))


def test_a_change_to_any_byte_is_refused():
    for index, byte in enumerate(VERSION_1):
        refusal(VERSION_1[:index] + bytes([byte ^ 0x10]) + VERSION_1[index + 1 :])


def test_a_later_format_asks_for_a_newer_helper():
    assert "format 3, which needs a newer" in refusal(VERSION_1[:8] + b"\3" + VERSION_1[9:])
