"""NVIDIA does not say what ELU, SELU and SOFTPLUS make of NaN or of an overflow, so these spell it out."""

from converters.registry import Attrs
from converters.terms import Term
from converters.unary import unary_op
from reference.errors import Unsupported

_SEAMLESS = 17
"""From here on, log(1 + exp(u)) is u in fp32."""


def _elu(x: Term, alpha: float, width: float = 1) -> Term:
    below = x.binary("MIN", 0)
    curve = (below if width == 1 else below / width).unary("EXP") - 1
    return x.binary("MAX", 0) + curve * alpha + x.nan_or_zero()


def _celu(x: Term, attrs: Attrs) -> Term:
    x.ctx.require(attrs["alpha"] != 0, "alpha must not be 0")
    return _elu(x, attrs["alpha"], width=attrs["alpha"])


def _bend(u: Term) -> Term:
    """What log(1 + exp(u)) has above max(u, 0). It cannot overflow, and keeps a NaN."""
    return ((0 - abs(u)).unary("EXP") + 1).unary("LOG")


def _softplus(x: Term, beta: float, threshold: float) -> Term:
    if not beta:
        raise Unsupported("a beta of 0 divides by zero")
    u, toward_x = x if beta == 1 else x * beta, "MAX" if beta > 0 else "MIN"
    bend = _bend(u) if beta == 1 else _bend(u) / beta
    if threshold >= _SEAMLESS:
        return x.binary(toward_x, 0) + bend
    is_linear = (u - threshold).is_positive()
    if threshold >= 0:
        return x.binary(toward_x, 0) + bend * (1 - is_linear)
    # The bound lies in the other branch, and keeps an infinity there from meeting the factor 0.
    return x.binary(toward_x, 2 * threshold / beta) * is_linear + bend * (1 - is_linear)


def _mish(x: Term, attrs: Attrs) -> Term:
    return x * _softplus(x, 1, attrs["threshold"]).activation("TANH")


unary_op("elu", lambda x, attrs: _elu(x, attrs["alpha"]), in_fp32=True)
unary_op("celu", _celu, in_fp32=True)
unary_op("selu", lambda x, attrs: _elu(x, attrs["alpha"]) * attrs["scale"], in_fp32=True)
unary_op("softplus", lambda x, attrs: _softplus(x, attrs["beta"], attrs["threshold"]), in_fp32=True)
unary_op("logsigmoid", lambda x, attrs: x.binary("MIN", 0) - _bend(x), in_fp32=True)
unary_op("mish", _mish, in_fp32=True)
