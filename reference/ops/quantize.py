"""Paddle keeps a quantised tensor as floats that hold its levels.

Its kernels read neither ZeroPoint, qmin nor bit_length: qmax alone sets the levels. InAccum, InState and
moving_rate are for training.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.catalogue import operator
from reference.dtypes import Array
from reference.errors import InvalidInput, Unsupported
from reference.quantizing import grid_of

_SIGNATURE: dict[str, Any] = {
    "inputs": ("X", "Scale", "ZeroPoint", "InAccum", "InState"),
    "outputs": ("Y",),
    "weight_inputs": ("Scale", "ZeroPoint", "InAccum", "InState"),
    "moves_data": lambda attrs: attrs["only_observer"],
}


def _quantize_rule(outcome: Outcome) -> Iterator[Close]:
    """Exact, but next to a tie, unless the step is a power of 2. NaN may stay, or take any level."""
    a, x, got, want = outcome.attrs, outcome.inputs["X"], outcome.got["Y"], outcome.want["Y"]
    if a["only_observer"]:
        return exact(outcome)
    with np.errstate(all="ignore"):
        grid = grid_of(x, outcome.inputs["Scale"], a["quant_axis"], a["qmax"], a["round_type"])
        levels = grid.between(*grid.right_levels(x))
    if not (is_nan := np.isnan(x)).any():
        return iter(
            [Close("Y", got, want, zeros_tie=True, also=[(each.astype(x.dtype), None) for each in levels])]
        )
    slack = np.asarray(is_nan * (a["qmax"] + 1.0))
    also = [(each.astype(x.dtype), slack) for each in (*levels, np.where(is_nan, 0, want))]
    return iter([Close("Y", got, want, zeros_tie=True, slack=slack, also=also)])


def _dequantize_rule(outcome: Outcome) -> Iterator[Close]:
    """A product and a quotient, in either order."""
    return exact(outcome) if outcome.attrs["only_observer"] else arithmetic(outcome, ulps=2)


def _validate(quant_axis: int, bit_length: int) -> None:
    if quant_axis not in (-1, 0, 1):
        raise InvalidInput(f"quant_axis must be 0, 1 or -1, not {quant_axis}")
    if not 1 <= bit_length <= 16:
        raise InvalidInput(f"bit_length must be from 1 to 16, not {bit_length}")


@operator(dtypes=("float32", "float16"), rule=_quantize_rule, **_SIGNATURE)
def quantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array,
    accumulated: Array | None = None,
    state: Array | None = None,
    *,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int = -128,
    qmax: int = 127,
    round_type: int = 0,
    is_test: bool = True,
    only_observer: bool = False,
    moving_rate: float = 0.9,
) -> Array:
    """The level nearest to x * qmax / scale. A quant_axis of -1 has one scale for the whole tensor."""
    _validate(quant_axis, bit_length)
    if scale.dtype != x.dtype:
        raise InvalidInput(f"Scale is {scale.dtype}, and X is {x.dtype}")
    grid = grid_of(x, scale, quant_axis, qmax, round_type)
    if not is_test:
        raise Unsupported("training mode (is_test=false) finds a scale of its own")
    return x if only_observer else grid.levels(x).astype(x.dtype)


@operator(dtypes=("float32", "float16", "float64", "int8"), rule=_dequantize_rule, **_SIGNATURE)
def dequantize_linear(
    x: Array,
    scale: Array,
    zero_point: Array,
    accumulated: Array | None = None,
    state: Array | None = None,
    *,
    quant_axis: int = 0,
    bit_length: int = 8,
    qmin: int = -128,
    qmax: int = 127,
    round_type: int = 0,
    is_test: bool = True,
    only_observer: bool = False,
    moving_rate: float = 0.9,
) -> Array:
    """x * scale / qmax, in the scale's dtype."""
    _validate(quant_axis, bit_length)
    if scale.dtype.name not in ("float32", "float16", "float64"):
        raise InvalidInput(f"Scale must be a float, not {scale.dtype}")
    grid = grid_of(x, scale, quant_axis, qmax, round_type)
    return x if only_observer else np.asarray(x.astype(scale.dtype) * grid.step).astype(scale.dtype)
