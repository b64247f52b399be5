from converters.registry import Attrs
from converters.terms import NUMBERS, Term, widened
from converters.unary import unary_op


def _sign(x: Term, attrs: Attrs) -> Term:
    """NVIDIA does not say what SIGN makes of NaN. The sum is 0 for 0, and else at least 1 in size."""
    if not x.is_float:
        return x.clamp(-1, 1)
    return (x.unary("CEIL") + x.unary("FLOOR")).activation("TANH").unary("ROUND")


def _round(x: Term, attrs: Attrs) -> Term:
    decimals = attrs["decimals"]

    def shifted(wide: Term) -> Term:
        power = wide.like(10.0 ** abs(decimals))
        return (
            (wide * power).unary("ROUND") / power if decimals > 0 else (wide / power).unary("ROUND") * power
        )

    if not x.is_float:
        return x
    return widened(shifted, x) if decimals else x.unary("ROUND")


unary_op("ceil", lambda x, attrs: x.unary("CEIL") if x.is_float else x, NUMBERS)
unary_op("round", _round, NUMBERS)
unary_op("sign", _sign, NUMBERS, in_fp32=True)
