"""The adapter's optional modules. `rocm-migrate apply` copies only those that a project can reach.

They must be imported through `load`, because `apply` copies all that an import statement names.
"""

from __future__ import annotations

import importlib
from types import ModuleType
from typing import Any

from ._unsupported import refuse

NETWORK_METHODS = (
    "add_activation add_cast add_concatenation add_constant add_convolution add_convolution_nd "
    "add_cumulative add_deconvolution add_deconvolution_nd add_dequantize add_einsum "
    "add_elementwise add_fill add_fully_connected add_gather add_gather_v2 add_grid_sample "
    "add_identity add_loop add_lrn add_matrix_multiply add_nms add_non_zero add_normalization "
    "add_normalization_v2 add_one_hot add_padding add_padding_nd add_parametric_relu add_pooling "
    "add_pooling_nd add_quantize add_reduce add_resize add_scale add_scale_nd add_scatter "
    "add_select add_shape add_shuffle add_slice add_softmax add_squeeze add_topk add_unary "
    "add_unsqueeze"
).split()

# For each package, its optional modules and the classes that each one gives to the package.
# A module with no classes here is itself an attribute of the package.
PARTS = {
    "tensorrt": {
        "calibration": "IInt8Calibrator IInt8EntropyCalibrator IInt8EntropyCalibrator2 "
        "IInt8LegacyCalibrator IInt8MinMaxCalibrator",
        "layers.indexing": "IGatherLayer INonZeroLayer IOneHotLayer IScatterLayer ISliceLayer",
        "layers.linear": "IEinsumLayer IFullyConnectedLayer IMatrixMultiplyLayer",
        "layers.loops": "IIteratorLayer ILoop ILoopBoundaryLayer ILoopOutputLayer "
        "IRecurrenceLayer ITripLimitLayer",
        "layers.pointwise": "IActivationLayer ICastLayer IDequantizeLayer IElementWiseLayer "
        "IIdentityLayer IParametricReLULayer IQuantizeLayer IScaleLayer ISelectLayer IUnaryLayer",
        "layers.reductions": "ICumulativeLayer ILRNLayer INormalizationLayer IReduceLayer "
        "ISoftMaxLayer ITopKLayer",
        "layers.sampling": "IGridSampleLayer IResizeLayer",
        "layers.shapes": "IConcatenationLayer IConstantLayer IFillLayer IShapeLayer IShuffleLayer "
        "ISqueezeLayer IUnsqueezeLayer",
        "layers.windows": "IConvolutionLayer IDeconvolutionLayer IPaddingLayer IPoolingLayer",
        "parser": "OnnxParser ParserError",
        "refit": "OnnxParserRefitter Refitter",
    },
    "pycuda": dict.fromkeys(["compiler", "cumath", "elementwise", "gpuarray", "reduction"], ""),
    "cuda": {"nvrtc": ""},
}


def load(module: str) -> ModuleType:
    """`module` is relative to the helper, such as `_tensorrt.refit`."""
    return importlib.import_module("." + module, __package__)


def names_of(package: str) -> list[str]:
    return [name for part, names in PARTS[package].items() for name in (names or part).split()]


def attribute(package: str, name: str) -> Any:
    """A package's `__getattr__`."""
    for part, classes in PARTS[package].items():
        if name in (classes or part).split():
            module = load(f"_{package}.{part}")
            return getattr(module, name) if classes else module
    return refuse(package, name)


def is_optional(module: str) -> bool:
    package, _, part = module[1:].partition(".")
    return part in PARTS.get(package, ()) or module == "_tensorrt.layers.adding"
