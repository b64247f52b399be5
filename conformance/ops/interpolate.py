from collections.abc import Mapping
from typing import Any

import numpy as np

from conformance.cases.data import FINITE, USUAL
from conformance.planning.calls import F
from conformance.planning.images import LAYOUTS, LONG_SIDE, in_layout
from conformance.planning.record import Factor, Input, Quirks, Record, example, values
from reference.dtypes import Array

_FACTORS: Mapping[str, Factor] = {
    "size": {
        "": {"out_h": (1, 11, 12), "out_w": (2, 3, 17)},
        "grown": {"out_h": 13, "out_w": (15, 17, 18)},
        "shrunk": {"out_h": 2, "out_w": 3},
        "one_row": {"out_h": 1, "out_w": 7},
        "same_size": lambda row: {"out_h": row.shape[2], "out_w": row.shape[3]},
        "whole_scale": {"scale": [3.0, 2.0]},
        "large_scale": {"scale": [8.0, 4.0]},
        "half_scale": {"scale": [0.5, 0.5]},
        "fractional_scale": {"scale": [1.7, 0.6]},
        "slight_scale": {"scale": [1.1, 1.1]},
        "scale1": {"scale": [1.0, 1.0]},
    },
    "align_corners": {"": False, "corners": True},
    "data_layout": LAYOUTS,
}

_USUAL_SCALES: Factor = {
    "doubled": {"scale": [2.0, 2.0]},
    "widened": {"scale": [1.0, 2.0]},
    "heightened": {"scale": [2.0, 1.0]},
    "half_again": {"scale": [1.5, 1.5]},
}


def _call(a: Any, x: Any) -> Any:
    size = (
        [max(a.out_h, 0), max(a.out_w, 0)] if isinstance(a.out_h, int) else a.out_h
    )  # A model has -1 for none.
    has_both, is_nearest = bool(a.scale) == (size != [0, 0]), a.interp_method == "nearest"
    if has_both or a.fp32_scale or a.interp_method == "area" or (is_nearest and a.align_corners):
        return None
    target = {"scale_factor": a.scale} if a.scale else {"size": size}
    alignment = {} if is_nearest else {"align_corners": a.align_corners, "align_mode": a.align_mode}
    return F.interpolate(x, mode=a.interp_method, data_format=a.data_layout, **target, **alignment)


def _is_rounded(a: Any, x: Array, *tensors: Any) -> bool:
    sizes = x.shape[1 if a.data_layout == "NHWC" else 2 :]
    return any(
        int(size * float(np.float32(scale))) != int(size * scale)
        or (np.float32(1 / scale) != np.float32(1 / float(np.float32(scale))) and not a.align_corners)
        for size, scale in zip(sizes, a.scale, strict=False)
    )


_QUIRKS: Quirks = {
    "with a tensor, an empty input gives an output of size -1": lambda a, x, *tensors: (
        not x.size and any(each is not None for each in tensors)
    )
}
_LEGACY_QUIRKS: Quirks = {"a legacy program rounds the scale to float32": _is_rounded}


def _resize(method: str, factors: Mapping[str, Factor], data: tuple[str, ...], **examples: Any) -> Record:
    return Record(
        f"{method}_interp_v2",
        _call,
        saved_as={f"{method}_interp": "X OutSize SizeTensor Scale"},
        renamed={"data_format": "data_layout"},
        factors=factors,
        unpaired={"size": _USUAL_SCALES},
        geometry=list(factors),
        attrs={"interp_method": method},
        tensors={"OutSize": "out_h out_w", "SizeTensor": "out_h out_w", "Scale": "scale"},
        inputs=lambda row: {"X": in_layout(row["data_layout"], row.shape)},
        axes={"batch": (1, 2, 3), "channels": 3, "height": (3, 5, 9), "width": (4, 7, 14)},
        along="width",
        long=LONG_SIDE,
        data=data,
        models={"model": example("whole_scale", [1, 96, 14, 14], scale=[2.0, 2.0])},
        examples={
            "scale_beats_size": example("whole_scale dynamic", out_h=4, out_w=4),
            "list_beats_scale": example("out_h_list", scale=[2.0, 2.0]),
            "list_beats_tensor": example("out_h_list", OutSize=values(4, 5)),
            "tensor_beats_scale": example("scale_tensor whole_scale", OutSize=values(4, 5)),
            "much_smaller": example("", [1, 2, 32, 24], out_h=4, out_w=6),
            "one_scale": example("whole_scale corners", Scale=Input([1], "float32", values=[2.3])),
            "bicubic": example("opt", interp_method="bicubic"),
            **{  # Only an even image shrinks by a whole number.
                f"even_{label}": example(f"half_scale {label}", [1, 2, 8, 12])
                for name, factor in factors.items()
                if name != "size"
                for label in list(factor)[1:]
            },
            **examples,
        },
        invalid={
            "no_size": example(out_h=0, out_w=0),
            "negative_scale": example("scale1", scale=[2.0, -1.0]),
            "scaled_away": example("scale1", scale=[0.1, 2.0]),
            "method": example(interp_method="area"),
            "zero_in_tensor": example("min", OutSize=values((0, 2, 3), 4)),
        },
        quirks=_QUIRKS,
        legacy_quirks=_LEGACY_QUIRKS,
    )


def _linear_call(a: Any, x: Any) -> Any:
    size = [max(a.out_w, 0)] if isinstance(a.out_w, int) else a.out_w
    if bool(a.scale) == (size != [0]) or a.fp32_scale or a.interp_method != "linear":
        return None
    target = {"scale_factor": a.scale} if a.scale else {"size": size}
    alignment = {"align_corners": a.align_corners, "align_mode": a.align_mode}
    return F.interpolate(x, mode="linear", data_format=a.data_layout.replace("H", ""), **target, **alignment)


_LINEAR_FACTORS: Mapping[str, Factor] = {
    "size": {
        "": {"out_w": (2, 3, 17)},
        "grown": {"out_w": (15, 17, 18)},
        "one_sample": {"out_w": 1},
        "same_size": lambda row: {"out_w": row.shape[2]},
        "whole_scale": {"scale": [3.0]},
        "half_scale": {"scale": [0.5]},
        "fractional_scale": {"scale": [1.7]},
        "slight_scale": {"scale": [1.1]},
        "scale1": {"scale": [1.0]},
    },
    "align_corners": _FACTORS["align_corners"],
    "align_mode": {"": 0, "asymmetric": 1},
    "data_layout": LAYOUTS,
}

RECORDS = [
    Record(
        "linear_interp_v2",
        _linear_call,
        saved_as={"linear_interp": "X OutSize SizeTensor Scale"},
        renamed={"data_format": "data_layout"},
        factors=_LINEAR_FACTORS,
        geometry=["size", "align_corners", "align_mode"],
        attrs={"interp_method": "linear"},
        tensors={"OutSize": "out_w", "SizeTensor": "out_w", "Scale": "scale"},
        inputs=lambda row: {"X": in_layout(row["data_layout"], row.shape)},
        axes={"batch": (1, 2, 3), "channels": 3, "width": (4, 7, 14)},
        along="width",
        long=LONG_SIDE,
        data=FINITE,
        models={"model": example("whole_scale", [1, 80, 400], scale=[4.0])},
        examples={
            "scale_beats_size": example("whole_scale dynamic", out_w=4),
            "list_beats_scale": example("out_w_list", scale=[2.0]),
            "list_beats_tensor": example("out_w_list", OutSize=values(5)),
            "tensor_beats_scale": example("scale_tensor whole_scale", OutSize=values(5)),
            "tensor_alone": example(out_w=-1, OutSize=values((2, 3, 17))),
            "list_alone": example(out_w=-1, SizeTensor=[values((2, 3, 17))]),
            "scaled_to_one": example("scale1", scale=[0.2]),
            "double_scale": example("scale1", [1, 2, 10], scale=[1.3]),
        },
        invalid={
            "no_size": example(out_w=0),
            "negative_scale": example("scale1", scale=[-1.0]),
            "scaled_away": example("scale1", scale=[0.1]),
            "method": example(interp_method="bilinear"),
            "align_mode": example(align_mode=2),
            "rank4": example(X=[2, 3, 4, 5]),
            "zero_in_tensor": example("min", OutSize=values((0, 2, 3))),
        },
        quirks=_QUIRKS,
        legacy_quirks=_LEGACY_QUIRKS,
    ),
    _resize(
        "nearest",
        _FACTORS,
        USUAL,
        # 26 / 22 * 11 is 13, but falls short of it in fp32.
        border=example("", [2, 1, 26, 3], out_h=22, out_w=4),
        # 17 / 1.7 is 10, but falls short of it with a float32 scale.
        double_scale=example("scale1", [1, 2, 12, 10], scale=[1.7, 1.3]),
    ),
    # A weight of 0 times an infinity is NaN in one formula and not in another, so the data is finite.
    _resize("bilinear", {**_FACTORS, "align_mode": {"": 0, "asymmetric": 1}}, FINITE),
]
