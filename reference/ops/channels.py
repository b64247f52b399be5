"""Ops that move an image's channels: among themselves, or between the frames of a clip."""

import functools

import numpy as np

from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput

_moving = functools.partial(operator, moves_data=lambda attrs: True)


def _require_images(x: Array) -> None:
    if x.ndim != 4:
        raise InvalidInput(f"the rank must be 4, not {x.ndim}")


@_moving(dtypes=("float32", "float64"))
def shuffle_channel(x: Array, *, group: int = 1) -> Array:
    """Cut the channels into equal groups, and take one from each in turn."""
    _require_images(x)
    channels = x.shape[1]
    if group < 1 or channels % group:
        raise InvalidInput(f"{channels} channels make no {group} equal groups")
    return x.take(np.arange(channels).reshape(group, channels // group).T.ravel(), axis=1)


@_moving(dtypes=FLOATS)
def temporal_shift(
    x: Array, *, seg_num: int = 0, shift_ratio: float = 0.25, data_format: str = "NCHW"
) -> Array:
    """The batch holds clips of `seg_num` frames, which have zeros before and after them.

    A share of the channels comes from the frame before, and the next such share from the frame after. Where
    each share ends is a product in float32, rounded down.
    """
    _require_images(x)
    ratio = np.float32(shift_ratio)
    if data_format not in ("NCHW", "NHWC"):
        raise InvalidInput(f"unknown data_format {data_format!r}")
    if not 0 < ratio < 0.5:
        raise InvalidInput(f"shift_ratio must lie between 0 and 0.5, not {shift_ratio}")
    if seg_num < 1 or len(x) % seg_num:
        raise InvalidInput(f"{len(x)} frames make no clips of {seg_num}")
    frames = np.moveaxis(x, data_format.index("C"), 1)
    clips = frames.reshape(len(x) // seg_num, seg_num, *frames.shape[1:])
    first, second = (int(np.float32(shares * frames.shape[1]) * ratio) for shares in (1, 2))
    shifted = np.zeros_like(clips)
    shifted[:, 1:, :first] = clips[:, :-1, :first]
    shifted[:, :-1, first:second] = clips[:, 1:, first:second]
    shifted[:, :, second:] = clips[:, :, second:]
    return np.moveaxis(shifted.reshape(frames.shape), 1, data_format.index("C"))
