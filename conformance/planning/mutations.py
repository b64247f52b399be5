"""The mistakes that follow from a record: an attribute ignored, reversed or mistaken, or an input dropped."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from conformance.judging.roundings import roundings_of
from conformance.planning.record import NotApplicable, Record, Row
from conformance.planning.rows import Setup, at_opt, attributes, drawn_inputs, set_by
from reference.accuracy import Outcome
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Unsupported
from reference.judging import Rounding, decisive_checks, first_fault, misfit
from reference.sizes import TooLarge
from reference.slots import slot_of

IGNORED, REVERSED = "(ignored)", "(reversed)"
_SEEDS = (0, 1)
_TELLING_KINDS = ("distinct", "even", "ties", "tiny")


class Mutation(NamedTuple):
    factor: str
    how: str
    """IGNORED, REVERSED, or the label of the value that the row's own is mistaken for."""


class Mistake(NamedTuple):
    """What a converter with the mutation converts in the place of a row."""

    attrs: dict[str, Any]
    dropped: frozenset[str]

    def kept(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in inputs.items() if slot_of(name) not in self.dropped}


def mutations(record: Record, factor: str, label: str) -> Iterator[Mutation]:
    if factor in record.factors:
        others = [each for each in record.factors[factor] if each != label]
        yield from (Mutation(factor, how) for how in (IGNORED, REVERSED, *others))
    elif factor in record.forms and label:
        yield Mutation(factor, IGNORED)


def mistake(row: Row, setup: Setup, mutation: Mutation) -> Mistake | None:
    """None where the mutation changes nothing."""
    record, (factor, how) = row.record, mutation
    op, dropped = record.reference, frozenset(record.tensors)
    if factor in record.forms:
        return Mistake(setup.spec.full_attrs, frozenset([row[factor]]))
    attrs, own = attributes(row), set_by(row, factor)
    if how == IGNORED:
        attrs = {name: value for name, value in attrs.items() if name not in own}
    elif how == REVERSED:
        attrs |= {name: value[::-1] for name, value in own.items() if isinstance(value, list)}
    else:
        try:
            other = row.but(**{factor: how})
            attrs = attributes(other)
            dropped |= {*map(slot_of, drawn_inputs(row))} - {*map(slot_of, drawn_inputs(other))}
        except NotApplicable:
            return None
    attrs = op.with_defaults({name: at_opt(value) for name, value in attrs.items()})
    changes = repr(attrs) != repr(setup.attrs) or dropped != frozenset(record.tensors)
    return Mistake(attrs, dropped) if changes else None


class Judge:
    """Tells by the reference, and the op's own rule, which mistakes a row's cases would catch."""

    def __init__(self, row: Row, setup: Setup) -> None:
        self._op, self.setup = row.record.reference, setup
        self._cases = [
            case
            for case in setup.cases()
            if case.data in _TELLING_KINDS and repr(case.given) == repr(setup.points["opt"][0])
        ]
        self._right: dict[tuple[int, int], tuple[Tensors, Tensors, list[Rounding]]] = {}

    def catches(self, wrong: Mistake) -> bool:
        return all(
            any(self._fails(wrong, place, seed) for place in range(len(self._cases))) for seed in _SEEDS
        )

    @np.errstate(all="ignore")
    def _fails(self, wrong: Mistake, place: int, seed: int) -> bool:
        op, spec = self._op, self.setup.spec
        if (place, seed) not in self._right:
            inputs = self._cases[place].inputs(seed)
            want = op(inputs, spec.attrs)
            roundings = list(roundings_of(op, inputs, spec.attrs, want)) if spec.fp16_inside else []
            self._right[place, seed] = inputs, want, roundings
        inputs, want, roundings = self._right[place, seed]
        try:
            got = op(wrong.kept(inputs), wrong.attrs)
        except (InvalidInput, Unsupported, TooLarge):
            return True
        if got.keys() != want.keys() or misfit(got, want, op.open_ended):
            return True
        if all(got[name].tobytes() == want[name].tobytes() for name in want):
            return False
        outcome = Outcome(got, want, inputs, spec.full_attrs)
        return bool(first_fault(decisive_checks(op.rule, outcome, roundings)))
