import math
import re
import string
from collections.abc import Iterator, Sequence

import ml_dtypes
import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.catalogue import operator
from reference.dot_products import dot_slack, magnitudes, partial_sums, quantum_of
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput, Unsupported
from reference.ops.reductions import sum_slack
from reference.sizes import require_size
from reference.slots import grouped

_TERM = re.compile(r"[a-z]*(\.\.\.)?[a-z]*")


def _labels(equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """One for each axis of each operand, and of the output. Capitals stand for the axes of an ellipsis."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not arrow:
        right = "..." * ("..." in left) + "".join(
            each for each in string.ascii_lowercase if left.count(each) == 1
        )
    if len(terms) != len(ranks) or not all(map(_TERM.fullmatch, [*terms, right])):
        raise InvalidInput(f"{equation!r} is no equation for {len(ranks)} operands")
    hidden = [rank - len(term.replace("...", "")) for term, rank in zip(terms, ranks, strict=True)]
    if any(count < 0 or (count and "..." not in term) for term, count in zip(terms, hidden, strict=True)):
        raise InvalidInput(f"{equation!r} does not suit the ranks {list(ranks)}")
    capitals = string.ascii_uppercase[: max(hidden)]
    inputs = [
        term.replace("...", capitals[len(capitals) - count :])
        for term, count in zip(terms, hidden, strict=True)
    ]
    output = right.replace("...", capitals)
    if set(output) - set("".join(inputs)) or ("..." in left and "..." not in right):
        raise InvalidInput(f"the output of {equation!r} has a new label, or lacks the ellipsis")
    return inputs, output


def _sizes(inputs: Sequence[str], operands: Sequence[Array]) -> dict[str, int]:
    """An axis of 1 broadcasts against the others of its label."""
    sizes: dict[str, int] = {}
    for label, size in zip("".join(inputs), (size for each in operands for size in each.shape), strict=True):
        if sizes.get(label, 1) == 1:
            sizes[label] = size
        elif size not in (1, sizes[label]):
            raise InvalidInput(f"the label {label} has the sizes {sizes[label]} and {size}")
    return sizes


def _rule(outcome: Outcome) -> Iterator[Close]:
    """That of a move, of reduce_sum or of matmul_v2, whichever it comes to.

    An operand may first be summed over the labels that it alone has, and that sum be rounded to its dtype.
    """
    operands, want = grouped(outcome.inputs)["Operands"], outcome.want["Out"]
    inputs, output = _labels(outcome.attrs["equation"], [each.ndim for each in operands])
    summed = [size for label, size in _sizes(inputs, operands).items() if label not in output]
    if len(operands) == 1 and not summed:
        return exact(outcome)
    with np.errstate(all="ignore"):
        total, count = einsum(list(map(magnitudes, operands)), **outcome.attrs), math.prod(summed)
        if len(operands) == 1:
            return arithmetic(outcome, 1, sum_slack(partial_sums(total, want, count), count, want.dtype))
        early_sums = sum(bool(set(own) - {*other, *output}) for own, other in (inputs, inputs[::-1]))
        rounded = early_sums * total * float(ml_dtypes.finfo(want.dtype).eps) / 2
        return arithmetic(outcome, 1, dot_slack(total, want, count, quantum_of(*operands)) + rounded)


@operator(inputs=("Operands",), list_inputs=("Operands",), dtypes=FLOATS, rule=_rule)
def einsum(operands: list[Array], *, equation: str = "") -> Array:
    """Multiply the operands by label, and sum over each label that the output lacks.

    A label that an operand repeats takes a diagonal. With no arrow, the output has those that occur once.
    """
    if len(operands) > 2:
        raise InvalidInput("the op takes one or two operands: paddle.einsum saves more as several ops")
    if (dtype := operands[0].dtype) != operands[-1].dtype:
        raise InvalidInput(f"the operands are {dtype} and {operands[-1].dtype}")
    inputs, output = _labels(equation, [each.ndim for each in operands])
    sizes = _sizes(inputs, operands)
    if len(set(output)) < len(output):
        raise Unsupported("the output repeats a label")
    require_size([sizes[label] for label in output])
    whole = [
        np.broadcast_to(x, [sizes[label] for label in term]) for x, term in zip(operands, inputs, strict=True)
    ]
    if len(whole) == 1 and set(output) == set(sizes):  # A move keeps every bit.
        return np.array(np.einsum(f"{inputs[0]}->{output}", whole[0].view(f"u{dtype.itemsize}"))).view(dtype)
    wide = (each.astype(np.float64) for each in whole)
    return np.asarray(np.einsum(f"{','.join(inputs)}->{output}", *wide)).astype(dtype)
