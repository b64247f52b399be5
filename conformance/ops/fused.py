from typing import Any

from conformance.cases.data import like_weights
from conformance.ops.conv2d import call, convolution, every_channel, inputs_of
from conformance.ops.normalization import MAKERS, ROW_DATA
from conformance.planning.calls import F, paddle
from conformance.planning.images import LAYOUTS, PADDINGS, in_layout, weighted
from conformance.planning.record import DTYPE, WITH_AN_AXIS, Input, Record, Row, example
from conformance.planning.sizes import Size, Sizes, at, derived
from reference.images import pads_of


def _unfused_convolution(a: Any, x: Any, filters: Any, bias: Any, residual: Any) -> Any:
    is_last = a.data_format == "NHWC"
    sums = call(F.conv2d, a, x, paddle.transpose(filters, [0, 3, 1, 2]) if is_last else filters)
    sums = paddle.add(sums, paddle.reshape(bias, [1, 1, 1, -1] if is_last else [1, -1, 1, 1]))
    sums = paddle.add(sums, residual) if residual else sums
    if a.activation == "identity":
        return sums
    return getattr(F, a.activation)(sums, *[a.fuse_alpha] * (a.activation == "leaky_relu"))


def _output_side(row: Row, axis: int, side: Size) -> Size:
    algorithm = row["padding"].get("padding_algorithm", "EXPLICIT")
    kernel, strides = row["_kernel"], row["strides"]
    reach = (kernel[axis] - 1) * (1 if algorithm == "SAME" else row["dilations"][axis])

    def steps(size: int) -> int:
        pads = pads_of(row["padding"]["paddings"], algorithm, [size] * 2, kernel, strides)
        return int(max((size + sum(pads[axis]) - reach - 1) // strides[axis] + 1, 1))

    return derived(steps, side)


def _convolution_inputs(row: Row) -> dict[str, Sizes]:
    inputs, layout = inputs_of(False, row), row["data_format"]
    batch, *others = inputs["Input"]
    count, sides = inputs["Filter"][0], others[:2] if layout == "NHWC" else others[1:]
    inputs["Filter"] = in_layout(layout, inputs["Filter"])
    inputs["Bias"] = [count] if row["_bias_rank"] == 1 else in_layout(layout, [1, count, 1, 1])
    if row["residual"]:
        sides = [_output_side(row, axis, side) for axis, side in enumerate(sides)]
        inputs["ResidualData"] = in_layout(layout, [batch, count, *sides])
    return inputs


def _unfused_layer_norm(a: Any, x: Any, residual: Any, bias: Any, scale: Any, shift: Any) -> Any:
    """dropout and layer_norm take no vector."""
    mode = a.dropout_implementation.replace("downgrade", "downscale")
    rows = paddle.unsqueeze(paddle.add(x, bias) if bias else x, 0)
    rows = paddle.add(F.dropout(rows, a.dropout_rate, training=not a.is_test, mode=mode), residual)
    return paddle.squeeze(F.layer_norm(rows, x.shape[-1:], scale, shift, a.ln_epsilon), 0)


def _layer_norm_inputs(row: Row) -> dict[str, Any]:
    """Paddle keeps the layer norm's parameters in fp32 for fp16 data too."""
    last = row.shape[row.axis(-1)]
    shape = row.resized({-1: weighted(row, last) if row["_bias"] or row["_parameters"] else last})
    count = at(last, "opt")
    parameter = Input([count], "float64" if row[DTYPE] == "float64" else "float32")
    bias = {"Bias": [count]} if row["_bias"] else {}
    return {"X": shape, "Residual": shape, **bias, **dict.fromkeys(row["_parameters"], parameter)}


RECORDS = [
    convolution(
        "fused_conv2d_add_act",
        _unfused_convolution,
        {
            "strides": {"": [1, 1], "strided": [2, 3]},
            "dilations": {"": [1, 1], "dilated": [3, 2]},
            "groups": {"": 1, "grouped": 3, "per_channel": every_channel},
            "padding": PADDINGS,
            "data_format": LAYOUTS,
        },
        {
            "_kernel": {"": [3, 2], "k1x1": [1, 1]},
            "activation": {
                **{name: name for name in ("relu", "identity", "relu6", "sigmoid", "tanh", "swish")},
                "leaky_relu": {"activation": "leaky_relu", "fuse_alpha": 0.1},
            },
            "residual": {"": False, "residual": True},
            "_bias_rank": {"": 1, "bias_rank4": 4},
        },
        inputs=_convolution_inputs,
        makers={"Filter": like_weights, "Bias": like_weights},
        saved_as={"fused_conv2d_add_act": "Input Filter Bias ResidualData"},
        fused_results=("tensor", "list"),
        models={
            "model": example(
                Input=[1, 256, 7, 7],
                Filter=[256, 256, 3, 3],
                Bias=[256],
                ResidualData=[1, 256, 7, 7],
                paddings=[1, 1],
            )
        },
        examples={
            "flat_slope": example("leaky_relu", fuse_alpha=0.0),
            "steep_slope": example("leaky_relu", fuse_alpha=-1.5),
            "slope_above1": example("leaky_relu", fuse_alpha=2.3),
            "unread_slope": example(fuse_alpha=0.1),
        },
        invalid={
            "channels": example(Filter=[12, 5, 2, 2]),
            "bias": example(Bias=[6]),
            "residual_size": example(ResidualData=[2, 12, 9, 12]),
            "activation": example(activation="cubic"),
        },
    ),
    Record(
        "fused_bias_dropout_residual_layer_norm",
        _unfused_layer_norm,
        saved_as={"fused_bias_dropout_residual_layer_norm": "X Residual Bias LnScale LnBias"},
        fused_results=("tensor",) * 5,
        attrs={"is_test": True},
        factors={
            "dropout": {
                "": {"dropout_rate": 0.1, "dropout_implementation": "upscale_in_train"},
                "downgraded": {"dropout_rate": 0.3},
                "undropped": {"dropout_rate": 0.0},
            },
            "ln_epsilon": {"": 1e-5, "epsilon_large": 1e-3, "epsilon_tiny": 1e-12},
            "_bias": {"": True, "unbiased": False},
            "_parameters": {
                "": ["LnScale", "LnBias"],
                "scale_only": ["LnScale"],
                "bias_only": ["LnBias"],
                "bare": [],
            },
        },
        inputs=_layer_norm_inputs,
        ranks=WITH_AN_AXIS,
        data=ROW_DATA,
        makers={"Bias": MAKERS["Bias"], "LnScale": MAKERS["Scale"], "LnBias": MAKERS["Bias"]},
        models={"model": example("", [1, 16, 768])},
        examples={
            "all_dropped": example("downgraded", dropout_rate=1.0),
            "training": example("opt", is_test=False),
        },
        invalid={
            "residual": example(Residual=[3, 4, 7]),
            "short_bias": example(Bias=[5]),
            "short_scale": example(LnScale=[5]),
            "rate": example(dropout_rate=1.5),
            "implementation": example(dropout_implementation="scale_both"),
        },
    ),
]
