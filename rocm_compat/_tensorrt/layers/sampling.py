"""Layers that interpolate."""

from __future__ import annotations

from typing import Any

from ..._packages import np
from ..enums import (
    InterpolationMode,
    ResizeCoordinateTransformation,
    ResizeRoundMode,
    ResizeSelector,
    SampleMode,
)
from ..foundation import Dims
from ..graph import Graph, GraphError, Value
from ..graph.value import INT64
from .base import ILayer, Setting

_ROUNDING = {"HALF_UP": "round_prefer_ceil", "HALF_DOWN": "round_prefer_floor"}
_GRID_PADDING = {"FILL": "zeros", "CLAMP": "border", "REFLECT": "reflection"}


class IResizeLayer(ILayer):
    _kind = "RESIZE"
    _target = Setting(lambda target: target)  # Dims or scales, whichever was set last
    resize_mode = Setting(InterpolationMode, InterpolationMode.NEAREST)
    coordinate_transformation = Setting(
        ResizeCoordinateTransformation, ResizeCoordinateTransformation.ASYMMETRIC
    )
    selector_for_single_pixel = Setting(ResizeSelector, ResizeSelector.FORMULA)
    nearest_rounding = Setting(ResizeRoundMode, ResizeRoundMode.FLOOR)
    exclude_outside = Setting(int, 0)
    cubic_coeff = Setting(float, -0.75)

    @property
    def shape(self) -> Dims:
        return self._target if isinstance(self._target, Dims) else Dims()

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._target = Dims(shape)

    @property
    def scales(self) -> list[float]:
        return list(self._target) if isinstance(self._target, tuple) else []

    @scales.setter
    def scales(self, scales: Any) -> None:
        self._target = tuple(map(float, scales))

    @property
    def align_corners(self) -> bool:
        return bool(self.coordinate_transformation.name == "ALIGN_CORNERS")

    @align_corners.setter
    def align_corners(self, align: bool) -> None:
        name = "ALIGN_CORNERS" if align else "ASYMMETRIC"
        self.coordinate_transformation = ResizeCoordinateTransformation[name]

    def _lower(self, g: Graph, x: Value, shape: Value | None = None) -> Value:
        nothing = np.empty(0, "float32") if g.opset < 13 else None
        if shape or self.shape:
            target = [nothing, g.cast(shape, INT64) if shape else list(self.shape)]
        elif self.scales:
            target = [np.array(self.scales, "float32")]
        else:
            return x  # programs read the output's shape to work out the one to set
        transformation = self.coordinate_transformation.name.lower()
        if transformation == "half_pixel" and self.selector_for_single_pixel.name == "UPPER":
            transformation = "pytorch_half_pixel"
        rounding = self.nearest_rounding.name
        return g.op(
            "Resize",
            x,
            nothing,
            *target,
            mode=self.resize_mode.name.lower(),
            coordinate_transformation_mode=transformation,
            nearest_mode=_ROUNDING.get(rounding, rounding.lower()),
            exclude_outside=self.exclude_outside,
            cubic_coeff_a=self.cubic_coeff,
        )


class IGridSampleLayer(ILayer):
    _kind = "GRID_SAMPLE"
    interpolation_mode = Setting(InterpolationMode, InterpolationMode.LINEAR)
    align_corners = Setting(bool, False)
    sample_mode = Setting(SampleMode, SampleMode.FILL)

    def _lower(self, g: Graph, x: Value, grid: Value) -> Value:
        if self.sample_mode.name not in _GRID_PADDING:
            raise GraphError(f"a grid cannot be sampled with {self.sample_mode}")
        mode = self.interpolation_mode.name.lower()
        return g.op(
            "GridSample",
            *g.promote(x, grid),
            mode="bi" + mode if g.opset < 20 and mode != "nearest" else mode,
            padding_mode=_GRID_PADDING[self.sample_mode.name],
            align_corners=int(self.align_corners),
        )
