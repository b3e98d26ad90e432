"""Non-maximum suppression: `add_nms`, and the EfficientNMS and BatchedNMS plugins.

Every result has a fixed size, since MIGraphX has no other kind.
"""

from __future__ import annotations

from typing import Any, Mapping

from ..._packages import np
from ..enums import BoundingBoxFormat
from ..foundation import plain_int
from ..graph import Graph, GraphError, Value
from ..graph.builder import TAKES_PADDING
from ..graph.value import BOOL, FLOAT, INT32, INT64
from .base import ILayer, Setting

_EFFICIENT_NMS_CANDIDATES = 4096
_LOWEST_SCORE = -65504.0  # still finite in FP16


def efficient_nms(
    g: Graph, fields: Mapping[str, Any], boxes: Value, scores: Value, anchors: Value | None = None
) -> list[Value]:
    dtype, limit = boxes.dtype, int(fields["max_output_boxes"])
    boxes, scores = _boxes_by_class(g, boxes), _scores(g, scores)
    centred = bool(fields.get("box_coding"))
    if anchors:
        boxes = _decode(g, boxes, _boxes_by_class(g, anchors), centred)
    if centred:
        boxes = _corners(g, boxes)
    if fields.get("score_activation"):
        scores = g.op("Sigmoid", scores)
    scores = _without_class(g, scores, fields.get("background_class", -1))

    class_count = g.sizes(scores, 2)
    scores, index = _best(g, g.reshape(scores, 0, -1), _EFFICIENT_NMS_CANDIDATES)
    classes = g.op("Mod", index, class_count)
    if boxes.dims[2] == 1:
        index = g.op("Div", index, class_count)
    boxes = _take_boxes(g, g.reshape(boxes, 0, -1, 4), index)
    wanted = g.op("Not", g.op("Less", scores, float(fields["score_threshold"])))
    member = None
    if not fields.get("class_agnostic"):
        every_class = g.reshape(g.arange(class_count), -1, 1)
        member = g.op("Equal", g.unsqueeze(classes, [1]), every_class)
    # The plugin suppresses at the threshold, and ONNX only above it.
    overlap = np.nextafter(np.float32(fields["iou_threshold"]), np.float32(0))
    kept = _survivors(g, boxes, wanted, overlap, limit, member)
    count, boxes, scores, classes = _detections(g, kept, boxes, scores, classes, limit, 0)
    return [count, g.cast(boxes, dtype), g.cast(scores, dtype), g.cast(classes, INT32)]


def batched_nms_dynamic(
    g: Graph, fields: Mapping[str, Any], boxes: Value, scores: Value
) -> list[Value]:
    dtype, limit = boxes.dtype, int(fields["keepTopK"])
    scores = _without_class(g, _scores(g, scores), fields.get("backgroundLabelId", -1))
    normalized = fields.get("isNormalized", True)
    # Caffe counts both edge pixels as inside a box.
    grow = not normalized and fields.get("caffeSemantics", True)
    thresholds = float(fields["scoreThreshold"]), np.float32(fields["iouThreshold"])
    kept, boxes, scores, classes, _ = _within_each_class(
        g, _boxes_by_class(g, boxes), scores, int(fields["topK"]), limit, *thresholds, grow=grow
    )
    count, boxes, scores, classes = _detections(g, kept, boxes, scores, classes, limit, -1)
    if fields.get("clipBoxes", True):
        boxes = g.op("Clip", boxes, 0, 1)
    return [count, *(g.cast(result, dtype) for result in (boxes, scores, classes))]


def batched_nms(g: Graph, fields: Mapping[str, Any], boxes: Value, scores: Value) -> list[Value]:
    count, *results = batched_nms_dynamic(g, fields, boxes, scores)
    return [g.squeeze(count, [1]), *results]


class INMSLayer(ILayer):
    """The selected rows come first. Zeros follow, up to the most that there could be."""

    _kind = "NMS"
    _output_count = 2
    bounding_box_format = Setting(BoundingBoxFormat, BoundingBoxFormat.CORNER_PAIRS)
    topk_box_limit = Setting(plain_int, 5000)

    def _lower(
        self, g: Graph, boxes: Value, scores: Value, most: Value, iou: Any = None, low: Any = None
    ) -> list[Value]:
        boxes, scores = _boxes_by_class(g, boxes), _scores(g, scores)
        if self.bounding_box_format == BoundingBoxFormat.CENTER_SIZES:
            boxes = _corners(g, boxes)
        limit = g.reshape(g.cast(most, INT64), 1)
        per_class = g.sizes(scores, 1)
        if limit.weights is not None:
            per_class = g.smaller(per_class, limit)
        capacity = g.op("Mul", g.op("Mul", g.sizes(scores, 0), g.sizes(scores, 2)), per_class)
        low, iou = (g.cast(value, FLOAT) if value else np.float32(0) for value in (low, iou))
        kept, _, scores, classes, index = _within_each_class(
            g, boxes, scores, self.topk_box_limit, limit, low, iou
        )
        _, order = g.op_with_outputs("TopK", 2, scores, g.sizes(scores, 1), axis=1)
        image = g.op("Expand", g.reshape(g.arange(g.sizes(kept, 0)), -1, 1), g.op("Shape", kept))
        kept, image, classes, index = (
            g.reshape(_take(g, column, order), 1, -1)
            for column in (g.cast(kept, INT64), image, classes, index)
        )
        _, rows = _best(g, g.op("Mul", kept, _countdown(g, g.sizes(kept, 1))), capacity)
        table = g.op("Concat", *(_take(g, c, rows) for c in (image, classes, index)), axis=0)
        table = g.op("Transpose", g.op("Mul", table, _take(g, kept, rows)))
        count = g.op("ReduceSum", kept, axes=[0, 1], keepdims=0)
        return [g.cast(table, INT32), g.cast(count, INT32)]


def _scores(g: Graph, scores: Value) -> Value:
    scores = g.squeeze(scores, [3]) if scores.rank == 4 else scores
    if scores.rank != 3:
        raise GraphError(f"scores must be [batch, boxes, classes], not {scores.dims}")
    return g.cast(scores, FLOAT)


def _boxes_by_class(g: Graph, boxes: Value) -> Value:
    if boxes.rank not in (3, 4) or boxes.dims[-1] not in (4, -1):
        raise GraphError(f"boxes must be [batch, boxes, (classes,) 4], not {boxes.dims}")
    return g.cast(g.unsqueeze(boxes, [2]) if boxes.rank == 3 else boxes, FLOAT)


def _halves(g: Graph, boxes: Value) -> tuple[Value, Value]:
    return g.part(boxes, 0, 2, boxes.rank - 1), g.part(boxes, 2, 4, boxes.rank - 1)


def _corners(g: Graph, boxes: Value) -> Value:
    centre, size = _halves(g, boxes)
    half = g.op("Mul", size, 0.5)
    return g.op("Concat", g.op("Sub", centre, half), g.op("Add", centre, half), axis=3)


def _ordered(g: Graph, boxes: Value, grow: float = 0) -> Value:
    a, b = _halves(g, boxes)
    far = g.op("Add", g.op("Max", a, b), grow)
    return g.op("Concat", g.op("Min", a, b), far, axis=boxes.rank - 1)


def _decode(g: Graph, boxes: Value, anchors: Value, centred: bool) -> Value:
    if not centred:
        return g.op("Add", _ordered(g, boxes), _ordered(g, anchors))
    (shift, growth), (centre, size) = _halves(g, boxes), _halves(g, anchors)
    centre = g.op("Add", g.op("Mul", shift, size), centre)
    return g.op("Concat", centre, g.op("Mul", g.op("Exp", growth), size), axis=3)


def _without_class(g: Graph, scores: Value, background: int) -> Value:
    if background < 0:
        return scores
    is_background = g.op("Equal", g.arange(g.sizes(scores, 2)), int(background))
    return g.op("Where", is_background, _LOWEST_SCORE, scores)


def _best(g: Graph, rows: Value, most: Any) -> list[Value]:
    return g.op_with_outputs("TopK", 2, rows, g.smaller(g.sizes(rows, 1), most), axis=1)


def _countdown(g: Graph, length: Value) -> Value:
    return g.op("Sub", length, g.arange(length))


def _take(g: Graph, rows: Value, index: Value) -> Value:
    """`rows[i, index[i, j]]`. MIGraphX's GatherElements builds a table as big as the result."""
    return g.squeeze(_take_boxes(g, g.unsqueeze(rows, [2]), index), [2])


def _take_boxes(g: Graph, boxes: Value, index: Value) -> Value:
    starts = g.op("Mul", g.arange(g.sizes(boxes, 0)), g.sizes(boxes, 1))
    flat_index = g.op("Add", index, g.unsqueeze(starts, [1]))
    return g.op("Gather", g.reshape(boxes, -1, g.sizes(boxes, 2)), flat_index, axis=0)


def _survivors(
    g: Graph, boxes: Value, wanted: Value, overlap: Any, limit: Any, member: Value | None = None
) -> Value:
    """Which of the `wanted` boxes [groups, n, 4], sorted best first, are not suppressed.

    `member` [groups, classes, n] lets only boxes of one class suppress each other.
    """
    # Counting would give ties in FP16, so the ranks are FP16's own numbers from 1 upwards.
    ranks = np.arange(0x3C00, 0x7C00, dtype="uint16").view("float16").astype("float32")
    rank = g.op("Gather", ranks, g.smaller(_countdown(g, g.sizes(wanted, 1)), ranks.size - 1))
    priority = g.unsqueeze(g.op("Mul", g.cast(wanted, FLOAT), rank), [1])
    if member:
        priority = g.op("Mul", priority, g.cast(member, FLOAT))
    thresholds = [g.reshape(g.constant(value), 1) for value in (overlap, np.float32(0.5))]
    inputs = boxes, priority, g.vector(limit), *thresholds
    rows = g.op("NonMaxSuppression", *inputs, doc_string=TAKES_PADDING)
    # MIGraphX pads `rows` with zeros. They name the best box, which survives if it is wanted.
    positions = g.op("Gather", rows, [0, 2], axis=1)
    ones = g.cast(g.op("Greater", g.op("Gather", rows, 0, axis=1), -1), INT32)
    zeros = g.op("Mul", g.cast(wanted, INT32), 0)
    return g.op("And", g.cast(g.op("ScatterND", zeros, positions, ones), BOOL), wanted)


def _within_each_class(
    g: Graph,
    boxes: Value,
    scores: Value,
    candidates: int,
    limit: Any,
    threshold: Any,
    overlap: Any,
    grow: bool = False,
) -> list[Value]:
    """For each image's candidates: whether kept, the box, its score, its class and its index."""
    images, count, class_count = (g.sizes(scores, axis) for axis in range(3))
    boxes = g.op("Expand", boxes, g.vector(1, 1, class_count, 1))
    boxes = g.reshape(g.op("Transpose", boxes, perm=[0, 2, 1, 3]), -1, count, 4)
    scores = g.reshape(g.op("Transpose", scores, perm=[0, 2, 1]), -1, count)
    scores, index = _best(g, scores, candidates)
    boxes = _take_boxes(g, boxes, index)
    wanted = g.op("Greater", scores, threshold)
    kept = _survivors(g, _ordered(g, boxes, 1) if grow else boxes, wanted, overlap, limit)
    classes = g.op("Mod", g.arange(g.sizes(index, 0)), class_count)
    classes = g.op("Expand", g.unsqueeze(classes, [1]), g.op("Shape", index))
    kept, scores, classes, index = (
        g.reshape(column, images, -1) for column in (kept, scores, classes, index)
    )
    return [kept, g.reshape(boxes, images, -1, 4), scores, classes, index]


def _detections(
    g: Graph, kept: Value, boxes: Value, scores: Value, classes: Value, limit: int, no_class: int
) -> list[Value]:
    """The count, and the `limit` best boxes, scores and classes, padded to that many."""
    ranked = g.op("Where", kept, scores, _LOWEST_SCORE)
    ranked = g.op("Pad", ranked, [0, 0, 0, limit], _LOWEST_SCORE)
    scores, index = g.op_with_outputs("TopK", 2, ranked, [limit], axis=1)
    index = g.smaller(index, g.op("Sub", g.sizes(kept, 1), 1))
    count = g.smaller(g.op("ReduceSum", g.cast(kept, INT64), axes=[1]), limit)
    used = g.op("Less", g.arange(g.vector(limit)), count)
    return [
        g.cast(count, INT32),
        g.op("Where", g.unsqueeze(used, [2]), _take_boxes(g, boxes, index), 0),
        g.op("Where", used, scores, 0),
        g.op("Where", used, _take(g, classes, index), no_class),
    ]
