"""Non-maximum suppression, against a plain loop."""

import numpy as np
import pytest
from onnx import helper

from tests.tensorrt.harness import Build, assert_close, check, constant, model_of, random, trt

CENTRES, SIZES = random(2, 24, 2, low=0.3, high=0.7), random(2, 24, 2, low=0.2, high=0.5, seed=1)
CORNERS = np.concatenate([CENTRES - SIZES / 2, CENTRES + SIZES / 2], 2)
SCORES = random(2, 24, 3, low=0, high=1)
FIELDS = {
    "score_threshold": 0.6,
    "iou_threshold": 0.4,
    "max_output_boxes": 20,
    "background_class": -1,
    "score_activation": 0,
    "box_coding": 0,
}


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (np.prod(a[2:] - a[:2]) + np.prod(b[2:] - b[:2]) - shared)


def survivors(boxes, scores, background=-1, agnostic=False, low=0.6):
    """The box and class of each, best first. `boxes` are by box and class."""
    kept = []
    for box, label in sorted(np.argwhere(scores >= low).tolist(), key=lambda c: -scores[tuple(c)]):
        rivals = [boxes[b, c] for b, c in kept if agnostic or c == label]
        if label != background and all(overlap(boxes[box, label], rival) < 0.4 for rival in rivals):
            kept.append((box, label))
    return kept


def detections(boxes, scores, limit=20, no_class=0, **options):
    boxes = np.broadcast_to(boxes if boxes.ndim == 4 else boxes[:, :, None], (*scores.shape, 4))
    count, classes = np.zeros((len(boxes), 1), int), np.full((len(boxes), limit), no_class)
    best_boxes, best_scores = np.zeros((len(boxes), limit, 4)), np.zeros((len(boxes), limit))
    for image in range(len(boxes)):
        for row, pair in enumerate(survivors(boxes[image], scores[image], **options)[:limit]):
            count[image], classes[image, row] = row + 1, pair[1]
            best_boxes[image, row], best_scores[image, row] = (
                boxes[image][pair],
                scores[image][pair],
            )
    return [count, best_boxes, best_scores, classes]


def plugin(name, fields):
    creator = trt.get_plugin_registry().get_plugin_creator(name, "1")
    collection = trt.PluginFieldCollection(
        trt.PluginField(key, np.array([value], "float32" if isinstance(value, float) else "int32"))
        for key, value in fields.items()
    )
    made = creator.create_plugin("nms", collection)
    return lambda network, *tensors: network.add_plugin_v2(list(tensors), made)


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({}, {}),
        ({"max_output_boxes": 3}, {"limit": 3}),
        ({"max_output_boxes": 100}, {"limit": 100}),
        ({"background_class": 1}, {"background": 1}),
        ({"class_agnostic": 1}, {"agnostic": True}),
        ({"score_threshold": 1.5}, {"low": 1.5}),
    ],
    ids=str,
)
def test_efficient_nms(fields, options):
    expected = detections(CORNERS, SCORES, **options)
    check(plugin("EfficientNMS_TRT", FIELDS | fields), expected, CORNERS, SCORES)


def test_efficient_nms_takes_centres_and_logits_and_gives_corners():
    define = plugin("EfficientNMS_TRT", FIELDS | {"box_coding": 1, "score_activation": 1})
    boxes, logits = np.concatenate([CENTRES, SIZES], 2), np.log(SCORES / (1 - SCORES))
    check(define, detections(CORNERS, SCORES), boxes, logits)


def test_efficient_nms_with_a_box_for_each_class():
    boxes = np.stack([np.roll(CORNERS, label, 1) for label in range(3)], 2)
    check(plugin("EfficientNMS_TRT", FIELDS), detections(boxes, SCORES), boxes, SCORES)


def test_efficient_nms_decodes_with_anchors():
    anchors = random(1, 24, 4, low=0.3, high=0.6)
    centre, size = anchors[..., :2], anchors[..., 2:]
    codes = np.concatenate([(CENTRES - centre) / size, np.log(SIZES / size)], 2)
    define = plugin("EfficientNMS_TRT", FIELDS | {"box_coding": 1})
    check(define, detections(CORNERS, SCORES), codes, SCORES, anchors)


@pytest.mark.parametrize("domain", ["", "TRT"])
def test_efficient_nms_as_an_onnx_node(domain):
    outputs = ["count", "boxes", "scores", "classes"]
    fields = FIELDS | {"plugin_version": "1"}
    node = helper.make_node("EfficientNMS_TRT", ["b", "s"], outputs, domain=domain, **fields)
    build = Build(model_of([node], {"b": ["n", 24, 4], "s": ["n", 24, 3]}, outputs, opset=12))
    build.add_profile(b=[(n, 24, 4) for n in (1, 1, 2)], s=[(n, 24, 3) for n in (1, 1, 2)])
    engine = build.engine()
    assert [engine.get_tensor_shape(n) for n in outputs] == [(-1, 1), (-1, 20, 4), *[(-1, 20)] * 2]
    assert_close(build.run(CORNERS, SCORES), detections(CORNERS, SCORES))


@pytest.mark.parametrize("name", ["BatchedNMS_TRT", "BatchedNMSDynamic_TRT"])
def test_batched_nms(name):
    fields = {"topK": 24, "keepTopK": 20, "scoreThreshold": 0.6, "iouThreshold": 0.4}
    count, boxes, scores, classes = detections(CORNERS, SCORES, no_class=-1, background=0)
    expected = [count if "Dynamic" in name else count[:, 0], boxes, scores, classes.astype(float)]
    check(plugin(name, fields | {"backgroundLabelId": 0}), expected, CORNERS[:, :, None], SCORES)


def test_nms_layer():
    def define(network, boxes, scores):
        layer = network.add_nms(boxes, scores, constant(network, 24, "int32"))
        layer.set_input(3, constant(network, 0.4))
        layer.set_input(4, constant(network, 0.6))
        return layer

    boxes = np.stack([CORNERS] * 3, 2)
    rows = [(i, label, box) for i in (0, 1) for box, label in survivors(boxes[i], SCORES[i])]
    table = np.pad(rows, [(0, SCORES.size - len(rows)), (0, 0)])
    check(define, [table, len(rows)], CORNERS, SCORES)


def test_the_best_of_thousands_of_boxes_survives_in_fp16():
    """Ranks above 2048 would tie in FP16."""
    boxes, scores = np.zeros((1, 4000, 4), "float32"), np.full((1, 4000, 1), 0.1, "float32")
    best = np.arange(16)
    boxes[0, best] = (best // 2 * 4)[:, None] + [0, 0, 2, 2]  # in pairs that coincide
    scores[0, best, 0] = 1 - best / 64
    build = Build()
    build.mark(plugin("EfficientNMS_TRT", FIELDS)(build.network, *build.add_inputs(boxes, scores)))
    build.config.set_flag(trt.BuilderFlag.FP16)
    assert_close(build.run(boxes, scores), detections(boxes, scores))
