from collections.abc import Iterator
from dataclasses import replace

from reference.accuracy import Close, Holds, Outcome
from reference.catalogue import catalogue, operator
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput
from reference.ops.matmul import matmul_v2


def _rule(outcome: Outcome) -> Iterator[Close | Holds]:
    matmul = catalogue()["matmul_v2"]
    return matmul.rule(replace(outcome, attrs=matmul.with_defaults({})))


@operator(inputs=("X", "Y"), dtypes=FLOATS, rule=_rule)
def bmm(x: Array, y: Array) -> Array:
    """The products of two stacks of matrices, which do not broadcast."""
    if x.ndim != 3 or y.ndim != 3 or len(x) != len(y):
        raise InvalidInput(f"{list(x.shape)} and {list(y.shape)} are not two stacks of as many matrices")
    return matmul_v2(x, y)
