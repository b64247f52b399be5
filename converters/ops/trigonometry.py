from converters.unary import unary_op


def _one_layer(op: str) -> None:
    unary_op(op, lambda x, attrs: x.unary(op.upper()))


for _op in ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh"):
    _one_layer(_op)
