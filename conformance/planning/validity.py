"""Whether a row makes an engine worth building, and how many TensorRTs or converters could run it."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conformance.planning.record import DTYPE, SHAPE, SHAPE_MODE, NotApplicable, Row
from conformance.planning.rows import BATCH_AXIS, Setup, at_opt, setup_of
from reference.accuracy import Outcome
from reference.errors import InvalidInput, Unsupported
from reference.judging import decisive_checks, first_fault, misfit
from reference.sizes import TooLarge

NEWER_DTYPES = ("bf16", "int64")
"""TensorRT 8 lacks these, and later versions lack implicit batch."""
FOREIGN_DTYPES = ("fp64", "int8")
"""No TensorRT has these."""
FP16_INTEGERS = 2048
MAX_ELEMENTS = 700_000
"""Of one tensor of a planned row. The sizes of models are spelled out."""


class Planned(NamedTuple):
    row: Row
    uses_batch_axis: bool = False

    @property
    def setup(self) -> Setup:
        setup = setup_of(self.row)
        return replace(setup, shape=f"{setup.shape}_{BATCH_AXIS}") if self.uses_batch_axis else setup

    @property
    def caveats(self) -> int:
        """The reasons for which it may be `unsupported`, and so show nothing."""
        return caveats_of(self.row) + self.uses_batch_axis


def caveats_of(row: Row) -> int:
    dtype, is_implicit = row.labels[DTYPE], row[SHAPE_MODE] == "implicit"
    reasons = [dtype in NEWER_DTYPES + FOREIGN_DTYPES, is_implicit, is_implicit and dtype == "bool"]
    return sum(reasons) + (not row.record.portable(row))


def checked(row: Row) -> Planned | None:
    """None unless the reference takes the row at every point of its profile."""
    try:
        setup = setup_of(row)
        _require_own_engine(row, setup)
        row.require(all(math.prod(each.shapes.high) <= MAX_ELEMENTS for each in setup.spec.inputs.values()))
        outputs = {}
        for point in setup.points:
            inputs = setup.case(point, setup.kinds[0]).inputs(0)
            outputs[point] = row.record.reference(inputs, setup.spec.attrs)
            row.require(all(each.size <= MAX_ELEMENTS for each in outputs[point].values()))
        # An engine has one rank for each output.
        row.require(len({tuple(each.ndim for each in found.values()) for found in outputs.values()}) == 1)
    except (NotApplicable, InvalidInput, Unsupported, TooLarge):
        return None
    return Planned(row, row[SHAPE_MODE] == "implicit" and not _keeps_samples_apart(row, setup))


def _require_own_engine(row: Row, setup: Setup) -> None:
    """It must be one that some TensorRT could be asked for, and not a static one under another name."""
    fed = [each for each in setup.spec.inputs.values() if not each.weights]
    for span in (each.values or each.shapes for each in fed):
        row.require(all(low <= opt <= high for low, opt, high in zip(*span, strict=True)))
    row.require(len(row.shape) == row.rank)  # This raises for a shape that the rank cannot have.
    shapes = [each.shapes.opt for each in setup.spec.inputs.values()]
    shapes += [] if row.record.reference.required_inputs else [at_opt(row.shape)]  # It is the output's.
    longest = max((size for shape in shapes for size in shape), default=0)
    row.require(longest > FP16_INTEGERS or not row.labels[SHAPE].startswith("long"))
    row.require(row.labels[SHAPE] != "free" or row[SHAPE_MODE] == "dynamic")
    if row[SHAPE_MODE] == "dynamic":
        row.require(any(-1 in each.dims for each in fed))
    if row[SHAPE_MODE] == "implicit":
        row.require(all(each.dims and each.shapes.low[0] and not each.values for each in fed))
        row.require(len({tuple(point[0] for point in each.shapes) for each in fed}) == 1)
        row.require(not {each.dtype for each in fed} & {"bfloat16", "int64", "float64", "int8"})


@np.errstate(all="ignore")
def _keeps_samples_apart(row: Row, setup: Setup) -> bool:
    """Whether it works along another axis, and the first or last sample alone gives that of each output."""
    op, spec = row.record.reference, setup.spec
    inputs = setup.case("max", setup.kinds[0]).inputs(0)
    fed = [name for name, each in spec.inputs.items() if not each.weights]
    whole, batch = op(inputs, spec.attrs), len(inputs[fed[0]])
    try:
        row.require(batch > 1 and all(each.shape[:1] == (batch,) for each in whole.values()))
        row.require(not row.record.along or row.own_axis)
        for sample in (slice(1), slice(-1, None)):
            alone = inputs | {name: inputs[name][sample] for name in fed}
            got, want = {name: each[sample] for name, each in whole.items()}, op(alone, spec.attrs)
            row.require(
                not misfit(got, want)
                and not first_fault(decisive_checks(op.rule, Outcome(got, want, alone, spec.full_attrs), ()))
            )
    except (NotApplicable, InvalidInput, Unsupported):
        return False
    return True
