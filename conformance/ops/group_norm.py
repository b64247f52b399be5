from typing import Any

import numpy as np

from conformance.ops.normalization import MAKERS, PARAMETERS, ROW_DATA, channel_axis, parameters
from conformance.planning.calls import F
from conformance.planning.images import weighted
from conformance.planning.record import Factor, Record, Row, example
from conformance.planning.sizes import at, derived
from reference.dtypes import Array
from reference.ops.group_norm import as_rows


def _every_channel(row: Row) -> int:
    count = at(row.shape[row.axis(channel_axis(row))], "opt")
    row.require(count)
    return count


def _group_inputs(row: Row) -> dict[str, Any]:
    """Unlike the other normalisations, it keeps its parameters in the dtype of X."""
    axis, groups = row.axis(channel_axis(row)), row["groups"]
    channels = derived(lambda each: -(-each // groups) * groups, row.shape[axis])
    channels = weighted(row, channels) if row["_parameters"] else channels
    return {
        "X": row.resized({axis: channels}),
        **{slot: [at(channels, "opt")] for slot in row["_parameters"]},
    }


def _instance_inputs(row: Row) -> dict[str, Any]:
    channels = row.shape[row.axis(1)]
    channels = weighted(row, channels) if row["_parameters"] else channels
    return {"X": row.resized({1: channels}), **parameters(row, at(channels, "opt"))}


def _mean_dwarfs_spread(a: Any, x: Array, *_: Array | None) -> bool:
    rows = as_rows(x, a.groups, a.data_layout)
    is_valid = a.groups > 0 and rows.size > 0
    return is_valid and bool(np.any(rows.mean(-1) ** 2 > 25 * (rows.var(-1) + a.epsilon)))


_EPSILONS: Factor = {"": 1e-5, "epsilon_large": 1e-2, "epsilon_tiny": 1e-12}

RECORDS = [
    Record(
        "group_norm",
        lambda a, x, scale, bias: F.group_norm(
            x, a.groups, epsilon=a.epsilon, weight=scale, bias=bias, data_format=a.data_layout
        ),
        saved_as={"group_norm": "X Scale Bias"},
        renamed={"data_format": "data_layout"},
        factors={
            "data_layout": {"nchw": "NCHW", "nhwc": "NHWC"},
            "groups": {"": 2, "one_group": 1, "per_channel": _every_channel},
            "epsilon": _EPSILONS,
            "_parameters": PARAMETERS,
        },
        inputs=_group_inputs,
        ranks=(4, 2, 3, 5, 6),
        data=ROW_DATA,
        makers=MAKERS,
        models={"model": example("", [1, 320, 16, 16], groups=32)},
        examples={"three_of_four": example("nhwc", [2, 3, 5, 12], groups=3)},
        invalid={
            "rank1": example("bare", X=[4]),
            "uneven_groups": example(groups=3),
            "more_groups_than_channels": example(groups=8),
            "no_groups": example(groups=0),
            "scale_by_group": example(Scale=[2]),
            "layout": example(data_layout="CHWN"),
        },
        quirks={
            "its variance is a difference of squares, which cancel under a large mean": _mean_dwarfs_spread
        },
    ),
    Record(
        "instance_norm",
        lambda a, x, scale, bias: F.instance_norm(x, weight=scale, bias=bias, eps=a.epsilon),
        saved_as={"instance_norm": "X Scale Bias"},
        factors={"epsilon": _EPSILONS, "_parameters": PARAMETERS},
        inputs=_instance_inputs,
        ranks=(4, 2, 3, 5),
        data=ROW_DATA,
        makers=MAKERS,
        models={"model": example("", [1, 64, 32, 32])},
        invalid={
            "rank1": example("bare", X=[3]),
            "rank6": example(X=[2, 3, 2, 2, 1, 2]),
            "channels": example(X=[2, 4, 5, 7]),
        },
    ),
]
