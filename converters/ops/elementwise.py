import functools

from converters.broadcasting import binary_op
from converters.terms import NUMBERS, Term, widened


def _layer(operation: str, x: Term, y: Term) -> Term:
    if x.dtype == "bool":
        return widened(functools.partial(_layer, operation), x, y)
    return x.binary(operation, y)


def _extreme(operation: str, x: Term, y: Term) -> Term:
    chosen = x.binary(operation, y)
    return chosen + x.nan_or_zero() + y.nan_or_zero() if x.is_float else chosen


binary_op("elementwise_add", functools.partial(_layer, "SUM"), (*NUMBERS, "bool"))
binary_op("elementwise_sub", functools.partial(_layer, "SUB"))
binary_op("elementwise_mul", functools.partial(_layer, "PROD"), (*NUMBERS, "bool"))
binary_op("elementwise_div", functools.partial(_layer, "DIV"), (*NUMBERS, "bool"))
binary_op("elementwise_min", functools.partial(_extreme, "MIN"))
binary_op("elementwise_max", functools.partial(_extreme, "MAX"))
