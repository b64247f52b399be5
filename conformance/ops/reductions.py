from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from conformance.cases.data import EXACT, LONE, USUAL, Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.record import DTYPE, Factor, Record, Row, example
from conformance.planning.sweeps import IMAGE_AXES
from reference.dtypes import CODE_OF, DTYPE_CODES, Array, is_float


def terms(draw: Draw) -> Array:
    """The largest values shrink, so that no sum overflows in one order and not in another."""
    drawn = of_kind(draw)
    if not is_float(draw.dtype):
        return drawn
    headroom, wide = 2.0 ** (8 if draw.dtype == np.float16 else 16), drawn.astype(np.float64)
    return np.where(abs(wide) > float(ml_dtypes.finfo(draw.dtype).max) / headroom, wide / headroom, wide)


def _factors(draw: Draw) -> Array:
    """Normal values keep their sign and digits, and move to within a factor of 1.42 of 1."""
    drawn = of_kind(draw)
    if not is_float(draw.dtype) or draw.kind == "subnormal":
        return drawn
    if draw.kind in EXACT[1:]:
        return np.where(drawn == 0, 1, drawn)
    if draw.kind == "extremes":  # One of each, among factors that change only the sign.
        limits, places = ml_dtypes.finfo(draw.dtype), draw.shuffled()
        return np.select([places == 0, places == 1], [limits.max, limits.tiny], draw.among([1, -1]))
    fractions, _ = np.frexp(drawn.astype(np.float64))
    near_one = np.where(abs(fractions) < 0.707, 2 * fractions, fractions)
    share = min(1, 256 / max(draw.size, 1))  # So that a long product stays in range too.
    return np.where(np.isfinite(near_one), near_one - (1 - share) * (near_one - np.sign(near_one)), near_one)


def _to_int32(row: Row) -> int:
    row.require("float" not in row[DTYPE])  # A NaN has no integer.
    return CODE_OF["int32"]


_FACTORS: Mapping[str, Factor] = {
    "dim": {
        "axis1": [1],
        "axis0": [0],
        "minus1": [-1],
        "minus2": [-2],
        "ends": [-1, 0],
        "last_two": lambda row: [row.rank - 2, -1],
        "apart": [1, 3],
        "three": [0, 3, 2],
        "every": lambda row: list(range(row.rank)),
        "unlisted": [],
    },
    "keep_dim": {"": False, "kept": True},
    "reduce_all": {"": False, "all": True},
}
_INVALID = {"axis_above": example("all", dim=[3]), "axis_twice": example(dim=[1, -2])}


def reduction(name: str, factors: Mapping[str, Factor] = _FACTORS, **more: Any) -> Record:
    def call(a: Any, x: Any) -> Any:
        if a.reduce_all and not all(-x.ndim <= axis < x.ndim for axis in a.dim):
            return None
        typed = {"dtype": DTYPE_CODES[a.out_dtype]} if name == "sum" and a.out_dtype in DTYPE_CODES else {}
        return getattr(paddle, name)(x, None if a.reduce_all else a.dim, keepdim=a.keep_dim, **typed)

    renamed = {"keepdim": "keep_dim", "dtype": "out_dtype", "axis": "dim"}
    more = {
        "invalid": _INVALID,
        "unpaired": {"dim": IMAGE_AXES},
        "models": {"model": example("last_two", [1, 512, 7, 7])},
        "examples": {"pooled_row": example("last_two", [2, 3, 1, 4], keep_dim=True)},
        **more,
    }
    return Record(f"reduce_{name}", call, {name: "X dim"}, renamed, factors=factors, along="dim", **more)


def _extreme(name: str) -> Record:
    return reduction(
        name,
        data=(*USUAL, "ascending", "descending"),
        # It needs a pointwise kernel too, which is slow to tune at rank 4.
        models={"model": example("", [192, 49])},
        invalid={
            **_INVALID,
            "empty": example("", [3, 0]),
            "shrunk": example("dynamic min", [3, (0, 2, 4)]),
        },
    )


_SUMS: dict[str, Any] = {"data": (*USUAL, "whole"), "large_data": (*EXACT, *LONE)}

RECORDS = [
    reduction(
        "sum",
        {**_FACTORS, "out_dtype": {"": -1, "to_int32": _to_int32, "to_fp32": CODE_OF["float32"]}},
        portable=lambda row: "float" in row[DTYPE] or bool(row.labels["out_dtype"]),
        makers={"X": terms},
        **_SUMS,
    ),
    reduction(
        "mean",
        portable=lambda row: row[DTYPE] != "int32",
        makers={"X": terms},
        quirks={
            "the mean of integers is taken in fp32": lambda a, x: (
                x.dtype.kind == "i" and abs(x.astype(np.float64)).sum() >= 2**24
            ),
            "the mean of no integers is NaN, cast unchecked": lambda a, x: not (is_float(x.dtype) or x.size),
        },
        **_SUMS,
    ),
    reduction("prod", makers={"X": _factors}, **_SUMS),
    _extreme("max"),
    _extreme("min"),
]
