from typing import Any

import numpy as np

from conformance.ops.top_k import RANKED
from conformance.planning.calls import paddle
from conformance.planning.record import AXES, SHAPE, SHAPE_MODE, Record, Row, example
from conformance.planning.sizes import Sizes, at
from reference.dtypes import DTYPE_CODES, Array


def _arg_best(name: str, sign: int) -> Record:
    def call(a: Any, x: Any) -> Any:
        if a.dtype not in DTYPE_CODES or a.axis is None:
            return None
        return getattr(paddle, f"arg{name}")(
            x, None if a.flatten else a.axis, a.keepdims, DTYPE_CODES[a.dtype]
        )

    def loses_to_infinity(a: Any, x: Array) -> bool:
        best = np.fmax.reduce(sign * np.atleast_1d(x), None if a.flatten else a.axis)
        return x.dtype.kind == "f" and bool((best == np.finfo(x.dtype).min).any())

    return Record(
        f"arg_{name}",
        call,
        saved_as={f"arg{name}": "X axis"},
        factors={
            "axis": AXES,
            "keepdims": {"": False, "kept": True},
            "flatten": {"": False, "flatten": True},
            "indices": {"": {"dtype": 3}, "index32": {"dtype": 2}},
        },
        along="axis",
        data=RANKED,
        models={"model": example("", [8, 1000])},
        examples={"dtype_unset": example(dtype=-1)},
        invalid={
            "axis_above": example(axis=3),
            "float_dtype": example(dtype=5),
            "shrunk": example("dynamic min", [2, (0, 3, 5)]),
        },
        quirks={
            "an empty axis gives garbage": lambda a, x: (
                not np.size(np.atleast_1d(x), None if a.flatten else a.axis)
            ),
            "the worst finite value does not beat the losing infinity": loses_to_infinity,
        },
    )


def _sorted(row: Row) -> dict[str, Sizes]:
    if not row.rank:
        return {"X": []}
    # A sort may be stable by chance on a short axis.
    length = (15, 17, 40) if row.labels[SHAPE] == "odd" else row.shape[row.axis(row["axis"])]
    row.require(at(length, "max") <= 3840)  # TopK's limit. An example lies past it.
    if row["_length"]:
        row.require(row[SHAPE_MODE] == "dynamic" and 0 < at(length, "min") < at(length, "max"))
    is_batch = row[SHAPE_MODE] == "implicit" and not row.axis(row["axis"])
    return {"X": row.resized({row["axis"]: length if row["_length"] or is_batch else at(length, "opt")})}


RECORDS = [
    _arg_best("max", 1),
    _arg_best("min", -1),
    Record(
        "argsort",
        lambda a, x: [each(x, a.axis, a.descending, a.stable) for each in (paddle.sort, paddle.argsort)],
        factors={
            "axis": AXES,
            "descending": {"": False, "descending": True},
            "stable": {"": False, "stable": True},
            "_length": {"": False, "varying": True},
        },
        inputs=_sorted,
        along="axis",
        long=2055,
        portable=lambda row: not row["_length"],
        data=RANKED,
        models={"model": example("", [8, 1000])},
        examples={"above_max": example("opt", X=[2, 3841])},
        invalid={"axis_above": example(axis=3)},
    ),
]
