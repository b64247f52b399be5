from collections.abc import Sequence
from typing import Any

import numpy as np

from reference.catalogue import operator
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput
from reference.sizes import require_size

_WHD_AXES = {"NCDHW": (4, 3, 2), "NDHWC": (3, 2, 1)}


@operator(
    inputs=("X", "Paddings"),
    shape_inputs=("Paddings",),
    dtypes=FLOATS + INTEGERS,
    doubles=("value",),
    moves_data=lambda attrs: True,
)
def pad3d(
    x: Array,
    paddings_tensor: Array | None = None,
    *,
    paddings: Sequence[int] = (),
    mode: str = "constant",
    value: float = 0.0,
    data_format: str = "NCDHW",
) -> Array:
    """Pad W, H and D by (before, after) pairs, in that order. A negative pad crops the padded axis."""
    pads = list(paddings) if paddings_tensor is None else paddings_tensor.tolist()
    if x.ndim != 5:
        raise InvalidInput(f"X must have rank 5, not {x.ndim}")
    if np.shape(pads) != (6,):
        raise InvalidInput(f"there must be 6 paddings, not {pads}")
    if data_format not in _WHD_AXES:
        raise InvalidInput(f"unknown data_format {data_format!r}")
    if mode not in ("constant", "reflect", "replicate", "circular"):
        raise InvalidInput(f"unknown mode {mode!r}")
    growth = dict(zip(_WHD_AXES[data_format], map(sum, zip(pads[::2], pads[1::2], strict=True)), strict=True))
    require_size(size + growth.get(axis, 0) for axis, size in enumerate(x.shape))
    for axis, before, after in zip(_WHD_AXES[data_format], pads[::2], pads[1::2], strict=True):
        sources = _sources(x.shape[axis], before, after, mode)
        if mode == "constant":
            layer = np.full((*x.shape[:axis], 1, *x.shape[axis + 1 :]), fill_value(value, x.dtype))
            x = np.concatenate([x, layer], axis)
        x = x.take(sources, axis)
    return x


def _sources(size: int, before: int, after: int, mode: str) -> Array:
    """The input position that each output position copies. Position `size` is the fill."""
    if size + before + after < 0:
        raise InvalidInput(f"pads ({before}, {after}) crop more than an axis of size {size}")
    positions = np.arange(-before, size + after)
    if mode == "constant":
        return np.where((positions >= 0) & (positions < size), positions, size)
    if size == 0:
        raise InvalidInput(f"{mode} padding has nothing to copy from an empty axis")
    if mode == "circular":
        return positions % size
    if mode == "replicate":
        return positions.clip(0, size - 1)
    if max(before, after) >= size:
        raise InvalidInput(f"reflect pads ({before}, {after}) must be below the axis size {size}")
    return size - 1 - abs(size - 1 - abs(positions))


def fill_value(value: float, dtype: np.dtype[Any]) -> Any:
    """A double, which is truncated toward zero for integers. A 16-bit float is made from a float32."""
    if is_float(dtype):
        return np.float64(value).astype(np.float32 if dtype.itemsize == 2 else dtype).astype(dtype)
    if not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
        raise InvalidInput(f"value {value} does not fit {dtype}")
    return dtype.type(int(value))
