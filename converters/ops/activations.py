import math

from converters.registry import Attrs
from converters.terms import NUMBERS, Term
from converters.unary import unary_op


def _clipped(x: Term, high: float) -> Term:
    return x.activation("CLIP", alpha=0, beta=high)


def _sigmoid(x: Term) -> Term:
    """TensorRT 8.5's own is (1 + tanh(x / 2)) / 2 with a fast tanh, which loses a small result."""
    return x.like(1) / ((0 - x).unary("EXP") + 1)


def _leaky_relu(x: Term, attrs: Attrs) -> Term:
    """The layer takes a negative subnormal for zero, and passes it on unscaled."""
    return x.activation("LEAKY_RELU", alpha=attrs["alpha"]).flushed()


def _hard_sigmoid(x: Term, attrs: Attrs) -> Term:
    line: Term = x * attrs["slope"] + attrs["offset"]
    return _clipped(line, 1) + line.nan_or_zero()


def _hard_swish(x: Term, attrs: Attrs) -> Term:
    """The gate shrinks before it meets x, so that a large x does not overflow."""
    return x * (_clipped(x + 3, 6) * (1 / 6))


def _gelu(x: Term, attrs: Attrs) -> Term:
    if attrs["approximate"]:  # (1 + tanh u) / 2 is sigmoid(2 u), which a GPU computes more closely.
        return x * _sigmoid((x + x * x * x * 0.044715) * math.sqrt(8 / math.pi))
    return x * ((x * math.sqrt(0.5)).unary("ERF") * 0.5 + 0.5)


def _as_float(x: Term) -> Term:
    return x if x.is_float else x.cast("float32")


unary_op("relu", lambda x, attrs: x.at_least(0))  # Paddle's turns NaN into 0, and RELU may not.
unary_op("relu6", lambda x, attrs: _clipped(x, 6) + x.nan_or_zero())
unary_op("leaky_relu", _leaky_relu)
unary_op("sigmoid", lambda x, attrs: _sigmoid(x), in_fp32=True)
unary_op("tanh", lambda x, attrs: x.activation("TANH"))
unary_op("silu", lambda x, attrs: x * _sigmoid(x), in_fp32=True)
unary_op("gelu", _gelu, in_fp32=True)
unary_op("hard_sigmoid", _hard_sigmoid, in_fp32=True)
unary_op("hard_swish", _hard_swish, in_fp32=True)
unary_op("exp", lambda x, attrs: _as_float(x).unary("EXP"), NUMBERS)
unary_op("log", lambda x, attrs: _as_float(x).unary("LOG"), NUMBERS)
unary_op("sqrt", lambda x, attrs: x.unary("SQRT"))
unary_op("abs", lambda x, attrs: abs(x), NUMBERS)
unary_op("floor", lambda x, attrs: x.unary("FLOOR") if x.is_float else x, NUMBERS)
