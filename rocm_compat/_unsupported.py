"""What the adapter lacks, and what to do instead. Errors and `rocm-migrate scan` quote this."""

from typing import NoReturn

PLUGIN = (
    "a custom plugin is CUDA code linked with TensorRT; express it in standard ONNX operators, "
    "or port its kernel to HIP as a MIGraphX custom operator"
)
DLA = "DLA is NVIDIA hardware; remove the setting, and the layers run on the GPU"
PARSED_LAYER = "a parsed layer shows no settings or weights; read them from the ONNX model"
BINARY_CODE = (
    "an AMD GPU cannot load PTX or a cubin; compile the kernel's source at run time, with "
    "SourceModule or nvrtc"
)
_TEXTURES = "MI300 has no texture units; pass the kernel a plain array"
ARRAYS = "use PyTorch or CuPy's ROCm build for arrays on the GPU"
_EXPORT = "export this part of the model to ONNX, and read it with OnnxParser"
_SHAPE_INPUT = "shape tensors cannot be inputs; give the size as the dynamic shape of an input"
LOOP_LIMIT = f"a loop needs a constant number of iterations; otherwise {_EXPORT}"
FORMATS = "only TensorFormat.LINEAR is offered; allow that format, and pass row-major data"
_GRAPHS = "a graph can be captured from a stream and launched, but not built or changed by hand"

_NAMES = {
    PLUGIN: "IPluginV2DynamicExt IPluginV3 IPluginCreator IPluginCreatorV3One IPluginV3OneCore "
    "IPluginV3OneBuild IPluginV3OneRuntime register_creator load_library plugin "
    "IPluginV3OneBuildV2 IPluginResource DimsExprs IDimensionExpr DimensionOperation "
    "PluginTensorDesc DynamicPluginTensorDesc acquire_plugin_resource release_plugin_resource",
    BINARY_CODE: "module_from_buffer module_from_file cuModuleLoad cuModuleLoadDataEx",
    _TEXTURES: "get_texref get_surfref",
    ARRAYS: "gpuarray cumath curandom scan",
    _EXPORT: "add_if_conditional add_rnn_v2 add_ragged_softmax add_reverse_sequence "
    "add_attention add_attention_v2 add_rotary_embedding add_kv_cache_update add_moe "
    "add_dynamic_quantize CaffeParser UffParser",
    LOOP_LIMIT: "WHILE",
    "check the condition in Python": "add_assertion",
    _SHAPE_INPUT: "set_shape_input get_shape_input get_profile_shape_input mark_output_for_shapes "
    "get_tensor_profile_values",
    _GRAPHS: "cudaGraphCreate cudaGraphAddKernelNode cudaGraphAddMemcpyNode cudaGraphExecUpdate "
    "cudaGraphGetNodes cudaGraphKernelNodeSetParams",
    "the back end picks its own kernels; remove it": "IAlgorithmSelector algorithm_selector",
    "mark the tensor as an output of the network": "IDebugListener set_debug_listener mark_debug "
    "set_tensor_debug_state set_all_tensors_debug_state",
    "it describes NVIDIA's GPUs; ask PyTorch for the device's properties": "compute_capability "
    "cudaGetDeviceProperties",
    "read errors from the logger": "IErrorRecorder",
}
ADVICE = {name: advice for advice, names in _NAMES.items() for name in names.split()}
DEFAULT_ADVICE = "remove the call, or make it only on NVIDIA machines"


class UnsupportedError(NotImplementedError, AttributeError):
    """Also an AttributeError, so that `hasattr` still tests for a feature."""


def refuse(owner: str, name: str, advice: str = "") -> NoReturn:
    if name.startswith("_"):
        raise AttributeError(f"{owner} has no attribute {name!r}")
    advice = advice or ADVICE.get(name, DEFAULT_ADVICE)
    raise UnsupportedError(f"rocm_compat does not provide {owner}.{name}: {advice}")
