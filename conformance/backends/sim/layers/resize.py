"""The layer that samples between pixels. Positions are exact here, where a GPU computes them in fp32."""

from collections.abc import Callable

import numpy as np

from conformance.backends.sim.layers.table import Dims, NotModelled, dims, flushed, models, require
from reference.dtypes import Array

_POSITIONS: dict[str, Callable[[Array, int, float], Array]] = {
    "ALIGN_CORNERS": lambda places, old, new: places * (old - 1) / max(int(new) - 1, 1),
    "ASYMMETRIC": lambda places, old, new: places * old / new,
    "HALF_PIXEL": lambda places, old, new: ((2 * places + 1) * old - new) / (2 * new),
}
_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "HALF_UP": lambda positions: np.floor(positions + 0.5),
    "HALF_DOWN": lambda positions: np.ceil(positions - 0.5),
}


@models(
    "Resize",
    implied=("cubic_coeff",),
    resize_mode=["NEAREST", "LINEAR"],
    coordinate_transformation=_POSITIONS,
    nearest_rounding=_ROUNDINGS,
    exclude_outside=[0],
)
def resize(
    x: Array,
    sizes: Array | None = None,
    *,
    shape: Dims | None,
    scales: tuple[float, ...],
    resize_mode: str,
    coordinate_transformation: str,
    nearest_rounding: str,
    selector_for_single_pixel: str,
    exclude_outside: int,
) -> Array:
    result = x
    for axis, (old, exact) in enumerate(zip(x.shape, dims(sizes, shape) or _scaled(x, scales), strict=True)):
        if old == exact:
            continue
        new = int(exact)  # A scale gives the positions as it is, and the size rounded down.
        require(min(old, new) > 0, f"Resize of an axis from {old} to {new}")
        positions = _POSITIONS[coordinate_transformation](np.arange(new), old, exact).clip(0, old - 1)
        if new == 1 and selector_for_single_pixel == "UPPER":
            positions = np.zeros(1)
        if new != exact and (
            new == old or (resize_mode == "NEAREST" and _near_a_border(positions, nearest_rounding))
        ):
            raise NotModelled(
                "a Resize whose scale keeps a size, or puts a sample on the border of two pixels"
            )
        if resize_mode == "NEAREST":
            result = result.take(_ROUNDINGS[nearest_rounding](positions).astype(int), axis)
            continue
        lines = np.moveaxis(flushed(result), axis, -1).astype(np.float64)
        first, second = (lines[..., edge(positions).astype(int)] for edge in (np.floor, np.ceil))
        result = np.moveaxis(first + positions % 1 * (second - first), -1, axis)
    return result


def _near_a_border(positions: Array, rounding: str) -> bool:
    """Then the GPU's own roundings decide."""
    below, above = (_ROUNDINGS[rounding](positions * factor) for factor in (1 - 1e-6, 1 + 1e-6))
    return bool((below != above)[positions < positions.max()].any())


def _scaled(x: Array, scales: tuple[float, ...]) -> tuple[float, ...]:
    sizes = np.multiply(x.shape, scales)
    if (np.isclose(sizes, sizes.round(), 1e-6, 0) & (sizes % 1 > 0)).any():
        raise NotModelled("a Resize whose scales give a whole size but for their rounding")
    return tuple(sizes.tolist())
