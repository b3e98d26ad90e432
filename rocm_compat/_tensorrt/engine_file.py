"""The contents of an engine, and their format on disk.

    magic | format version (u32) | settings size (u32) | model size (u64) | settings | model
          | weights, in format 2 only | hash

Numbers are little-endian. The settings are JSON, the model is ONNX, and the hash is the SHA-256
of all that comes before it. There is no compiled code, so a file runs on any back end.
Format 2 is written only for large weights, which are then the external data of the model.
"""

from __future__ import annotations

import contextlib
import dataclasses
import gc
import hashlib
import json
import struct
from typing import Any, Dict, Iterator, Tuple

from .._packages import onnx
from .._shims import trtexec_hint
from .foundation import IHostMemory
from .graph import GraphError, Model, Shape
from .graph.storage import aligned
from .graph.value import Origin

MAGIC = b"\x89RCMTRT\n"
FORMAT_VERSION = 2
NVIDIA_MAGICS = (b"ptrt", b"ftrt")
REBUILD = (
    "Rebuild it on this machine from its ONNX model, with the project's build script or with "
    "`{trtexec} --onnx=MODEL --saveEngine=FILE`."
)
_HEADER = struct.Struct("<8sIIQ")
_HASH_SIZE = 32

Profile = Dict[str, Tuple[Shape, ...]]  # the min, opt and max shape of each input


@dataclasses.dataclass
class Plan:
    model: Model
    name: str
    profiles: list[Profile]
    precisions: list[str]  # the builder flags that allow less than FP32
    int8_ranges: dict[str, float]  # the largest magnitude, by tensor name
    host_tensors: list[str]
    max_batch_size: int  # 0 unless the batch dimension is implicit
    refittable: dict[str, Origin] | None = None  # by the weights' name in the model

    def serialize(self) -> IHostMemory:
        proto, placed, weights_size = self.model.to_proto()
        fields = {k: v for k, v in vars(self).items() if k != "model" and v is not None}
        if placed:
            fields["weights_size"] = weights_size
        settings, model = json.dumps(fields, sort_keys=True).encode(), proto.SerializeToString()
        version = 2 if placed else 1
        head = _HEADER.pack(MAGIC, version, len(settings), len(model)) + settings + model
        start = aligned(len(head)) if placed else len(head)

        def pieces() -> Iterator[tuple[int, Any]]:
            digest, end = hashlib.sha256(head), len(head)
            yield 0, head
            for offset, value in placed:
                content = value.raw_data()
                digest.update(bytes(start + offset - end))
                digest.update(content)
                end = start + offset + content.nbytes
                yield start + offset, content
            yield end, digest.digest()

        memory = IHostMemory._of_pieces(start + weights_size + _HASH_SIZE, pieces())
        for offset, value in placed:
            if isinstance(value.weights, memoryview):  # cannot change, so one copy serves both
                value.weights = memoryview(memory)[start + offset :][: value.weights.nbytes]
        if placed:
            gc.collect()  # graphs are cycles, and those of the build still refer to the old copy
        return memory

    @classmethod
    def deserialize(cls, content: bytes) -> Plan:
        """Large weights stay where they are, in `content`."""
        if content.startswith(NVIDIA_MAGICS):
            raise _refusal("was built by NVIDIA's TensorRT, and contains code for one NVIDIA GPU")
        if not content or not content.startswith(MAGIC[: len(content)]):
            raise _refusal("was not built by rocm_compat: it may be NVIDIA's, or not an engine")
        if len(content) < _HEADER.size:
            raise _refusal("is cut short")
        _, version, settings_size, model_size = _HEADER.unpack_from(content)
        if version > FORMAT_VERSION:
            raise _refusal(f"has format {version}, which needs a newer rocm_compat")
        middle = _HEADER.size + settings_size
        start = end = model_end = middle + model_size
        _require_size(content, end)
        with _read_as_corrupt():
            settings = json.loads(content[_HEADER.size : middle])
            if version == 2:
                start = aligned(model_end)
                end = start + settings["weights_size"]
        _require_size(content, end)
        view = memoryview(content)
        if hashlib.sha256(view[:end]).digest() != content[end : end + _HASH_SIZE]:
            raise _refusal("is corrupt")
        proto = onnx.ModelProto()
        with _read_as_corrupt():
            proto.ParseFromString(content[middle:model_end])
            values = (settings[field.name] for field in dataclasses.fields(cls)[1:-1])
            plan = cls(Model.from_proto(proto, view[start:end]), *values)
            plan.profiles = [
                {name: tuple(map(tuple, shapes)) for name, shapes in profile.items()}
                for profile in plan.profiles
            ]
            if "refittable" in settings:
                plan.refittable = {k: Origin(*v) for k, v in settings["refittable"].items()}
        return plan


def _require_size(content: bytes, end: int) -> None:
    if len(content) < end + _HASH_SIZE:
        raise _refusal(f"is cut short, at {len(content)} of {end + _HASH_SIZE} bytes")


@contextlib.contextmanager
def _read_as_corrupt() -> Iterator[None]:
    try:
        yield
    except (GraphError, ImportError, MemoryError):
        raise
    except Exception as error:  # JSON, protobuf and NumPy each have their own
        raise _refusal(f"is corrupt ({type(error).__name__}: {error})") from None


def _refusal(reason: str) -> GraphError:
    return GraphError(f"this engine file {reason}. {REBUILD.format(trtexec=trtexec_hint())}")
