from typing import Any

import numpy as np

from conformance.cases.data import Draw
from conformance.planning.boxes import uniform
from conformance.planning.calls import F
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import Record, Row, example
from conformance.planning.sizes import Sizes
from reference.dtypes import Array


def _points(draw: Draw) -> Array:
    if draw.kind == "eighths":  # On edges, on pixels, and halfway between them.
        return np.asarray((draw.below(25) - 12) / 8)
    if draw.kind == "far":  # Several reflections away.
        return uniform(draw, -9, 9)
    return uniform(draw, -1.4, 1.4)


def _inputs(row: Row) -> dict[str, Sizes]:
    batch, channels, height, width, rows, columns = row.shape
    if row["_volume"]:
        return {"X": [batch, channels, (2, 3, 4), height, width], "Grid": [batch, 2, rows, columns, 3]}
    return {"X": [batch, channels, height, width], "Grid": [batch, rows, columns, 2]}


def _call(a: Any, x: Any, grid: Any) -> Any:
    return F.grid_sample(x, grid, a.mode, a.padding_mode, a.align_corners)


RECORDS = [
    Record(
        "grid_sampler",
        _call,
        saved_as={"grid_sample": "X Grid"},
        factors={
            "mode": {"": "bilinear", "nearest": "nearest"},
            "padding_mode": {"": "zeros", "border": "border", "reflection": "reflection"},
            "align_corners": {"": False, "corners": True},
            "_volume": {"": False, "volume": True},
        },
        geometry=["mode", "padding_mode", "align_corners", "_volume"],
        inputs=_inputs,
        axes={
            "batch": (1, 2, 3),
            "channels": 3,
            "height": (3, 5, 9),
            "width": (4, 8, 13),
            "rows": (3, 6, 7),
            "columns": (4, 7, 10),
        },
        along="width",
        long=LONG_SIDE,
        data=("distinct", "eighths", "far", "equal", "adjacent", "subnormal", "sparse"),
        makers={"Grid": _points},
        models={"model": example("", [8, 32, 80, 80, 300, 4])},
        examples={
            "no_points": example("", [2, 3, 5, 8, 0, 7]),
            "one_row": example("reflection corners", [2, 3, 1, 8, 6, 7]),
            "reflected_ties": example("nearest reflection data:eighths", [2, 3, 4, 8, 12, 13]),
            "nonfinite": example("nearest data:nonfinite"),
        },
        invalid={
            "rank3": example(X=[2, 5, 8], Grid=[2, 6, 1]),
            "three_coordinates": example(Grid=[2, 6, 7, 3]),
            "other_batch": example(Grid=[3, 6, 7, 2]),
            "mode": example(mode="bicubic"),
            "padding_mode": example(padding_mode="wrap"),
        },
    )
]
