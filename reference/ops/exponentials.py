"""Activations that are built on exp. As in Paddle's kernels, 1 + exp(x) and exp(x) - 1 may lose digits."""

from collections.abc import Iterator

import numpy as np

from reference.dtypes import Array
from reference.errors import InvalidInput
from reference.pointwise import LOG_ERROR, TINY, Terms, exp_error, pointwise, tanh_error


def _elu_slack(terms: Terms, factor: float, argument: Array, argument_ulps: int = 0) -> Array:
    """Of factor (exp(argument) - 1): the error of exp and of its product, which the difference keeps.

    Beside that there are two roundings, and a kernel may round the factor to the dtype.
    """
    ulps = 2.5 + argument_ulps * abs(argument).clip(max=750)
    kept = abs(factor) * np.exp(argument) * (ulps * terms.kernel_eps + exp_error(argument, terms))
    return np.asarray(np.where(terms.x < 0, kept + (terms.kernel_eps + terms.eps / 2) * abs(terms.out), 0))


@pointwise(slack=lambda t: _elu_slack(t, t.attrs["alpha"], t.x), ulps=1)
def elu(x: Array, *, alpha: float = 1.0) -> Array:
    return np.where(x < 0, alpha * np.expm1(x), x)


@pointwise(slack=lambda t: _elu_slack(t, t.attrs["alpha"], t.x / t.attrs["alpha"], argument_ulps=2), ulps=1)
def celu(x: Array, *, alpha: float = 1.0) -> Array:
    if not alpha:
        raise InvalidInput("alpha must not be 0")
    return np.where(x < 0, alpha * np.expm1(x / alpha), x)


@pointwise(slack=lambda t: _elu_slack(t, t.attrs["scale"] * t.attrs["alpha"], t.x), ulps=1)
def selu(x: Array, *, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Array:
    """Paddle's Python asks for a scale above 1 and an alpha from 0 on. Its operator takes any."""
    return np.asarray(scale * np.where(x < 0, alpha * np.expm1(x), x))


def _log_of_sum(u: Array) -> Array:
    """log(1 + exp(u))"""
    return np.asarray(np.logaddexp(u, 0))


def _log_of_sum_error(u: Array, terms: Terms) -> Array:
    """log's error and the sum's rounding, and exp's error by its share of the sum, with u's own rounding.

    Where the sum rounds to 1, no more than the result can be lost.
    """
    value, eps = _log_of_sum(u), terms.kernel_eps
    of_exp = (2 * eps + exp_error(2 * u, terms)) / (1 + np.exp(-u))
    return np.where(value < eps / 4, 2 * value, (LOG_ERROR + 0.5) * eps + 3 * eps * value + of_exp)


def _softplus_slack(terms: Terms) -> Array:
    """The division by beta may be a fast one, or a product with a rounded reciprocal."""
    beta = terms.attrs["beta"]
    error = _log_of_sum_error(beta * terms.x, terms) / abs(beta) + 2 * terms.kernel_eps * abs(terms.out)
    return np.where(terms.out == terms.x, 2 * terms.kernel_eps * abs(terms.out), error)


def _either_branch(terms: Terms) -> Iterator[Array]:
    """Where rounding or flushing beta x decides on which side of the threshold it lies."""
    beta, threshold = terms.attrs["beta"], terms.attrs["threshold"]
    gap = abs(beta * terms.x - threshold)
    is_open = (gap > 0) & (gap < 2 * terms.kernel_eps * abs(threshold) + TINY)
    for branch in (terms.x, _log_of_sum(beta * terms.x) / beta):
        yield np.where(is_open, branch, terms.out)


@pointwise(ulps=1, slack=_softplus_slack, also=_either_branch, doubles=("beta", "threshold"))
def softplus(x: Array, *, beta: float = 1.0, threshold: float = 20.0) -> Array:
    return np.where(beta * x > threshold, x, _log_of_sum(beta * x) / beta)


@pointwise(ulps=1, slack=lambda t: _log_of_sum_error(-t.x, t))
def logsigmoid(x: Array) -> Array:
    return -_log_of_sum(-x)


def _mish_slack(terms: Terms) -> Array:
    """x scales the error of softplus, by the slope of tanh, and tanh's own, which may be rounded too."""
    inner = softplus(terms.x, threshold=terms.attrs["threshold"])
    of_inner = _log_of_sum_error(terms.x, terms)
    error = of_inner / np.cosh(inner) ** 2 + tanh_error(abs(inner) + of_inner)
    return np.asarray(abs(terms.x) * error + terms.eps / 2 * abs(terms.out))


@pointwise(ulps=1, slack=_mish_slack)
def mish(x: Array, *, threshold: float = 20.0) -> Array:
    """-inf gives NaN."""
    return np.asarray(x * np.tanh(softplus(x, threshold=threshold)))
