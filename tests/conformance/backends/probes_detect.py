"""Probes of GridSample, NMS and NonZero, and of what the converters do with shapes that depend on data."""

import itertools

import numpy as np

from converters.extents import extents
from converters.moving import window
from tests.conformance.backends.layer_probes import INF, NAN, counting, f16, f32, firsts, i32, probe
from tests.conformance.backends.probes_layers import with_fields

# Eighths fall on pixels, on edges and halfway between pixels, and all their arithmetic is exact.
_EIGHTHS = np.arange(-26, 27) / 8
_POINTS = np.stack([_EIGHTHS, np.roll(_EIGHTHS, 7) / 2], 1).astype(np.float32)[None, None]


def _grid_samples(mode):
    def define(ctx, inputs):
        layers = {}
        for padding, corners in itertools.product(("FILL", "CLAMP", "REFLECT"), (False, True)):
            layers[f"{padding}_{corners}"] = with_fields(
                ctx.network.add_grid_sample(inputs["X"], inputs["Grid"]),
                interpolation_mode=getattr(ctx.trt.InterpolationMode, mode),
                sample_mode=getattr(ctx.trt.SampleMode, padding),
                align_corners=corners,
            )
        return firsts(**layers)

    return define


for _mode in ("LINEAR", "NEAREST"):
    for _name, _height in (("", 3), ("_one_row", 1)):
        _image = {"X": counting(1, 1, _height, 4) ** 2, "Grid": _POINTS}
        probe(f"grid_sample_{_mode.lower()}{_name}", _image, ulps=1)(_grid_samples(_mode))


@probe("grid_sample_rank5", {"X": counting(1, 1, 2, 2, 2), "Grid": counting(1, 1, 1, 1, 3) / 4})
def grid_sample_rank5(ctx, inputs):
    return firsts(Out=ctx.network.add_grid_sample(inputs["X"], inputs["Grid"]))


@probe("non_zero", f32([0, -0.0, NAN], [INF, 0, -2]), f32([0, 0, 0], [0, 0, 0]))
@probe("non_zero_subnormal", f32([0, 1e-40, 1]))
@probe("non_zero_fp16", f16(0, 6e-8, -0.0, NAN))
@probe("non_zero_int32", i32(0, 2**16, -(2**31), 0))
@probe("non_zero_bool", np.array([[True, False], [False, True]]))
def non_zero(ctx, inputs):
    return {"Out": ctx.transpose(ctx.network.add_non_zero(inputs["X"]).get_output(0), [1, 0])}


@probe("gather_at_non_zero", f32(0, 5, 0, 7), f32(0, 0, 0, 0))
def gather_at_non_zero(ctx, inputs):
    places = ctx.reshape(ctx.network.add_non_zero(inputs["X"]).get_output(0), [-1])
    return firsts(Out=ctx.network.add_gather(ctx.reshape(inputs["X"], [4, 1]), places, 0))


def _nms(ctx, inputs, most=9, overlap=0.4, score=0.25):
    layer = ctx.network.add_nms(inputs["X"], inputs["Scores"], ctx.constant(most, "int32"))
    layer.set_input(3, ctx.constant(overlap, "float32"))
    layer.set_input(4, ctx.constant(score, "float32"))
    return layer


def _scored(*boxes):
    """Two images of two classes, with no equal scores."""
    scores = 0.3 + (counting(2, len(boxes), 2) * 13 % 29) / 64
    return {"X": f32(boxes, boxes[::-1]), "Scores": scores}


_CHAIN = _scored([0, 0, 4, 4], [1, 0, 5, 4], [2, 0, 6, 4], [3, 0, 7, 4], [9, 9, 10, 10])


@probe("nms", _CHAIN, {**_CHAIN, "Scores": _CHAIN["Scores"] / 4})
@probe("nms_odd_boxes", _scored([0, 0, 4, 4], [4, 0, 0, 4], [1, 1, 1, 1], [1, 1, 1, 1], [2, 0, 2, 4]))
def nms(ctx, inputs):
    layer = _nms(ctx, inputs)
    return {"Out": layer.get_output(0), "Count": layer.get_output(1)}


@probe(
    "nms_at_thresholds",
    {"X": f32([[0, 0, 4, 4], [0, 0, 4, 2], [8, 8, 9, 9]]), "Scores": f32([[1], [0.5], [0.25]])},
)
def nms_at_thresholds(ctx, inputs):
    return firsts(Out=_nms(ctx, inputs, overlap=0.5))


@probe("nms_to_a_fixed_size", _CHAIN)
def nms_to_a_fixed_size(ctx, inputs):
    rows = _nms(ctx, inputs, most=2).get_output(0)
    return {"Out": window(ctx, rows, extents(ctx, (10, 3)), {}, mode="FILL")}


@probe("resize_to_one_sample", counting(1, 2, 6) ** 2, ulps=4)
def resize_to_one_sample(ctx, inputs):
    layer = with_fields(
        ctx.network.add_resize(inputs["X"]),
        shape=[1, 2, 1],
        resize_mode=ctx.trt.InterpolationMode.LINEAR,
        coordinate_transformation=ctx.trt.ResizeCoordinateTransformation.HALF_PIXEL,
        selector_for_single_pixel=ctx.trt.ResizeSelector.FORMULA,
    )
    return firsts(Out=layer)
