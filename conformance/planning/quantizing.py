"""What the records of quantised ops share: scales, data that meets their ties, and Paddle's calls."""

from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.cases.case import MIXED
from conformance.cases.data import Draw, of_kind
from conformance.planning.calls import Expression, paddle
from conformance.planning.record import DTYPE, Factor, Input, Row
from reference.dtypes import FLOATS, Array, bits
from reference.quantizing import FP8, Grid

E4M3 = 448
SCALES: Factor = {"": "calibrated", "exact": "exact", "dead": "dead"}
"""Any numbers, steps that are powers of 2, and the scale 0 of a channel that is all zeros."""
ACTIVATIONS = 32
"""The range that ordinary data is quantised to. It reaches twice as far."""
_BY_CHANNEL = (1, 0.5, 2)
"""Times the first channel's exact step."""


def scales(row: Row, kind: str, count: int, qmax: int, reach: float = ACTIVATIONS) -> Input:
    """`reach` is a power of 2, and about what the level 127 stands for."""
    if kind == "exact":
        numbers = [qmax * reach / 128 * _BY_CHANNEL[channel % 3] for channel in range(count)]
    else:
        numbers = [reach * 1.29 / (1 + channel * 0.618 % 1) for channel in range(count)]
    if (
        kind != "exact" and row.labels[DTYPE] == MIXED
    ):  # Or rounding may make a step a power of 2 for the rule alone.
        numbers = np.array(numbers, np.float16).tolist()
    if kind == "dead" and count:
        numbers[count // 2] = 0.0
    return Input([count], row[DTYPE] if row[DTYPE] in FLOATS else "float32", values=numbers)


def _ties(draw: Draw) -> Array:
    """Halfway between the levels of an exact scale, and past the last ones. `round` has the smallest only."""
    qmax = draw.attrs["qmax"]
    steps = [0.5, 2.5, 1.5, 3.5]
    if qmax in FP8:
        steps = [4.25, 0.5, 4.75, 2.5, 2**-10, 3 * 2**-10, 17, 19, 400, 432]
    steps += [qmax + 0.5, qmax - 0.5, qmax + 1.5, 3 * qmax, qmax // 2 + 0.5, qmax // 2 + 1.5]
    ties = draw.among(
        [sign * each for each in steps[: 4 if draw.kind == "round" else None] for sign in (1, -1)]
    )
    by_channel = np.take(_BY_CHANNEL, draw.below(3 if draw.attrs.get("quant_axis", -1) >= 0 else 1))
    return np.asarray(ties * by_channel * ACTIVATIONS / 128, draw.dtype)


def activations(draw: Draw) -> Array:
    """`adjacent` is one float to either side of a tie."""
    if draw.dtype.kind != "f" or draw.kind not in ("ties", "round", "adjacent"):
        return of_kind(draw)
    ties = _ties(draw)
    return draw.from_bits(bits(ties) + 2 * draw.below(2) - 1) if draw.kind == "adjacent" else ties


def quantize_call(name: str, a: Any, x: Any, scale: Any, zero_point: Any, *running: Any) -> Expression:
    """As paddle.nn.quant's layers call it. It insists on the running figures, which it does not read."""
    attrs = a.quant_axis, a.bit_length, a.qmin, a.qmax, a.round_type, a.is_test, a.only_observer
    call = getattr(paddle._C_ops, name)(x, scale, zero_point, *(each or scale for each in running), *attrs)
    return Expression(f"{call.source}[0]")


def fp8_quirk(grids: Callable[..., list[tuple[Array, Grid]]]) -> dict[str, Callable[..., bool]]:
    def is_met(*arguments: Any) -> bool:
        sizes = (abs(grid.in_steps(x)) for x, grid in grids(*arguments) if grid.is_fp8 and grid.qmax == E4M3)
        return any(((each > 464) & (each < 480)).any() for each in sizes)

    return {"a number between 464 and 480 steps becomes NaN in FP8, though larger ones saturate": is_met}
