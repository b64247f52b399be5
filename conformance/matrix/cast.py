from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from conformance.cases import MIXED, Case, ShapeMode
from conformance.data import Draw, Shapes, of_kind
from conformance.matrix.reshaping import on
from conformance.matrix.terms.cover import MODEL, Drawn, Setup, Span, invalid, single
from conformance.matrix.terms.lean import NO_ROWS, engine, in_each_float
from reference.dtypes import CODE_OF, DTYPE_CODES, Array, Tensors

ODD: list[Span] = [(1, 3, 4), (7, 13, 17)]
SHAPES: dict[str, list[Span]] = {"odd": ODD, "ones": [1, 13], "empty": [NO_ROWS, 5], MODEL: [128, 128]}
_FROM_FLOATS = {"float32": "float16", MIXED: "float16", "float16": "float32", "bfloat16": "float32"}
_OTHERS: list[tuple[str, str, ShapeMode]] = [
    ("float32", "int32", "dynamic"),
    ("float16", "int32", "implicit"),
    ("float32", "bool", "dynamic"),
    ("float16", "bool", "static"),
    ("int32", "bool", "static"),
    ("int32", "float32", "dynamic"),
    ("int32", "float16", "static"),
    ("int32", "int32", "static"),
    ("bool", "float32", "dynamic"),
    ("bool", "int32", "static"),
    ("int64", "int32", "static"),
    ("int64", "float32", "dynamic"),
]


def _trips_paddle(x: Array) -> Array:
    """The values that Paddle's CPU kernel turns into noise on their way to fp16."""
    with np.errstate(invalid="ignore"):
        magnitude = abs(x.astype(np.float64))
    return np.asarray((magnitude >= 2.0**-89) & (magnitude < 2.0**-77))


def _clear_of_paddles_accident(draw: Draw, kind: str, shapes: Shapes) -> Array:
    values = of_kind(draw, kind)
    return np.where(_trips_paddle(values), values.dtype.type(2.0**-60), values)


def _setup(label: str, shape: Sequence[Span], source: str, target: str) -> Setup:
    x = Drawn(shape, make=_clear_of_paddles_accident if target == "float16" else None)
    attrs = {"in_dtype": CODE_OF["float32" if source == MIXED else source], "out_dtype": CODE_OF[target]}
    return Setup(label, {"X": x}, attrs)


def cases() -> Iterator[Case]:
    setups = [_setup(label, shape, *pair) for label, shape in SHAPES.items() for pair in _FROM_FLOATS.items()]
    yield from in_each_float("cast", "to_float", setups)
    for source, target, shape_mode in _OTHERS:
        yield from engine("cast", f"to_{target}", _setup("odd", ODD, source, target), source, shape_mode)
    yield from engine("cast", "to_int32", _setup("scalar", [], "float32", "int32"))
    # TensorRT 8 has neither of the first two, so one input each keeps them from crowding out the rest.
    for source, target in (("float32", "bfloat16"), ("int32", "int64"), ("float32", "float64")):
        yield single("cast", f"to_{target}", _setup("odd", ODD, source, target), source)
    yield invalid("cast", on("unknown_dtype", ODD, in_dtype=CODE_OF["float32"], out_dtype=99))


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["in_dtype"] not in DTYPE_CODES:
        return "in_dtype has to be set, though no kernel reads it"
    if attrs["out_dtype"] == CODE_OF["float16"] and _trips_paddle(inputs["X"]).any():
        return "values from 2^-89 to 2^-77 become noise in fp16, not zero"
    return None


PADDLE_ACCIDENTS = {"cast": _accident}
