"""What an engine holds, and its format on disk.

    magic | format version (u32) | settings size (u32) | model size (u64) | settings | model | hash

Numbers are little-endian. The settings are JSON, the model is ONNX, and the hash is the SHA-256
of all that comes before it. There is no compiled code, so a file runs on any back end.
"""

from __future__ import annotations

import dataclasses
import hashlib
import json
import struct
from typing import Any, Dict, Tuple

from .._packages import onnx
from .foundation import IHostMemory
from .graph import GraphError, Shape

MAGIC = b"\x89RCMTRT\n"
FORMAT_VERSION = 1
NVIDIA_MAGICS = (b"ptrt", b"ftrt")
REBUILD = (
    "Rebuild it on this machine from its ONNX model, with the project's build script or with "
    "`python -m rocm_compat.trtexec --onnx=MODEL --saveEngine=FILE`."
)
_HEADER = struct.Struct("<8sIIQ")
_HASH_SIZE = 32
_LARGEST_MODEL = 2**31 - 1  # protobuf's limit

Profile = Dict[str, Tuple[Shape, ...]]  # the min, opt and max shape of each input


@dataclasses.dataclass
class Plan:
    model: Any
    name: str
    profiles: list[Profile]
    precisions: list[str]  # the builder flags that allow less than FP32
    int8_ranges: dict[str, float]  # the largest magnitude, by tensor name
    host_tensors: list[str]
    max_batch_size: int  # 0 unless the batch dimension is implicit

    def serialize(self) -> IHostMemory:
        fields = {name: value for name, value in vars(self).items() if name != "model"}
        settings, model = json.dumps(fields, sort_keys=True).encode(), model_bytes(self.model)
        body = _HEADER.pack(MAGIC, FORMAT_VERSION, len(settings), len(model)) + settings + model
        return IHostMemory(body + hashlib.sha256(body).digest())

    @classmethod
    def deserialize(cls, content: bytes) -> Plan:
        if content.startswith(NVIDIA_MAGICS):
            raise _refusal("was built by NVIDIA's TensorRT, and holds code for one NVIDIA GPU")
        if not content or not content.startswith(MAGIC[: len(content)]):
            raise _refusal("was not built by rocm_compat: it may be NVIDIA's, or not an engine")
        if len(content) < _HEADER.size:
            raise _refusal("is cut short")
        _, version, settings_size, model_size = _HEADER.unpack_from(content)
        if version > FORMAT_VERSION:
            raise _refusal(f"has format {version}, which needs a newer rocm_compat")
        middle = _HEADER.size + settings_size
        end = middle + model_size
        if len(content) < end + _HASH_SIZE:
            raise _refusal(f"is cut short, at {len(content)} of {end + _HASH_SIZE} bytes")
        if hashlib.sha256(memoryview(content)[:end]).digest() != content[end : end + _HASH_SIZE]:
            raise _refusal("is corrupt")
        model = onnx.ModelProto()
        try:
            model.ParseFromString(content[middle:end])
            settings = json.loads(content[_HEADER.size : middle])
            plan = cls(model, *(settings[field.name] for field in dataclasses.fields(cls)[1:]))
            plan.profiles = [
                {name: tuple(map(tuple, shapes)) for name, shapes in profile.items()}
                for profile in plan.profiles
            ]
        except Exception as error:  # the hash is right, so it was written wrongly
            raise _refusal(f"is corrupt ({error!r})") from None
        return plan


def model_bytes(model: Any) -> bytes:
    if sum(len(weights.raw_data) for weights in model.graph.initializer) > _LARGEST_MODEL:
        raise GraphError("an engine cannot hold over 2 GB of weights: use FP16, or split the model")
    return bytes(model.SerializeToString())


def _refusal(reason: str) -> GraphError:
    return GraphError(f"this engine file {reason}. {REBUILD}")
