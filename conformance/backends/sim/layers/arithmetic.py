"""Layers that compute. Each result is correctly rounded, where a GPU's may be an approximation."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.backends.sim.layers.table import NotModelled, flushed, masked_axes, models, require, widened
from reference.dtypes import Array, is_float

_erf = np.vectorize(math.erf, [np.float64])


def _floor_divide(a: Array, b: Array) -> Any:
    if is_float(a.dtype):
        return np.floor(a / b)
    if not b.all():
        raise NotModelled("an integer division by zero")
    return a // b


def _divide(a: Array, b: Array) -> Any:
    return a / b if is_float(a.dtype) else _floor_divide(a - np.fmod(a, b), b)


def _power(a: Array, b: Array) -> Any:
    """Unless b is an int32, TensorRT 8 takes exp2(b log2 a), which lacks the special cases of C's pow."""
    is_int32 = (b == np.floor(b)) & (abs(b) < 2**31)
    is_lost = (a < 0) | ((a == 1) & ~np.isfinite(b))
    return np.where(is_lost & ~is_int32, np.nan, np.power(a, b))


def _exp(x: Array) -> Array:
    """Rounded to fp32, so that what cancels on a GPU cancels here."""
    return np.asarray(np.exp(x).astype(np.float32))


def _softplus(x: Array, alpha: float, beta: float) -> Any:
    """TensorRT 8 gave the formula up to a beta * x of 3.75, and x itself at 150, whatever alpha * beta."""
    u = beta * x
    if not math.isclose(alpha * beta, 1, rel_tol=2**-22) and ((u > 3.75) & (u < 150)).any():
        raise NotModelled("where a SOFTPLUS whose alpha is not 1 / beta starts to pass x on")
    total = _exp(u) + np.float32(1)
    return np.where(np.isinf(total), x, alpha * np.log(_precise(total)))


_ARITHMETIC: dict[str, Callable[[Array, Array], Any]] = {
    "SUM": np.add,
    "SUB": np.subtract,
    "PROD": np.multiply,
    "DIV": _divide,
    "FLOOR_DIV": _floor_divide,
    "POW": _power,
}
_COMPARISONS: dict[str, Callable[[Array, Array], Any]] = {
    # Where either operand is NaN, the second one wins.
    "MAX": lambda a, b: np.where(flushed(a) > flushed(b), a, b),
    "MIN": lambda a, b: np.where(flushed(a) < flushed(b), a, b),
    "AND": np.logical_and,
    "OR": np.logical_or,
    "XOR": np.logical_xor,
    "EQUAL": np.equal,
    "GREATER": np.greater,
    "LESS": np.less,
}
_UNARY: dict[str, Callable[[Array], Any]] = {
    "ABS": np.abs,
    "NEG": np.negative,
    "SIGN": np.sign,
    "CEIL": np.ceil,
    "FLOOR": np.floor,
    "ROUND": np.rint,
    "RECIP": np.reciprocal,
    "SQRT": np.sqrt,
    "EXP": np.exp,
    "LOG": np.log,
    "ERF": _erf,
    "SIN": np.sin,
    "COS": np.cos,
    "TAN": np.tan,
    "SINH": np.sinh,
    "COSH": np.cosh,
    "ASIN": np.arcsin,
    "ACOS": np.arccos,
    "ATAN": np.arctan,
    "ASINH": np.arcsinh,
    "ACOSH": np.arccosh,
    "ATANH": np.arctanh,
    "NOT": np.logical_not,
    "ISINF": np.isinf,
    "ISNAN": np.isnan,
}
_ACTIVATIONS: dict[str, Callable[[Array, float, float], Any]] = {
    "RELU": lambda x, alpha, beta: np.where(x > 0, x, 0),
    "LEAKY_RELU": lambda x, alpha, beta: np.where(x >= 0, x, alpha * x),
    "CLIP": lambda x, alpha, beta: np.fmax(alpha, np.fmin(beta, x)),
    "HARD_SIGMOID": lambda x, alpha, beta: np.nan_to_num(alpha * x + beta).clip(0, 1),
    "SIGMOID": lambda x, alpha, beta: flushed((1 / (1 + np.exp(-x))).astype(np.float32)),
    "TANH": lambda x, alpha, beta: np.tanh(x),
    "SCALED_TANH": lambda x, alpha, beta: alpha * np.tanh(beta * x),
    "ELU": lambda x, alpha, beta: np.where(x >= 0, x, alpha * (_exp(x) - 1)),
    "SELU": lambda x, alpha, beta: beta * np.where(x > 0, x, alpha * (_exp(x) - 1)),
    "SOFTSIGN": lambda x, alpha, beta: x / (1 + abs(x)),
    "SOFTPLUS": _softplus,
    "THRESHOLDED_RELU": lambda x, alpha, beta: np.where(x > alpha, x, 0),
    "GELU_ERF": lambda x, alpha, beta: x / 2 * (1 + _erf(x / math.sqrt(2))),
    "GELU_TANH": lambda x, alpha, beta: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
}
_REDUCTIONS: dict[str, np.ufunc] = {
    "SUM": np.add,
    "AVG": np.add,
    "PROD": np.multiply,
    "MAX": np.fmax,
    "MIN": np.fmin,
}


def _precise(x: Array) -> Array:
    """In fp64, NumPy's functions round to the same fp32 on every CPU."""
    return x.astype(np.float64) if is_float(x.dtype) else x


def _require_broadcast(layer: str, *operands: Array) -> None:
    shapes = {each.shape for each in operands}
    if len(shapes) > 1:
        agree = all(len(set(sizes) - {1}) <= 1 for sizes in zip(*shapes, strict=True))
        require(agree, f"{layer} cannot broadcast {sorted(shapes)}")


@models("ElementWise", op=_ARITHMETIC | _COMPARISONS)
def elementwise(a: Array, b: Array, *, op: str) -> Any:
    _require_broadcast("ElementWise", a, b)
    if op in _COMPARISONS:
        return _COMPARISONS[op](a, b)
    return flushed(_ARITHMETIC[op](widened(flushed(a)), widened(flushed(b))).astype(a.dtype))


@models("Select")
def select(condition: Array, then: Array, otherwise: Array) -> Array:
    _require_broadcast("Select", condition, then, otherwise)
    return np.where(condition, then, otherwise)


@models("Unary", op=_UNARY)
def unary(x: Array, *, op: str) -> Any:
    return _UNARY[op](_precise(x))


@models("Activation", type=_ACTIVATIONS)
def activation(x: Array, *, type: str, alpha: float, beta: float) -> Any:
    result = _ACTIVATIONS[type](_precise(x if type == "TANH" else flushed(x)), alpha, beta)
    return np.where(flushed(x) == 0, x, result) if type == "LEAKY_RELU" else result


@models("ParametricReLU")
def parametric_relu(x: Array, slopes: Array) -> Any:
    fits = all(count in (1, size) for size, count in zip(x.shape, slopes.shape, strict=True))
    require(fits, f"ParametricReLU cannot broadcast {list(slopes.shape)} to {list(x.shape)}")
    return np.where(x >= 0, x, _precise(slopes) * _precise(x))


@models("Reduce", op=_REDUCTIONS)
def reduce(x: Array, *, op: str, axes: int, keep_dims: bool) -> Any:
    listed = masked_axes(axes)
    count = math.prod(x.shape[axis] for axis in listed)
    if not count and (op in ("MAX", "MIN") or (op == "AVG" and not is_float(x.dtype))):
        raise NotModelled(f"a Reduce by {op} of no elements")
    if op == "AVG" and x.dtype == np.int64:
        raise NotModelled("a Reduce by AVG of int64")
    if x.dtype == np.int32:
        reach = _REDUCTIONS["PROD" if op == "PROD" else "SUM" if op in ("SUM", "AVG") else "MAX"]
        if (reach.reduce(abs(x.astype(np.float64)), listed) > 2**24).any():
            raise NotModelled("a Reduce of int32 beyond 2^24, which TensorRT 8 rounds as a float")
    result = _REDUCTIONS[op].reduce(_precise(x), listed, keepdims=keep_dims)
    return result / count if op == "AVG" else result


@models("Scale", mode=["UNIFORM", "CHANNEL", "ELEMENTWISE"])
def scale(x: Array, *, mode: str, channel_axis: int, scale: Array, shift: Array, power: Array) -> Array:
    """(x * scale + shift) ^ power, with the weights in x's type and one rounding."""
    covered = {"UNIFORM": 0, "CHANNEL": 1, "ELEMENTWISE": x.ndim}[mode]
    shape = [size if axis < covered else 1 for axis, size in enumerate(x.shape[channel_axis:])]

    def spread(weights: Array, default: float) -> Array:
        require(weights.size in (0, math.prod(shape)), f"{weights.size} Scale weights for {list(x.shape)}")
        return _precise(weights.astype(x.dtype)).reshape(shape) if weights.size else np.array(default)

    result = _precise(flushed(x)) * spread(scale, 1) + spread(shift, -0.0)
    return flushed((result ** spread(power, 1) if power.size else result).astype(x.dtype))
