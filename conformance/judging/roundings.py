"""What TensorRT may do under the FP16 flag: it picks each layer's precision apart."""

import contextlib
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from reference.catalogue import Op
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Unsupported
from reference.judging import Rounding, in_fp16, misfit, rounded

MAX_INPUTS = 5
"""Only ops that join tensors have more, and there a rounded input comes to rounded outputs."""


def roundings_of(op: Op, inputs: Tensors, attrs: Mapping[str, Any], want: Tensors) -> Iterator[Rounding]:
    """All in fp16 comes first, as the usual one. A rounded scale may give another shape, which is wrong."""
    with contextlib.suppress(InvalidInput, Unsupported):
        halves = in_fp16(op.with_fp16(in_fp16(inputs), attrs))
        if not misfit(halves, in_fp16(want), op.open_ended):
            yield Rounding(None, halves)
    yield Rounding((), want)
    changed = [
        name for name, each in rounded(inputs, inputs).items() if each.tobytes() != inputs[name].tobytes()
    ]
    for count in range(len(changed) if len(changed) <= MAX_INPUTS else 0):
        for names in itertools.combinations(changed, count + 1):
            with contextlib.suppress(InvalidInput, Unsupported):
                outputs = op(rounded(inputs, names), attrs)
                if not misfit(outputs, want, op.open_ended):
                    yield Rounding(names, outputs)
