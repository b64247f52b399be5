import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from conformance.cases.data import USUAL, Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.record import SHAPE_MODE, Factor, Input, Record, Row, example
from conformance.planning.sizes import Sizes, at
from reference.dtypes import Array, is_float


def _operands(row: Row) -> dict[str, Sizes]:
    pair = row["_operands"]
    return dict(zip("XY", pair[::-1] if row["_order"] else pair, strict=True))


def _with_part(length: int, row: Row) -> list[Sizes]:
    """So many axes of the shape, from where `axis` puts them."""
    row.require(0 < length < row.rank)
    axis = row["axis"] if "axis" in row.labels else -1
    start = row.rank - length if axis == -1 else axis
    return [row.shape, row.shape[start : start + length]]


def _thinned(shape: Sizes, first: int) -> Sizes:
    return [1 if axis % 2 == first else size for axis, size in enumerate(shape)]


def _stretched(row: Row) -> list[Sizes]:
    """An axis that broadcasts only when the engine runs."""
    row.require(row[SHAPE_MODE] == "dynamic")
    size = row.shape[row.axis(-1)]
    return [
        row.shape,
        row.resized({-1: (min(1, at(size, "min")), *(at(size, each) for each in ("opt", "max", "mid")))}),
    ]


_FACTORS: Mapping[str, Factor] = {
    "axis": {"": -1, "axis0": 0, "axis1": 1, "axis2": 2},
    "_operands": {
        "": lambda row: [row.shape, row.shape],
        "scalar": lambda row: [row.shape, []],
        "vector": functools.partial(_with_part, 1),
        "lower": lambda row: _with_part(row.rank - 1, row),
        "thinned": lambda row: [row.shape, _thinned(row.shape, 1)],
        "mutual": lambda row: [_thinned(row.shape, 1), _thinned(row.shape, 0)],
        "stretched": _stretched,
    },
    "_order": {"": False, "swapped": True},
}
_CUBE = [2, 3, 4]
_INVALID = {
    "mismatch": example(X=_CUBE, Y=[3]),
    "mismatch_of_x": example(X=[3], Y=_CUBE),
    "mismatch_when_empty": example(X=[2, 0], Y=[2]),
    "mismatch_at_axis": example(X=_CUBE, Y=[4], axis=1),
    "axis_negative": example(X=_CUBE, Y=[3], axis=-2),
    "axis_at_one_rank": example(X=_CUBE, Y=[1, 3, 4], axis=1),
    "axis_too_large": example(X=_CUBE, Y=[1], axis=3),
    "two_dtypes": example(X=_CUBE, Y=Input(_CUBE, "int32")),
}


def binary(op: str, names: str, *, invalid: Mapping[str, Any] = _INVALID, **more: Any) -> Record:
    """`names` are Paddle 3's, whose functions have no `axis`."""
    name = names.split()[0]
    function = getattr(paddle, name.removeprefix("elementwise_"))

    def call(a: Any, x: Any, y: Any) -> Any:
        promotes = x.dtype != y.dtype or (name == "divide" and "float" not in x.dtype)
        return None if a.axis != -1 or promotes else function(x, y)

    return Record(
        op,
        call,
        saved_as=dict.fromkeys(names.split(), "X Y"),
        factors=_FACTORS,
        inputs=_operands,
        data=(*USUAL, "round"),
        models={"model": example("vector", [49, 256])},
        invalid=invalid,
        legacy_quirks={
            "an operand that reaches past the last axis corrupts the heap": lambda a, x, y: (
                0 < abs(x.ndim - y.ndim) < a.axis < max(x.ndim, y.ndim)
            ),
            "bf16 goes to oneDNN, which may swap the operands": lambda a, x, y: x.dtype.name == "bfloat16",
            **more.pop("legacy_quirks", {}),
        },
        **more,
    )


def binary_without_axis(names: str, other_dtype: str, **more: Any) -> Record:
    """An op that broadcasts only from the last axis, and has the first of its names in Paddle 2 too."""
    op = names.split()[0]
    return Record(
        op,
        lambda a, x, y: getattr(paddle, op)(x, y),
        saved_as=dict.fromkeys(names.split(), "X Y"),
        factors={name: factor for name, factor in _FACTORS.items() if name != "axis"},
        inputs=_operands,
        models={"model": example("vector", [49, 256])},
        invalid={
            **{name: each for name, each in _INVALID.items() if "axis" not in each.changes},
            "two_dtypes": example(X=_CUBE, Y=Input(_CUBE, other_dtype)),
        },
        **more,
    )


def divisors(draw: Draw) -> Array:
    """Integer division is undefined by 0, and of the smallest integer by -1."""
    drawn = of_kind(draw)
    if is_float(draw.dtype):
        return drawn
    if draw.kind in ("large", "topmost"):  # A large quotient shows a division in floats.
        return draw.among([3, -7, 1, 2**24 + 1, -2])
    return np.where((drawn == 0) | ((drawn == -1) & (draw.kind == "extremes")), -3, drawn)


DIVISION = {
    "the smallest integer divided by -1 ends the process": lambda a, x, y: (
        x.dtype.kind == "i" and (x == np.iinfo(x.dtype).min).any() and (y == -1).any()
    )
}
_MISMATCH_AT_RUN = example("dynamic max", X=[3, (2, 4, 9)], Y=[3, (2, 4, 8)])
_TINY_DIVISOR = {"tiny_divisor": example("fp16 data:tiny", Y=Input([1], values=[1e-5]))}
"""Its reciprocal overflows, and the quotients do not."""

RECORDS = [
    binary("elementwise_add", "add add_", invalid={**_INVALID, "mismatch_at_run": _MISMATCH_AT_RUN}),
    binary("elementwise_sub", "subtract"),
    binary("elementwise_mul", "multiply"),
    binary("elementwise_div", "divide", makers={"Y": divisors}, examples=_TINY_DIVISOR, quirks=DIVISION),
    binary("elementwise_min", "minimum"),
    binary("elementwise_max", "maximum"),
]
