from collections.abc import Iterator
from typing import Any

import numpy as np

from reference.broadcasting import aligned, binary
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput, Undefined
from reference.pointwise import TINY, Terms, pointwise, underflow


def _power(x: Array, y: Array) -> Any:
    """Floats follow C's pow. An integer to a negative power is 0, unless it is 1 or -1."""
    if is_float(x.dtype):
        # With one exponent NumPy takes short cuts, and sqrt(-inf) is not pow(-inf, 0.5).
        powers = np.power(*(np.array(each, ndmin=1) for each in np.broadcast_arrays(x, y)))
        # Whether these hold for a signalling NaN too depends on the CPU's vector instructions.
        return np.where((x == 1) | (y == 0), 1, powers.reshape(np.broadcast_shapes(x.shape, y.shape)))
    exponent = np.where(y < 0, y % 2, y)
    estimate, limit = np.power(x, exponent, dtype=np.float64), -float(np.iinfo(x.dtype).min)
    if ((exponent > 1) & ((estimate < -limit) | (estimate >= limit))).any():
        raise Undefined(f"a power overflows {x.dtype}")
    return np.where((y < 0) & (abs(x) != 1), 0, x**exponent)


def _power_error(terms: Terms, x: Array, y: Array) -> Array:
    """__powf is exp2(y log2 x), and log2 is off by 2^-22 or 2 ULPs. Repeated squaring does no worse."""
    error = 2 * terms.kernel_eps * abs(y) * (1 + abs(np.log2(abs(x))))
    return np.asarray(np.where(abs(x) == 1, 0, abs(terms.out) * error))


def _power_slack(terms: Terms) -> Array:
    return _power_error(terms, *aligned(terms.x, terms.inputs["Y"], terms.attrs["axis"]))


binary("pow", _power, ulps=2, slack=_power_slack)


def _exponent(terms: Terms) -> Array:
    return terms.inputs.get("FactorTensor", np.array(terms.attrs["factor"])).reshape(())


def _other_powers(terms: Terms) -> Iterator[Array]:
    """A kernel may round the exponent to the dtype, as Paddle's PowFunctor does.

    It may also take a square root, which makes NaN of -inf and keeps the sign of zero.
    """
    yield _power(terms.x, _exponent(terms).astype(terms.dtype).astype(np.float64))
    if abs(exponent := _exponent(terms)) == 0.5:
        root = np.sqrt(np.where(abs(terms.x) < TINY, terms.x * 0, terms.x))
        is_corner = np.isneginf(terms.x) | (root == 0)
        yield np.where(is_corner, root if exponent > 0 else 1 / root, terms.out)


@pointwise(
    "pow",
    inputs=("X", "FactorTensor"),
    dtypes=FLOATS + INTEGERS,
    ulps=2,
    slack=lambda t: _power_error(t, t.x, _exponent(t)) + underflow(t),
    also=_other_powers,
)
def power(x: Array, factor_tensor: Array | None = None, *, factor: float = 1.0) -> Array:
    if factor_tensor is not None and factor_tensor.size != 1:
        raise InvalidInput(f"FactorTensor must hold one number, not shape {list(factor_tensor.shape)}")
    exponent = factor if factor_tensor is None else factor_tensor.item()
    if not is_float(x.dtype) and (exponent % 1 or not 0 <= exponent < 2**31):
        raise Undefined(f"Paddle's CPU and GPU kernels disagree on an integer to the power {exponent}")
    return np.asarray(_power(x, np.array(exponent, x.dtype)))


@pointwise(ulps=2)  # A fast division.
def reciprocal(x: Array) -> Array:
    return np.asarray(1 / x)


@pointwise(ulps=6)  # sqrt's 4, and a fast division.
def rsqrt(x: Array) -> Array:
    return np.asarray(1 / np.sqrt(x))
