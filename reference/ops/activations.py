"""Functions of one element. The errors of the GPU's intrinsics are those that CUDA and PTX document."""

import math

import numpy as np

from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.pointwise import LOG_ERROR, SATURATED, TINY, Terms, exp_error, pointwise, tanh_error, underflow

_erfc = np.vectorize(math.erfc, [np.float64])


@pointwise()
def relu(x: Array) -> Array:
    """NaN gives 0."""
    return np.where(x > 0, x, 0)


@pointwise()
def relu6(x: Array, *, threshold: float = 6.0) -> Array:
    """NaN stays. Paddle takes `threshold`, and does not read it."""
    return x.clip(0, 6)


@pointwise(ulps=1, doubles=("alpha",))  # One product, whose factor a kernel may round to the dtype.
def leaky_relu(x: Array, *, alpha: float = 0.02) -> Array:
    return np.where(x < 0, alpha * x, x)


@pointwise("abs", dtypes=FLOATS + INTEGERS)
def absolute(x: Array) -> Array:
    """The smallest integer wraps to itself."""
    return abs(x)


@pointwise(dtypes=(*FLOATS, *INTEGERS, "int8"))
def floor(x: Array) -> Array:
    return np.floor(x) if is_float(x.dtype) else x


# A kernel may take x rsqrtf(x), as Paddle's does on a CPU. The 2 ULPs of rsqrtf may be twice as coarse.
@pointwise(ulps=4)
def sqrt(x: Array) -> Array:
    return np.asarray(np.sqrt(x))


def _of_any_number(function: np.ufunc, x: Array) -> Array:
    """Integers give float32."""
    if is_float(x.dtype):
        return np.asarray(function(x))
    return np.asarray(function(x.astype(np.float32), dtype=np.float64), np.float32)


@pointwise(ulps=2, slack=lambda t: exp_error(t.x, t) * t.out + underflow(t), dtypes=FLOATS + INTEGERS)
def exp(x: Array) -> Array:
    return _of_any_number(np.exp, x)


def _log_slack(terms: Terms) -> Array:
    """__logf is off by 2^-21.41 on [0.5, 2], and by 3 ULPs elsewhere."""
    return np.where((terms.x >= 0.5) & (terms.x <= 2), LOG_ERROR * terms.kernel_eps, 0)


@pointwise(ulps=3, slack=_log_slack, dtypes=FLOATS + INTEGERS)
def log(x: Array) -> Array:
    return _of_any_number(np.log, x)


@pointwise(ulps=1, slack=lambda t: tanh_error(t.x))
def tanh(x: Array) -> Array:
    return np.asarray(np.tanh(x))


def _sigmoid_slack(terms: Terms) -> Array:
    """The error of exp, by its share of 1 + exp(-x). A 16-bit kernel may take (1 + tanh(x / 2)) / 2."""
    value = sigmoid(terms.x)
    by_tanh = tanh_error(terms.x / 2) / 2 if terms.eps > terms.kernel_eps else 0
    return np.asarray(exp_error(terms.x, terms) * value * (1 - value) + by_tanh)


@pointwise(ulps=6, slack=_sigmoid_slack)  # 4 for exp's 2, whose ULP may be twice as coarse; sum; reciprocal.
def sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _silu_slack(terms: Terms) -> Array:
    """The sigmoid is scaled with its error, may be rounded to the dtype, and may be flushed."""
    flushed = np.where(abs(terms.out) < TINY * abs(terms.x), abs(terms.out), 0)
    return np.asarray(abs(terms.x) * _sigmoid_slack(terms) + terms.eps / 2 * abs(terms.out) + flushed)


@pointwise(ulps=7, slack=_silu_slack)
def silu(x: Array) -> Array:
    """-inf gives NaN."""
    return np.asarray(x * sigmoid(x))


def _gelu_argument(x: Array) -> Array:
    return np.asarray(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))


def _gelu_slack(terms: Terms) -> Array:
    """1 + erf cancels, so its error is absolute: erff's 2 ULPs, and the roundings of argument and sum.

    That is in fp32, as in Paddle. The error of a sum in fp16 would let the fit pass for the exact form.
    """
    error = np.where(abs(terms.x) < SATURATED * (1 + (terms.eps < 2**-30)), 2 * terms.kernel_eps, 0)
    if terms.attrs["approximate"]:
        # All of tanh's documented error would let the exact form pass for the fit. A GPU needs far less.
        error = error + tanh_error(_gelu_argument(terms.x)) / 8
    return np.asarray(abs(terms.x) / 2 * error)


@pointwise(ulps=1, slack=_gelu_slack)
def gelu(x: Array, *, approximate: bool = False) -> Array:
    """x times the normal distribution function, or a fit of it by tanh. -inf gives NaN."""
    return np.asarray(x / 2 * (1 + np.tanh(_gelu_argument(x)) if approximate else _erfc(-x / math.sqrt(2))))


def _hard_sigmoid_slack(terms: Terms) -> Array:
    """The sum may cancel, and leave the roundings of slope, product and offset. The flat parts have none."""
    product, offset = terms.attrs["slope"] * terms.x, terms.attrs["offset"]
    error = terms.eps * (abs(product) + abs(offset) / 2)
    return np.asarray(np.where(abs(product + offset - 0.5) <= 0.5 + error, error, 0))


@pointwise(ulps=1, slack=_hard_sigmoid_slack)
def hard_sigmoid(x: Array, *, slope: float = 0.2, offset: float = 0.5) -> Array:
    """NaN stays."""
    return np.asarray(np.clip(slope * x + offset, 0, 1))


def _hard_swish_slack(terms: Terms) -> Array:
    """Three roundings before the last. Computed as x (x / 6 + 1 / 2), the gate may also cancel."""
    cancelled = np.where(abs(terms.x) <= 3, terms.x**2 / 6, 0)
    return np.asarray(terms.eps * (1.5 * abs(terms.out) + cancelled))


@pointwise(ulps=1, slack=_hard_swish_slack)
def hard_swish(x: Array, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0) -> Array:
    """-inf gives NaN. Paddle takes the three attributes, and does not read them."""
    return np.asarray(x * (np.clip(x + 3, 0, 6) / 6))
