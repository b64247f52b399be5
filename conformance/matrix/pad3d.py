import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from conformance.cases import MIXED, Case
from conformance.matrix.terms.cover import (
    MODEL,
    SHAPE_MODES,
    Mode,
    Setup,
    Span,
    Values,
    cover,
    invalid,
    single,
)
from reference.dtypes import Tensors

MODES = ("constant", "reflect", "replicate", "circular")
LAYOUTS = ("NCDHW", "NDHWC")
ODD: list[Span] = [(1, 2, 4), 3, (3, 3, 6), (4, 5, 8), (5, 7, 9)]


def _setups(mode: str, layout: str, as_tensor: bool) -> Iterator[Setup]:
    def setup(label: str, ncdhw: Sequence[Span], pads: Sequence[Span], **attrs: Any) -> Setup:
        shape = ncdhw if layout == "NCDHW" else [ncdhw[0], *ncdhw[2:], ncdhw[1]]
        shape_modes = SHAPE_MODES[:2] if label == "empty" else SHAPE_MODES
        if as_tensor:  # The tensor must override the attribute, empty or not.
            attrs["paddings"] = [] if label == "ones" else [1, 0] * 3
            return Setup(label, {"X": shape, "Paddings": Values(pads)}, attrs, shape_modes)
        at_opt = [pad if isinstance(pad, int) else pad[1] for pad in pads]
        return Setup(label, {"X": shape}, {"paddings": at_opt, **attrs}, shape_modes)

    yield setup("odd", ODD, [(0, 1, 4), (2, 4, 4), (1, 3, 3), (0, 0, 2), (0, 2, 2), (0, 1, 1)], value=-2.75)
    yield setup(
        "crop", ODD, [(-2, -1, 2), (1, 2, 4), (0, 3, 3), (-3, -2, 0), (-1, -1, 1), (-1, 0, 0)], value=1.9
    )
    # Reflect pads must stay below the axis size. The other modes go round the axis more than once.
    wide: list[Span] = [2, (0, 1, 2), 0, 0, 0, 0] if mode == "reflect" else [8, (0, 4, 7), 2, 0, (0, 1, 3), 3]
    yield setup("ones", [(1, 1, 3), 1, 1, (1, 1, 3), (3, 3, 6)], wide)
    yield setup("even", ODD, [(0, 2, 3), (0, 2, 3), (0, 1, 2), (0, 1, 2), (0, 1, 1), (0, 1, 1)], value=0.5)
    if not as_tensor:
        yield setup("unpadded", ODD, [0] * 6, value=3.0)
    yield setup("empty", [(0, 0, 3), 2, 2, 3, (3, 3, 5)], [1, 2, 0, 1, 1, 0], value=4.0)
    yield setup(MODEL, [(1, 1, 2), 16, 8, (7, 14, 16), (7, 14, 16)], [1, 2, 1, 1, 0, 1])


def _modes() -> Iterator[Mode]:
    for mode in MODES:
        for layout in LAYOUTS:
            # Defaults are left out, so that they are tested too.
            attrs = {"mode": mode} if mode != "constant" else {}
            attrs |= {"data_format": layout} if layout != "NCDHW" else {}
            label = f"{mode}_{layout.lower()}"
            yield Mode(label, attrs, list(_setups(mode, layout, as_tensor=False)))
            yield Mode(f"{label}_tensor", attrs, list(_setups(mode, layout, as_tensor=True)))


def _fills(label: str, value: float) -> list[Mode]:
    setups = [Setup("odd", {"X": ODD}), Setup("hollow", {"X": [1, 2, (0, 0, 3), 2, 3]}, {}, SHAPE_MODES[:2])]
    return [Mode(label, {"paddings": [1, 0, 0, 2, 1, 1], "value": value}, setups, brief=True)]


def cases() -> Iterator[Case]:
    floats, integers = ["float32", "float16", MIXED, "bfloat16"], ["int32", "int64"]
    yield from cover("pad3d", [*floats[:3], *integers, floats[3]], list(_modes()))
    yield from cover("pad3d", floats, _fills("fill_nan", math.nan) + _fills("fill_neginf", -math.inf))
    yield from cover("pad3d", integers, _fills("fill_large", 2**24 + 3))
    yield from cover("pad3d", ["int64"], _fills("fill_above_int32", 2**40))

    x, pads = {"X": ODD}, [1, 0, 0, 1, 0, 0]
    yield single("pad3d", "constant_ncdhw", Setup("odd", x, {"paddings": pads}), "float64")
    yield single("pad3d", "fill_negzero", Setup("odd", x, {"paddings": pads, "value": -0.0}))
    yield invalid("pad3d", Setup("rank4", {"X": ODD[1:]}, {"paddings": pads}))
    yield invalid("pad3d", Setup("four_pads", x, {"paddings": pads[:4]}))
    yield invalid("pad3d", Setup("no_pads", x))
    yield invalid("pad3d", Setup("four_in_tensor", {**x, "Paddings": Values(pads[:4])}))
    yield invalid("pad3d", Setup("mode", x, {"paddings": pads, "mode": "edge"}))
    yield invalid("pad3d", Setup("layout", x, {"paddings": pads, "data_format": "NCHW"}))
    yield invalid("pad3d", Setup("overcrop", x, {"paddings": [-5, -4, 0, 0, 0, 0]}))
    for mode in MODES[1:]:
        yield invalid(
            "pad3d", Setup(f"{mode}_of_nothing", {"X": [1, 2, 2, 2, 0]}, {"paddings": pads, "mode": mode})
        )
    yield invalid("pad3d", Setup("booleans", x, {"paddings": pads}), "bool")
    for label, wide in (("w", [7, 0, 0, 0, 0, 0]), ("h", [0, 0, 0, 5, 0, 0]), ("d", [0, 0, 0, 0, 0, 3])):
        yield invalid("pad3d", Setup(f"reflect_{label}", x, {"paddings": wide, "mode": "reflect"}))
    # These are valid at opt, so an engine builds, and only a check at run time can reject them.
    narrow = Setup("reflect_shrunk", x, {"paddings": [5, 0, 0, 0, 0, 0], "mode": "reflect"})
    yield invalid("pad3d", narrow, shape_mode="dynamic", point="min")
    growing: dict[str, Sequence[Span] | Values] = {**x, "Paddings": Values([0, (0, 1, 7), 0, 0, 0, 0])}
    yield invalid("pad3d", Setup("reflect_tensor", growing, {"mode": "reflect"}), point="max")
    yield invalid(
        "pad3d", Setup("reflect_tensor", growing, {"mode": "reflect"}), "float32", "dynamic", "crossed"
    )


def _spatial(shape: Sequence[int], layout: str) -> Sequence[int]:
    return shape[layout.index("D") :][:3]


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["mode"] not in MODES:
        return "an unknown mode segfaults"
    if attrs["data_format"] not in LAYOUTS:
        return "an unknown layout acts as NDHWC"
    if (
        not inputs["X"].size
        and attrs["mode"] != "constant"
        and 0 in _spatial(inputs["X"].shape, attrs["data_format"])
    ):
        return "an empty input is filled with `value` in every mode"
    if inputs["X"].dtype.kind == "i" and not abs(attrs["value"]) < 2.0 ** (8 * inputs["X"].itemsize - 1) * (
        1 - 2**-25
    ):
        return "a fill that does not fit the integer dtype is cast unchecked"
    if inputs["X"].dtype.name == "bfloat16":
        return "bf16 goes to oneDNN's kernel, which ignores the mode and the layout, and flushes subnormals"
    return None


PADDLE_ACCIDENTS = {"pad3d": _accident}
