from collections.abc import Iterator, Sequence

from conformance.cases import MIXED, Case, ShapeMode
from conformance.matrix.cover import MODEL, Setup, Span, invalid, single
from conformance.matrix.lean import engine, in_each_float
from conformance.matrix.reshaping import NO_ROWS, on
from reference.dtypes import DTYPE_CODES

CODES = {name: code for code, name in DTYPE_CODES.items()}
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


def _setup(label: str, shape: Sequence[Span], source: str, target: str) -> Setup:
    return on(label, shape, in_dtype=CODES["float32" if source == MIXED else source], out_dtype=CODES[target])


def cases() -> Iterator[Case]:
    setups = [_setup(label, shape, *pair) for label, shape in SHAPES.items() for pair in _FROM_FLOATS.items()]
    yield from in_each_float("cast", "to_float", setups)
    for source, target, shape_mode in _OTHERS:
        yield from engine("cast", f"to_{target}", _setup("odd", ODD, source, target), source, shape_mode)
    yield from engine("cast", "to_int32", _setup("scalar", [], "float32", "int32"))
    # TensorRT 8 has neither of the first two, so one input each keeps them from crowding out the rest.
    for source, target in (("float32", "bfloat16"), ("int32", "int64"), ("float32", "float64")):
        yield single("cast", f"to_{target}", _setup("odd", ODD, source, target), source)
    yield invalid("cast", on("unknown_dtype", ODD, in_dtype=CODES["float32"], out_dtype=99))
