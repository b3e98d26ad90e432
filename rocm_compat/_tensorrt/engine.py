"""An engine: saving it, and making execution contexts and inspectors for it."""

from __future__ import annotations

from typing import Any

from .bindings import EngineBindings
from .config import IRuntimeConfig, ISerializationConfig
from .context import IExecutionContext
from .enums import EngineCapability, HardwareCompatibilityLevel, ProfilingVerbosity
from .foundation import IHostMemory
from .inspector import EngineInspector


class ICudaEngine(EngineBindings):
    device_memory_size = device_memory_size_v2 = num_aux_streams = 0
    engine_capability = EngineCapability.STANDARD
    profiling_verbosity = ProfilingVerbosity.LAYER_NAMES_ONLY
    hardware_compatibility_level = HardwareCompatibilityLevel.NONE
    tactic_sources = streamable_weights_size = 0
    # The back end keeps all weights on the GPU, so a budget for streaming them has no effect.
    weight_streaming_budget = weight_streaming_budget_v2 = minimum_weight_streaming_budget = 0
    weight_streaming_scratch_memory_size = 0
    error_recorder = None
    refittable = property(lambda self: self._plan.refittable is not None)
    num_layers = property(lambda self: len(self._plan.model.graph.node))

    def serialize(self) -> IHostMemory:
        return self._plan.serialize()

    def create_serialization_config(self) -> ISerializationConfig:
        return ISerializationConfig()

    def serialize_with_config(self, config: ISerializationConfig) -> IHostMemory:
        return self.serialize()

    def create_runtime_config(self) -> IRuntimeConfig:
        return IRuntimeConfig()

    def get_device_memory_size_for_profile(self, profile_index: int) -> int:
        """The back end has its own scratch memory, so the engine asks for none."""
        return 0

    get_device_memory_size_for_profile_v2 = get_device_memory_size_for_profile

    def get_weight_streaming_automatic_budget(self) -> int:
        return 0

    def get_aliased_input_tensor(self, name: str) -> None:
        """Only a plugin can make an output share an input's memory."""

    def create_execution_context(
        self, strategy: Any = None, runtime_config: Any = None
    ) -> IExecutionContext:
        return IExecutionContext(self)

    def create_engine_inspector(self) -> EngineInspector:
        return EngineInspector(self._plan.model.graph)

    create_execution_context_without_device_memory = create_execution_context
