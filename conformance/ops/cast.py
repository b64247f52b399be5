import numpy as np

from conformance.cases.data import USUAL, Draw, of_kind
from conformance.planning.calls import paddle
from conformance.planning.record import DTYPE, SHAPE_MODE, Record, Row, example
from reference.dtypes import CODE_OF, DTYPE_CODES, Array


def _becomes_noise(x: Array) -> Array:
    """On its way to fp16, in Paddle's CPU kernel."""
    magnitude = abs(x.astype(np.float64))
    return np.asarray((magnitude >= 2.0**-89) & (magnitude < 2.0**-77))


def _clear_of_noise(draw: Draw) -> Array:
    drawn = of_kind(draw)
    return np.where(_becomes_noise(drawn), drawn.dtype.type(2.0**-60), drawn)


def _is_portable(row: Row) -> bool:
    lacking = ("to_int64", "to_bfloat16", *["to_bool"] * (row[SHAPE_MODE] == "implicit"))
    return row.labels["out_dtype"] not in lacking


_TARGETS = ("float16", "float32", "int32", "bool", "int64", "bfloat16")

RECORDS = [
    Record(
        "cast",
        lambda a, x: paddle.cast(x, DTYPE_CODES[a.out_dtype]) if a.out_dtype in DTYPE_CODES else None,
        saved_as={"cast": "X", "cast_": "X"},
        renamed={"dtype": "out_dtype"},
        factors={"out_dtype": {f"to_{each}": CODE_OF[each] for each in _TARGETS}},
        attrs={"in_dtype": lambda row: CODE_OF[row[DTYPE]]},
        portable=_is_portable,
        data=(*USUAL, "round"),
        makers={"X": _clear_of_noise},
        models={"model": example("", [128, 128])},
        examples={"to_float64": example("opt", out_dtype=CODE_OF["float64"])},
        invalid={"unknown_dtype": example(out_dtype=99)},
        quirks={
            "values from 2^-89 to 2^-77 become noise in fp16, not zero": lambda a, x: (
                a.out_dtype == CODE_OF["float16"] and _becomes_noise(x).any()
            )
        },
    )
]
