from collections.abc import Mapping
from typing import Any

from conformance.cases.data import USUAL
from conformance.planning.calls import paddle
from conformance.planning.record import AXES, DTYPE, SHAPE, Factor, Input, Record, Row, example, values
from conformance.planning.sizes import Sizes, at

RANKED = (*USUAL, "ascending", "descending")
"""With the winners at either end."""


def _axis(row: Row) -> int:
    return int(row["axis"]) if "axis" in row.labels else -1


def _inputs(row: Row) -> dict[str, Sizes]:
    if row.labels["k"] == "k_all" and row.rank:
        return {"X": row.resized({_axis(row): _length(row)})}
    return {
        "X": row.resized({_axis(row): (5, 9, 13)}) if row.rank and row.labels[SHAPE] == "odd" else row.shape
    }


def _length(row: Row) -> int:
    length = at(row.shape[row.axis(_axis(row))], "opt")
    row.require(length <= 3840)  # TopK's limit. Examples try both sides of it.
    return length


def _half(row: Row) -> int:
    """Of the shortest axis in the profile. On a long one that is above 2048."""
    half = at(row.shape[row.axis(_axis(row))], "min") // 2
    row.require(half <= 3840)
    return half


def _top_k(
    op: str, call: Any, factors: Mapping[str, Factor], invalid: Mapping[str, Any], **more: Any
) -> Record:
    return Record(
        op,
        call,
        factors={"k": {"": (1, 4, 5), "k1": 1, "k2": 2, "k_half": _half, "k_all": _length}, **factors},
        tensors={"K": "k"},
        inputs=_inputs,
        along=_axis,
        portable=lambda row: row[DTYPE] != "int32" and not row["k as"],
        data=RANKED,
        models={"model": example(X=[8, 1000], k=5)},
        examples={
            "k_max": example(X=[2, 4099], k=3840),
            "k_above_max": example("opt", X=[2, 4099], k=3841),
            "k_above_max_tensor": example("max", X=[2, 4099], K=values((1, 4, 3841))),
            "k_tensor_scalar": example(K=Input([], "int32", values=[5])),
        },
        invalid={
            "k_zero": example(k=0),
            "k_negative": example(k=-2),
            "k_above_size": example(k=10),
            "k_above_every_size": example("dynamic", k=14),
            "k_above_hidden_size": example("implicit", k=10),
            "k_tensor_above_size": example("max", K=values((1, 4, 10))),
            "k_tensor_above_smallest": example("dynamic crossed", K=values((1, 4, 10))),
            "k_tensor_zero": example("min", K=values((0, 4, 9))),
            "k_tensor_of_two": example(K=values(2, 3)),
            **invalid,
        },
        quirks={
            "K = 0 passes as a tensor": lambda a, x, k: k is not None and not k.any(),
            "an empty input gives an output of size -1": lambda a, x, k: not x.size,
        },
        **more,
    )


RECORDS = [
    _top_k("top_k", None, {}, {}),
    _top_k(
        "top_k_v2",
        lambda a, x: paddle.topk(x, a.k, a.axis, a.largest, a.sorted),
        {
            "largest": {"largest": True, "smallest": False},
            "sorted": {"": True, "unsorted": False},
            "axis": AXES,
        },
        {"axis_above": example(axis=3), "axis_below": example(axis=-4)},
        geometry=["k", "largest", SHAPE],  # A large k takes other code than a small one.
        saved_as={"topk": "X K"},
    ),
]
