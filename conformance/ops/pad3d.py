from typing import Any

from conformance.ops.rearranging import FILLS, ZERO_QUIRK, is_negative_zero
from conformance.planning.calls import F
from conformance.planning.images import LONG_SIDE, in_layout
from conformance.planning.record import Record, example, values

_MODES = ("constant", "reflect", "replicate", "circular")


def _call(a: Any, x: Any) -> Any:
    count = a.paddings.shape[0] if hasattr(a.paddings, "shape") else len(a.paddings)
    return F.pad(x, a.paddings, a.mode, a.value, a.data_format) if (x.ndim, count) == (5, 6) else None


_NOTHING = [1, 2, 2, 2, 0]

RECORDS = [
    Record(
        "pad3d",
        _call,
        saved_as={"pad3d": "X Paddings"},
        renamed={"pad_value": "value"},
        factors={
            "mode": {each: each for each in _MODES},
            "data_format": {"ncdhw": "NCDHW", "ndhwc": "NDHWC"},
            "value": {**FILLS, "fill_above_int32": 2.0**40},
            "_paddings": {
                "": [(0, 1, 4), (2, 4, 4), (1, 3, 3), (0, 0, 2), (0, 2, 2), (0, 1, 1)],
                "crop": [(-2, -1, 2), (1, 2, 4), (0, 3, 3), (-3, -2, 0), (-1, -1, 1), (-1, 0, 0)],
                "even": [(0, 2, 3), (0, 2, 3), (0, 1, 2), (0, 1, 2), (0, 1, 1), (0, 1, 1)],
                "height_only": [0, 0, 2, (0, 1, 2), 0, 0],
                "wide": [12, (0, 4, 11), 2, 0, (0, 1, 3), 7],  # More than once round the axis.
                "unpadded": [0] * 6,
            },
        },
        geometry=("mode", "data_format", "_paddings", "paddings as"),
        tensors={"Paddings": "paddings"},
        inputs=lambda row: {"X": in_layout(row["data_format"], row.shape)},
        axes={"batch": (1, 2, 4), "channels": 3, "depth": (3, 3, 6), "height": (4, 5, 8), "width": (5, 7, 9)},
        along="width",
        long=LONG_SIDE,
        models={"model": example("even", [1, 16, 8, 14, 14])},
        examples={
            "tensor_alone": example(paddings=[], Paddings=values((0, 1, 4), 2, 0, 1, 1, 0)),
            **{f"{mode}_border": example(mode, paddings=[1, 1, 1, 1, 0, 0]) for mode in _MODES},
        },
        invalid={
            "rank4": example("", [3, 3, 5, 7]),
            "four_pads": example(paddings=[1, 0, 0, 1]),
            "no_pads": example(paddings=[]),
            "four_in_tensor": example(Paddings=values(1, 0, 0, 1)),
            "mode": example(mode="edge"),
            "layout": example(data_format="NCHW"),
            "overcrop": example(paddings=[-5, -4, 0, 0, 0, 0]),
            **{
                f"{mode}_of_nothing": example(mode, _NOTHING, paddings=[1, 0, 0, 1, 0, 0])
                for mode in _MODES[1:]
            },
            "reflect_w": example("reflect", paddings=[7, 0, 0, 0, 0, 0]),
            "reflect_h": example("reflect", paddings=[0, 0, 0, 5, 0, 0]),
            "reflect_d": example("reflect", paddings=[0, 0, 0, 0, 0, 3]),
            # These are valid at opt, so an engine builds, and only a check at run time can reject them.
            "reflect_shrunk": example("reflect dynamic min", paddings=[5, 0, 0, 0, 0, 0]),
            "reflect_tensor": example("reflect max", Paddings=values(0, (0, 1, 7), 0, 0, 0, 0)),
            "reflect_crossed": example("reflect dynamic crossed", Paddings=values(0, (0, 1, 7), 0, 0, 0, 0)),
        },
        quirks={
            ZERO_QUIRK: lambda a, x, pads: a.mode == "constant" and is_negative_zero(a.value),
            "an empty input is filled with `value` in every mode": lambda a, x, pads: (
                a.mode != "constant" and 0 in x.shape[a.data_format.index("D") :][:3]
            ),
        },
    )
]
