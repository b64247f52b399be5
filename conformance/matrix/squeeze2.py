from collections.abc import Iterator, Sequence

from conformance.cases import MIXED, Case
from conformance.matrix.terms.cover import MODEL, SHAPE_MODES, Mode, Setup, Span, cover, invalid, single

SHAPES: dict[str, list[Span]] = {
    "odd": [(2, 3, 6), 1, (2, 5, 9), 1, 7],
    "ones": [1, 1, 1, 1, (2, 13, 17)],
    "empty": [(2, 2, 4), 1, 0, 1, 3],
    MODEL: [(2, 16, 20), 1, 2048, 1, 1],
}
DTYPES = ["float32", "float16", MIXED, "int32", "bool", "int64", "bfloat16"]
EXPLICIT = SHAPE_MODES[:2]


def _mode(label: str, axes: Sequence[int], *more: Setup) -> Mode:
    takes_batch_axis = not axes or 0 in axes
    setups = [
        Setup(name, {"X": shape}, {}, EXPLICIT if name == "empty" or takes_batch_axis else SHAPE_MODES)
        for name, shape in SHAPES.items()
    ]
    return Mode(label, {"axes": list(axes)} if axes else {}, [*setups, *more])


def cases() -> Iterator[Case]:
    modes = [
        _mode("all", [], Setup("scalar", {"X": []}, {}, ["static"])),
        _mode("listed", [1], Setup("to_scalar", {"X": [1, 1]}, {"axes": [0, 1]}, ["static"])),
        _mode("first", [0, 3], Setup("alone", {"X": SHAPES["ones"]}, {"axes": [0]}, EXPLICIT)),
        _mode("negative", [-2, -4], Setup("scalar", {"X": []}, {"axes": [-1]}, ["static"])),
        _mode("repeated", [3, 1, -2, 1]),
        _mode("not_one", [4], Setup("some", {"X": SHAPES["odd"]}, {"axes": [2, 3]})),
    ]
    yield from cover("squeeze2", DTYPES, modes)
    # Implicit batch cannot reach axis 0, so one input each is enough.
    for dtype in DTYPES:
        for label, attrs in (("all", {}), ("first", {"axes": [0, 3]})):
            yield single("squeeze2", label, Setup("ones", {"X": SHAPES["ones"]}, attrs), dtype, "implicit")

    x = {"X": SHAPES["odd"]}
    for dtype in ("float64", "int8"):
        yield single("squeeze2", "listed", Setup("odd", x, {"axes": [1]}), dtype)
    varying = Setup("sometimes_one", {"X": [2, (1, 3, 5), 3]}, {"axes": [1]})
    yield single("squeeze2", "listed", varying, shape_mode="dynamic", point="min")
    for shape_mode in SHAPE_MODES:
        yield invalid("squeeze2", Setup("axis_above", x, {"axes": [5]}), shape_mode=shape_mode)
        yield invalid("squeeze2", Setup("axis_below", x, {"axes": [1, -6]}), shape_mode=shape_mode)
