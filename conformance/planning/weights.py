"""Weights as a model has them before training or after folding, for which a converter may skip a step."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

from conformance.planning.record import Example, Input, NotApplicable, Record, Row
from conformance.planning.rows import drawn_inputs
from conformance.planning.sizes import at

FILLS = {"zeros": 0.0, "ones": 1.0, "alike": 0.3, "minute": 1e-5}


def plain_weights(record: Record) -> dict[str, Example]:
    """Each weight with each fill, and each two as the mean and the variance of a new batch_norm are."""
    forms = _forms(record) if record.reference.weight_inputs else ()
    # With the most inputs, since the skipped step may drop any of them.
    row, inputs = max(forms, key=lambda form: len(form[1]), default=(record.usual, {}))
    weights = {
        slot: each
        for slot, each in inputs.items()
        if slot in record.reference.weight_inputs and each.values is None and _count(each) > 1
    }
    choices = [{slot: fill} for slot in weights for fill in FILLS]
    choices += [{first: "zeros", second: "ones"} for first, second in itertools.permutations(weights, 2)]
    return {
        "_".join(f"{slot.lower()}_{fill}" for slot, fill in choice.items()): Example(
            " ".join(row.unusual), None, {slot: _filled(weights[slot], fill) for slot, fill in choice.items()}
        )
        for choice in choices
    }


def _forms(record: Record) -> Iterator[tuple[Row, dict[str, Input]]]:
    for row in record.usual.with_neighbours():
        with contextlib.suppress(NotApplicable):
            inputs = drawn_inputs(row).items()
            yield row, {slot: each if isinstance(each, Input) else Input(each) for slot, each in inputs}


def _count(weight: Input) -> int:
    return math.prod(at(size, "opt") for size in weight.sizes)


def _filled(weight: Input, fill: str) -> Input:
    return replace(weight, values=[FILLS[fill]] * _count(weight))
