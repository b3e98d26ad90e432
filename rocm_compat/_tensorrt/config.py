"""The builder's settings. Those that steer TensorRT's search for kernels have no effect."""

from __future__ import annotations

from typing import Any, Sequence

from .engine_file import Profile
from .enums import (
    BuilderFlag,
    DeviceType,
    EngineCapability,
    ExecutionContextAllocationStrategy,
    HardwareCompatibilityLevel,
    MemoryPoolType,
    ProfilingVerbosity,
    RuntimePlatform,
    TilingOptimizationLevel,
)
from .foundation import Dims, Flagged, IHostMemory, Sealed
from .interfaces import IProgressMonitor
from .layers.base import ILayer


class IOptimizationProfile(Sealed):
    extra_memory_target = 1.0

    def __init__(self) -> None:
        self._shapes: Profile = {}

    def set_shape(
        self, input: str, min: Sequence[int], opt: Sequence[int], max: Sequence[int]
    ) -> None:
        shapes = tuple(tuple(Dims(shape)) for shape in (min, opt, max))
        same_rank = len(set(map(len, shapes))) == 1
        if not (same_rank and all(0 <= a <= b <= c for a, b, c in zip(*shapes))):
            raise RuntimeError(
                f"Shape provided for {input} is not 0 <= min <= opt <= max: {shapes}"
            )
        self._shapes[input] = shapes

    def get_shape(self, input: str) -> list[Dims]:
        return [Dims(shape) for shape in self._shapes.get(input, ())]


class ITimingCache(Sealed):
    """Keeps what it is given, so that a cache file from an NVIDIA machine is written back whole."""

    def __init__(self, content: Any) -> None:
        self._content = IHostMemory(content)

    def serialize(self) -> IHostMemory:
        return self._content

    def combine(self, input_cache: ITimingCache, ignore_mismatch: bool) -> bool:
        self._content = self._content or input_cache._content
        return True

    def reset(self) -> bool:
        self._content = IHostMemory()
        return True


class ISerializationConfig(Flagged):
    """An engine is always written whole, so it works with or without a later refit."""


class IRuntimeConfig(Sealed):
    _strategy = ExecutionContextAllocationStrategy.STATIC

    def set_execution_context_allocation_strategy(self, strategy: Any = _strategy) -> None:
        self._strategy = strategy

    def get_execution_context_allocation_strategy(self) -> Any:
        return self._strategy


class IBuilderConfig(Flagged):
    flags = 1 << BuilderFlag.TF32
    int8_calibrator: Any = None
    default_device_type = DeviceType.GPU
    DLA_core = -1
    avg_timing_iterations = min_timing_iterations = 1
    builder_optimization_level = 3
    engine_capability = EngineCapability.STANDARD
    hardware_compatibility_level = HardwareCompatibilityLevel.NONE
    max_aux_streams = -1
    profile_stream = 0
    profiling_verbosity = ProfilingVerbosity.LAYER_NAMES_ONLY
    progress_monitor: IProgressMonitor | None = None
    max_num_tactics = l2_limit_for_tiling = -1
    tiling_optimization_level = TilingOptimizationLevel.NONE
    runtime_platform = RuntimePlatform.SAME_AS_BUILD
    quantization_flags = 0
    plugins_to_serialize: Sequence[str] = ()
    num_optimization_profiles = property(lambda self: len(self._profiles))
    max_workspace_size = property(
        lambda self: self.get_memory_pool_limit(MemoryPoolType.WORKSPACE),
        lambda self, size: self.set_memory_pool_limit(MemoryPoolType.WORKSPACE, size),
    )

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        vars(self).clear()
        self._profiles: list[IOptimizationProfile] = []
        self._calibration_profile: IOptimizationProfile | None = None
        self._pool_limits: dict[int, int] = {}
        self._device_types: dict[ILayer, Any] = {}
        self._preview_features: dict[int, bool] = {}
        self._tactic_sources = 0
        self._timing_cache = ITimingCache(b"")

    def set_quantization_flag(self, flag: int) -> None:
        self.quantization_flags |= 1 << flag

    def clear_quantization_flag(self, flag: int) -> None:
        self.quantization_flags &= ~(1 << flag)

    def get_quantization_flag(self, flag: int) -> bool:
        return bool(self.quantization_flags >> flag & 1)

    def add_optimization_profile(self, profile: IOptimizationProfile) -> int:
        self._profiles.append(profile)
        return len(self._profiles) - 1

    def set_calibration_profile(self, profile: IOptimizationProfile) -> bool:
        self._calibration_profile = profile
        return True

    def get_calibration_profile(self) -> IOptimizationProfile | None:
        return self._calibration_profile

    def set_memory_pool_limit(self, pool: int, pool_size: int) -> None:
        self._pool_limits[pool] = pool_size

    def get_memory_pool_limit(self, pool: int) -> int:
        return self._pool_limits.get(pool, 0)

    def set_device_type(self, layer: ILayer, device_type: Any) -> None:
        self._device_types[layer] = device_type

    def get_device_type(self, layer: ILayer) -> Any:
        return self._device_types.get(layer, self.default_device_type)

    def is_device_type_set(self, layer: ILayer) -> bool:
        return layer in self._device_types

    def reset_device_type(self, layer: ILayer) -> None:
        self._device_types.pop(layer, None)

    def can_run_on_DLA(self, layer: ILayer) -> bool:
        return False

    def set_preview_feature(self, feature: int, enable: bool) -> None:
        self._preview_features[feature] = enable

    def get_preview_feature(self, feature: int) -> bool:
        return self._preview_features.get(feature, False)

    def set_tactic_sources(self, tactic_sources: int) -> bool:
        self._tactic_sources = tactic_sources
        return True

    def get_tactic_sources(self) -> int:
        return self._tactic_sources

    def create_timing_cache(self, serialized_timing_cache: Any) -> ITimingCache:
        return ITimingCache(serialized_timing_cache)

    def set_timing_cache(self, cache: ITimingCache, ignore_mismatch: bool) -> bool:
        self._timing_cache = cache
        return True

    def get_timing_cache(self) -> ITimingCache:
        return self._timing_cache
