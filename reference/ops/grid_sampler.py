import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.blending import blended_at, is_short, peaks_at, pixels_at
from reference.catalogue import operator
from reference.dot_products import step_roundoff, wide_roundoff
from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined
from reference.sizes import require_size


def _rule(outcome: Outcome) -> Iterator[Close]:
    """A position is computed in fp32, in about eight roundings of half the size times the coordinate.

    That moves a blend by at most twice the peak nearby for each pixel of drift, beside four roundings for
    each axis and four for the sum. The nearest pixel is exact, but may be either where the drift decides.
    """
    x, grid, attrs = outcome.inputs["X"], outcome.inputs["Grid"], outcome.attrs
    positions = _positions(x, grid, attrs["align_corners"], attrs["padding_mode"])
    drifts = []
    for size, each in zip(x.shape[2:], _coordinates(grid), strict=True):
        reach = abs(each) if attrs["padding_mode"] == "reflection" else np.minimum(abs(each), 3)
        is_exact = is_short(each) & is_short(each * size)
        drifts.append(np.where(is_exact, 0, 4 * wide_roundoff(x.dtype) * size * (reach + 2)))
    if attrs["mode"] == "bilinear":
        errors = 4 * (len(drifts) + 1) * step_roundoff(x.dtype) + 2 * np.sum(drifts, 0)[:, None]
        yield from arithmetic(outcome, ulps=1, slack=errors * peaks_at(x, positions))
        return
    choices = [(np.rint(at - by), np.rint(at + by)) for at, by in zip(positions, drifts, strict=True)]
    is_open = any((below != above).any() for below, above in choices)
    also = [(pixels_at(x, places), None) for places in itertools.product(*choices) if is_open]
    yield from (replace(check, also=also) for check in arithmetic(outcome, ulps=0))


@operator(dtypes=("float32", "float64"), inputs=("X", "Grid"), outputs=("Output",), rule=_rule)
def grid_sampler(
    x: Array,
    grid: Array,
    *,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = True,
    use_cudnn: bool = True,
) -> Array:
    """Read images or volumes at the grid's points, whose coordinates come as (x, y) or (x, y, z).

    -1 and 1 are the outer edges of the image, or with `align_corners` the centres of its outer pixels.
    Halfway between two pixels, the nearest is the even one.
    """
    if x.ndim not in (4, 5) or (grid.ndim, grid.shape[:1], grid.shape[-1]) != (x.ndim, (len(x),), x.ndim - 2):
        raise InvalidInput(f"{list(grid.shape)} is no grid for {list(x.shape)}")
    if grid.dtype != x.dtype:
        raise InvalidInput(f"X is {x.dtype}, and Grid {grid.dtype}")
    if mode not in ("bilinear", "nearest") or padding_mode not in ("zeros", "border", "reflection"):
        raise InvalidInput(f"unknown mode {mode!r} or padding_mode {padding_mode!r}")
    if 0 in x.shape[2:] or not np.isfinite(grid).all():
        raise Undefined("the image is empty, or a point is not finite")
    require_size([*x.shape[:2], *grid.shape[1:-1]])
    positions = _positions(x, grid, align_corners, padding_mode)
    if mode == "nearest":
        return pixels_at(x, [np.rint(each) for each in positions])
    return blended_at(x, positions).astype(x.dtype)


def _coordinates(grid: Array) -> list[Array]:
    """In the order of the image's axes."""
    return list(np.moveaxis(grid.astype(np.float64), -1, 0)[::-1])


def _positions(x: Array, grid: Array, align_corners: bool, padding_mode: str) -> list[Array]:
    positions = []
    for size, coordinates in zip(x.shape[2:], _coordinates(grid), strict=True):
        share = (coordinates + 1) / 2
        if padding_mode == "reflection":
            share = np.minimum(share % 2, -share % 2)
        position = share * (size - 1) if align_corners else share * size - 0.5
        positions.append(position if padding_mode == "zeros" else position.clip(0, size - 1))
    return positions
