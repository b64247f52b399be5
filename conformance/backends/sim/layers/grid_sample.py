"""The layer that samples at given points. Positions are exact here, where a GPU computes them in fp32."""

import itertools
import math

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, flushed, models, require
from reference.dtypes import Array


@models("GridSample", interpolation_mode=["NEAREST", "LINEAR"], sample_mode=["FILL", "CLAMP", "REFLECT"])
def grid_sample(
    x: Array, grid: Array, *, interpolation_mode: str, align_corners: bool, sample_mode: str
) -> Array:
    """A tie goes to the even position before it is reflected, which may make it an odd pixel."""
    fits = len(x) == len(grid) and grid.shape[-1] == x.ndim - 2
    require(fits, f"GridSample of {list(x.shape)} at {list(grid.shape)}")
    if 0 in x.shape[2:] or not np.isfinite(grid).all():
        raise NotModelled("a GridSample of an empty image, or at a point that is not finite")
    taps = []
    for size, coordinates in zip(x.shape[2:], np.moveaxis(grid, -1, 0)[::-1], strict=True):
        positions = (coordinates.astype(np.float64) * (size - align_corners) + size - 1) / 2
        if interpolation_mode == "NEAREST":
            pairs = [
                (_folded(np.rint(positions), size, align_corners, sample_mode), np.ones(positions.shape))
            ]
        else:
            positions = _folded(positions, size, align_corners, sample_mode)
            pairs = [(np.floor(positions), 1 - positions % 1), (np.floor(positions) + 1, positions % 1)]
        taps.append([(pixels.clip(-1, size).astype(int) + 1, weights) for pixels, weights in pairs])
    framed = np.pad(flushed(x).astype(np.float64), [(0, 0)] * 2 + [(1, 1)] * len(taps))
    images = np.arange(len(x)).reshape(len(x), *[1] * len(taps))
    result = np.zeros((*grid.shape[:-1], x.shape[1]))
    for corner in itertools.product(*taps):
        pixels, weights = zip(*corner, strict=True)
        result += framed[(images, slice(None), *pixels)] * np.asarray(math.prod(weights))[..., None]  # type: ignore[index]
    return np.moveaxis(result, -1, 1)


def _folded(positions: Array, size: int, align_corners: bool, sample_mode: str) -> Array:
    if sample_mode == "REFLECT" and (span := size - align_corners):
        edge = 0 if align_corners else -0.5
        positions = edge + span - abs((positions - edge) % (2 * span) - span)
    return np.asarray(positions if sample_mode == "FILL" else positions.clip(0, size - 1))
