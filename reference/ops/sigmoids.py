"""erf, and the activations that are built on tanh."""

import math

import numpy as np

from reference.dtypes import Array
from reference.pointwise import TINY, Terms, pointwise, tanh_error, underflow

_erf = np.vectorize(math.erf, [np.float64])


# CUDA's erff is off by 2 ULPs. A kernel may take a rational fit, as Paddle's does on a CPU: that is off by 7.
@pointwise(ulps=8, slack=underflow)
def erf(x: Array) -> Array:
    return np.asarray(_erf(x))


def _tanh_shrink_slack(terms: Terms) -> Array:
    """The difference cancels, and leaves tanh's error. A 16-bit kernel may also round tanh to the dtype."""
    return np.asarray(tanh_error(terms.x) + terms.eps / 2 * abs(np.tanh(terms.x)))


@pointwise(ulps=1, slack=_tanh_shrink_slack)
def tanh_shrink(x: Array) -> Array:
    return np.asarray(x - np.tanh(x))


def _stanh_slack(terms: Terms) -> Array:
    """tanh's error, scaled. A kernel may round both factors to the dtype, and flush the first product."""
    argument = terms.attrs["scale_a"] * terms.x
    share = np.where(abs(argument) < TINY, 1, terms.eps)
    return np.asarray(abs(terms.attrs["scale_b"]) * tanh_error(argument) + share * abs(terms.out))


@pointwise(ulps=1, slack=_stanh_slack)
def stanh(x: Array, *, scale_a: float = 0.67, scale_b: float = 1.7159) -> Array:
    return np.asarray(scale_b * np.tanh(scale_a * x))
