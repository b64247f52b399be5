import math
from typing import Any

import numpy as np

from conformance.cases.data import FINITE, LONE, Draw
from conformance.planning.calls import F, paddle
from conformance.planning.images import weighted
from conformance.planning.record import DTYPE, Factor, Input, Record, Row, example
from conformance.planning.sizes import at
from conformance.planning.sweeps import numbers
from reference.dtypes import Array


def _signed(draw: Draw) -> Array:
    return draw.within(0.25, 4)


def _variances(draw: Draw) -> Array:
    """The first is as small as a usual epsilon."""
    return np.where(
        draw.positions == 0, draw.within(2**-14, 2**-13, signed=False), draw.within(2**-12, 4, signed=False)
    )


def parameters(row: Row, count: int, *more: str) -> dict[str, Input]:
    """Paddle keeps them in fp32 for 16-bit data too."""
    return dict.fromkeys(
        [*row["_parameters"], *more], Input([count], "float64" if row[DTYPE] == "float64" else "float32")
    )


def channel_axis(row: Row) -> int:
    return 1 if row["data_layout"] == "NCHW" else -1


def _batch_inputs(row: Row) -> dict[str, Any]:
    channels = weighted(row, row.shape[axis := row.axis(channel_axis(row))])
    return {"X": row.resized({axis: channels}), **parameters(row, at(channels, "opt"), "Mean", "Variance")}


def _batch_call(a: Any, x: Any, scale: Any, bias: Any, mean: Any, variance: Any) -> Any:
    frozen = a.use_global_stats or (a.is_test and not a.trainable_statistics)
    return F.batch_norm(
        x, mean, variance, scale, bias, not frozen, epsilon=a.epsilon, data_format=a.data_layout
    )


def _affine_inputs(row: Row) -> dict[str, Any]:
    channels = weighted(row, row.shape[axis := row.axis(channel_axis(row))])
    return {"X": row.resized({axis: channels}), **{slot: [at(channels, "opt")] for slot in ("Scale", "Bias")}}


def _layer_inputs(row: Row) -> dict[str, Any]:
    begin = row["begin_norm_axis"]
    covered = [weighted(row, size) if row["_parameters"] else size for size in row.shape[begin:]]
    return {
        "X": row.shape[:begin] + covered,
        **parameters(row, math.prod(at(size, "opt") for size in covered)),
    }


def _layer_call(a: Any, x: Any, scale: Any, bias: Any) -> Any:
    covered = x.shape[a.begin_norm_axis :]
    return F.layer_norm(x, covered, scale, bias, a.epsilon) if 0 < a.begin_norm_axis < x.ndim else None


PARAMETERS: Factor = {"": ["Scale", "Bias"], "scale_only": ["Scale"], "bias_only": ["Bias"], "bare": []}
MAKERS = {"Scale": _signed, "Bias": _signed, "Mean": _signed, "Variance": _variances}
ROW_DATA = (*FINITE, *LONE, "hundreds", "offset", "tiny", "first", "last")
"""For an op that takes its own statistics."""

RECORDS = [
    Record(
        "batch_norm",
        _batch_call,
        saved_as=dict.fromkeys(["batch_norm", "batch_norm_"], "X Mean Variance Scale Bias"),
        renamed={"data_format": "data_layout"},
        factors={
            "data_layout": {"nchw": "NCHW", "nhwc": "NHWC"},
            "epsilon": {"": 1e-5, "epsilon_large": 1e-3, "epsilon0": 0.0},
            "statistics": {"": {"is_test": True}, "frozen": {"use_global_stats": True}},
            "_parameters": PARAMETERS,
        },
        unpaired={"epsilon": numbers("epsilon", 1e-6)},
        inputs=_batch_inputs,
        ranks=(4, 2, 3, 5),
        along=channel_axis,
        data=(*FINITE, "nan", "nonfinite"),
        makers=MAKERS,
        models={"model": example("", [1, 512, 7, 7])},
        examples={
            "epsilon_above_legacy": example(epsilon=0.01),
            "cubic": example("nhwc square"),
            "dead_channel": example(Variance=Input([3], "float32", values=[0.0, 1e-9, 1.0])),
            "variance_beyond_fp16": example(
                "fp16 data:hundreds", Variance=Input([3], "float32", values=[1e5, 3e6, 7e4])
            ),
            "training": example("opt", is_test=False),
            "training_statistics": example("opt", trainable_statistics=True),
        },
        invalid={
            "rank1": example(X=[3]),
            "rank6": example(X=[2, 3, 2, 2, 1, 1]),
            "channels": example(X=[2, 4, 5, 7]),
            "layout": example(data_layout="CHWN"),
        },
    ),
    Record(
        "affine_channel",
        # Paddle 3 has no public function for it, and gets it from older models.
        lambda a, x, scale, bias: paddle._C_ops.affine_channel(x, scale, bias, a.data_layout),
        saved_as={"affine_channel": "X Scale Bias"},
        factors={"data_layout": {"nchw": "NCHW", "nhwc": "NHWC", "any_layout": "AnyLayout"}},
        inputs=_affine_inputs,
        ranks=(4, 2, 3, 5, 6),
        along=channel_axis,
        data=(*FINITE, "nan", "nonfinite"),
        makers=MAKERS,
        models={"model": example("", [1, 256, 14, 14])},
        invalid={
            "rank1": example(X=[3]),
            "channels": example(X=[2, 4, 5, 7]),
            "one_scale": example(Scale=[1]),
            "bias_of_rank2": example(Bias=[3, 1]),
            "layout": example(data_layout="CHWN"),
        },
        quirks={"an empty input makes it divide by zero": lambda a, x, *_: not x.size},
    ),
    Record(
        "layer_norm",
        _layer_call,
        saved_as={"layer_norm": "X Scale Bias"},
        factors={
            "begin_norm_axis": {"last_axis": lambda row: row.rank - 1, "axis1": 1, "axis2": 2},
            "epsilon": {"": 1e-5, "epsilon_large": 1e-3, "epsilon_tiny": 1e-12},
            "_parameters": PARAMETERS,
        },
        unpaired={"epsilon": numbers("epsilon", 1e-6)},
        inputs=_layer_inputs,
        ranks=(3, 2, 4, 5, 6),
        data=ROW_DATA,
        makers=MAKERS,
        models={"model": example("", [16, 768])},
        invalid={
            "axis_zero": example("bare", begin_norm_axis=0),
            "axis_negative": example(begin_norm_axis=-1),
            "axis_of_rank": example("bare", begin_norm_axis=3),
            "short_scale": example(begin_norm_axis=1),
            "epsilon": example(epsilon=-1e-5),
        },
    ),
]
