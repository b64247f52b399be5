from converters.registry import Attrs
from converters.terms import Term
from converters.unary import unary_op


def _stanh(x: Term, attrs: Attrs) -> Term:
    scaled: Term = x * attrs["scale_a"]
    return scaled.activation("TANH") * float(attrs["scale_b"])


unary_op("erf", lambda x, attrs: x.unary("ERF"))
unary_op("tanh_shrink", lambda x, attrs: x - x.activation("TANH"), in_fp32=True)
unary_op("stanh", _stanh, in_fp32=True)
