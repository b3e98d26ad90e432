"""TensorRT's enumerations: the numbering of 8.6, followed by what 10 added."""

from __future__ import annotations

import enum
from typing import Any


class Enumeration(enum.IntEnum):
    """Like TensorRT's, a member is always true, and equals no member of another enumeration."""

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Enumeration):
            return self is other
        return int.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = int.__hash__


def _enumeration(name: str, members: str) -> Any:
    """Members count up from 0. `A=B` gives one member two names."""
    pairs = [(n, i) for i, names in enumerate(members.split()) for n in names.split("=")]
    factory: Any = Enumeration
    return factory(name, pairs, module=__name__)


ActivationType = _enumeration(
    "ActivationType",
    "RELU SIGMOID TANH LEAKY_RELU ELU SELU SOFTSIGN SOFTPLUS CLIP HARD_SIGMOID SCALED_TANH "
    "THRESHOLDED_RELU GELU_ERF GELU_TANH",
)
AllocatorFlag = _enumeration("AllocatorFlag", "RESIZABLE")
BoundingBoxFormat = _enumeration("BoundingBoxFormat", "CORNER_PAIRS CENTER_SIZES")
BuilderFlag = _enumeration(
    "BuilderFlag",
    "FP16 INT8 DEBUG GPU_FALLBACK STRICT_TYPES REFIT DISABLE_TIMING_CACHE TF32 SPARSE_WEIGHTS "
    "SAFETY_SCOPE OBEY_PRECISION_CONSTRAINTS PREFER_PRECISION_CONSTRAINTS DIRECT_IO "
    "REJECT_EMPTY_ALGORITHMS ENABLE_TACTIC_HEURISTIC VERSION_COMPATIBLE EXCLUDE_LEAN_RUNTIME FP8 "
    "BF16 INT4 FP4 ERROR_ON_TIMING_CACHE_MISS DISABLE_COMPILATION_CACHE EDITABLE_TIMING_CACHE "
    "MONITOR_MEMORY STRIP_PLAN REFIT_IDENTICAL REFIT_INDIVIDUAL WEIGHT_STREAMING STRICT_NANS "
    "DISTRIBUTIVE_INDEPENDENCE",
)
CalibrationAlgoType = _enumeration(
    "CalibrationAlgoType",
    "LEGACY_CALIBRATION ENTROPY_CALIBRATION ENTROPY_CALIBRATION_2 MINMAX_CALIBRATION",
)
CumulativeOperation = _enumeration("CumulativeOperation", "SUM")
DeviceType = _enumeration("DeviceType", "GPU DLA")
ElementWiseOperation = _enumeration(
    "ElementWiseOperation", "SUM PROD MAX MIN SUB DIV POW FLOOR_DIV AND OR XOR EQUAL GREATER LESS"
)
EngineCapability = _enumeration("EngineCapability", "STANDARD=DEFAULT")
ErrorCode = _enumeration(
    "ErrorCode",
    "SUCCESS INTERNAL_ERROR MEM_ALLOC_FAILED MODEL_DESERIALIZE_FAILED INVALID_VALUE INVALID_GRAPH "
    "INVALID_NODE UNSUPPORTED_GRAPH UNSUPPORTED_NODE UNSUPPORTED_NODE_ATTR UNSUPPORTED_NODE_INPUT "
    "UNSUPPORTED_NODE_DATATYPE UNSUPPORTED_NODE_DYNAMIC UNSUPPORTED_NODE_SHAPE REFIT_FAILED",
)
ExecutionContextAllocationStrategy = _enumeration(
    "ExecutionContextAllocationStrategy", "STATIC ON_PROFILE_CHANGE USER_MANAGED"
)
FillOperation = _enumeration("FillOperation", "LINSPACE RANDOM_UNIFORM RANDOM_NORMAL")
GatherMode = _enumeration("GatherMode", "DEFAULT ELEMENT ND")
HardwareCompatibilityLevel = _enumeration(
    "HardwareCompatibilityLevel", "NONE AMPERE_PLUS SAME_COMPUTE_CAPABILITY"
)
InterpolationMode = ResizeMode = _enumeration("InterpolationMode", "NEAREST LINEAR CUBIC")
LayerInformationFormat = _enumeration("LayerInformationFormat", "ONELINE JSON")
LayerType = _enumeration(
    "LayerType",
    "CONVOLUTION FULLY_CONNECTED ACTIVATION POOLING LRN SCALE SOFTMAX DECONVOLUTION CONCATENATION "
    "ELEMENTWISE PLUGIN UNARY PADDING SHUFFLE REDUCE TOPK GATHER MATRIX_MULTIPLY RAGGED_SOFTMAX "
    "CONSTANT RNN_V2 IDENTITY PLUGIN_V2 SLICE SHAPE PARAMETRIC_RELU RESIZE TRIP_LIMIT RECURRENCE "
    "ITERATOR LOOP_OUTPUT SELECT FILL QUANTIZE DEQUANTIZE CONDITION CONDITIONAL_INPUT "
    "CONDITIONAL_OUTPUT SCATTER EINSUM ASSERTION ONE_HOT NON_ZERO GRID_SAMPLE NMS "
    "REVERSE_SEQUENCE NORMALIZATION CAST PLUGIN_V3 SQUEEZE UNSQUEEZE CUMULATIVE",
)
LoopOutput = _enumeration("LoopOutput", "LAST_VALUE CONCATENATE REVERSE")
MatrixOperation = _enumeration("MatrixOperation", "NONE TRANSPOSE VECTOR")
MemoryPoolType = _enumeration(
    "MemoryPoolType",
    "WORKSPACE DLA_MANAGED_SRAM DLA_LOCAL_DRAM DLA_GLOBAL_DRAM TACTIC_DRAM TACTIC_SHARED_MEMORY",
)
NetworkDefinitionCreationFlag = _enumeration(
    "NetworkDefinitionCreationFlag", "EXPLICIT_BATCH STRONGLY_TYPED=EXPLICIT_PRECISION"
)
OnnxParserFlag = _enumeration("OnnxParserFlag", "NATIVE_INSTANCENORM")
PaddingMode = _enumeration(
    "PaddingMode",
    "EXPLICIT_ROUND_DOWN EXPLICIT_ROUND_UP SAME_UPPER SAME_LOWER CAFFE_ROUND_DOWN CAFFE_ROUND_UP",
)
PluginFieldType = _enumeration(
    "PluginFieldType", "FLOAT16 FLOAT32 FLOAT64 INT8 INT16 INT32 CHAR DIMS UNKNOWN BF16 INT64"
)
PoolingType = _enumeration("PoolingType", "MAX AVERAGE MAX_AVERAGE_BLEND")
PreviewFeature = _enumeration(
    "PreviewFeature",
    "FASTER_DYNAMIC_SHAPES_0805 DISABLE_EXTERNAL_TACTIC_SOURCES_FOR_CORE_0805 PROFILE_SHARING_0806 "
    "ALIASED_PLUGIN_IO_10_03 RUNTIME_ACTIVATION_RESIZE_10_10",
)
ProfilingVerbosity = _enumeration(
    "ProfilingVerbosity", "LAYER_NAMES_ONLY=DEFAULT NONE DETAILED=VERBOSE"
)
QuantizationFlag = _enumeration("QuantizationFlag", "CALIBRATE_BEFORE_FUSION")
ReduceOperation = _enumeration("ReduceOperation", "SUM PROD MAX MIN AVG")
ResizeCoordinateTransformation = _enumeration(
    "ResizeCoordinateTransformation", "ALIGN_CORNERS ASYMMETRIC HALF_PIXEL"
)
ResizeRoundMode = _enumeration("ResizeRoundMode", "HALF_UP HALF_DOWN FLOOR CEIL")
ResizeSelector = _enumeration("ResizeSelector", "FORMULA UPPER")
RuntimePlatform = _enumeration("RuntimePlatform", "SAME_AS_BUILD WINDOWS_AMD64")
SampleMode = SliceMode = _enumeration("SampleMode", "STRICT_BOUNDS=DEFAULT WRAP CLAMP FILL REFLECT")
ScaleMode = _enumeration("ScaleMode", "UNIFORM CHANNEL ELEMENTWISE")
ScatterMode = _enumeration("ScatterMode", "ELEMENT ND")
SeekPosition = _enumeration("SeekPosition", "SET CUR END")
SerializationFlag = _enumeration(
    "SerializationFlag", "EXCLUDE_WEIGHTS EXCLUDE_LEAN_RUNTIME INCLUDE_REFIT"
)
TacticSource = _enumeration(
    "TacticSource", "CUBLAS CUBLAS_LT CUDNN EDGE_MASK_CONVOLUTIONS JIT_CONVOLUTIONS"
)
# Programs compare with all of these, but every tensor is LINEAR.
TensorFormat = _enumeration(
    "TensorFormat",
    "LINEAR CHW2 HWC8 CHW4 CHW16 CHW32 DHWC8 CDHW32 HWC DLA_LINEAR DLA_HWC4 HWC16 DHWC",
)
TensorIOMode = _enumeration("TensorIOMode", "NONE INPUT OUTPUT")
TensorLocation = _enumeration("TensorLocation", "DEVICE HOST")
TensorRTPhase = _enumeration("TensorRTPhase", "BUILD RUNTIME")
TilingOptimizationLevel = _enumeration("TilingOptimizationLevel", "NONE FAST MODERATE FULL")
TopKOperation = _enumeration("TopKOperation", "MAX MIN")
TripLimit = _enumeration("TripLimit", "COUNT")
UnaryOperation = _enumeration(
    "UnaryOperation",
    "EXP LOG SQRT RECIP ABS NEG SIN COS TAN SINH COSH ASIN ACOS ATAN ASINH ACOSH ATANH CEIL FLOOR "
    "ERF NOT SIGN ROUND ISINF ISNAN",
)
WeightsRole = _enumeration("WeightsRole", "KERNEL BIAS SHIFT SCALE CONSTANT ANY")
