"""Data that suits an op, such as positive variances or indices in range, after the op's own matrix."""

import copy
import functools
import pickle
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from conformance.cases import Case, EngineSpec, by_engine
from conformance.data import Draw, Maker, Shapes, kinds, of_kind
from conformance.matrix import built_in_cases
from reference.dtypes import DTYPES, INTEGERS, Array, is_float
from reference.slots import slot_of

PERIOD = 262_139
"""Larger float tensors repeat, since drawing needs a sort. It is prime, so that no axis lines up with it."""


class Recipe(NamedTuple):
    kind: str
    makers: Mapping[str, Maker]
    """By slot."""
    positive: bool = False
    """Whether floats are ordinary and above zero, whatever their makers."""

    def maker(self, name: str, dtype: str) -> Maker:
        make = self.makers.get(slot_of(name), of_kind)
        if not is_float(DTYPES[dtype]):
            return make
        return functools.partial(_repeating, _positive if self.positive else make)


def recipes(spec: EngineSpec) -> Iterator[Recipe]:
    """The likeliest first. A maker may be bound to another axis, so the reference has to approve one."""
    wanted = spec.full_attrs

    def likeness(case: Case) -> tuple[bool, int, bool]:
        attrs = case.engine.full_attrs
        return (
            case.engine.dtype == spec.dtype,
            sum(attrs[name] == value for name, value in wanted.items()),
            set(case.engine.inputs) == set(spec.inputs),
        )

    ordinary = next(iter(kinds(spec.dtype)))
    seen = set()
    for case in sorted(_examples().get(spec.op, []), key=likeness, reverse=True):
        makers = {slot_of(name): each.make for name, each in case.engine.inputs.items() if each.make}
        recipe = Recipe(case.data, makers)
        if (key := pickle.dumps(recipe)) not in seen:
            seen.add(key)
            yield recipe
    integers = [slot_of(name) for name, each in spec.inputs.items() if each.dtype in INTEGERS]
    lengths = {size for each in spec.inputs.values() for size in each.shapes.opt if size and integers}
    for length in sorted(lengths, reverse=True):
        yield Recipe(ordinary, dict.fromkeys(integers, functools.partial(_below, length)))
    yield Recipe(ordinary, {})


@functools.cache
def _examples() -> dict[str, list[Case]]:
    """For each op, the case with ordinary data of each engine that has more than a single case."""
    examples: dict[str, list[Case]] = {}
    for first, *others in by_engine(built_in_cases()):
        if others:
            examples.setdefault(first.engine.op, []).append(first)
    return examples


def _below(limit: int, draw: Draw, kind: str, shapes: Shapes) -> Array:
    return draw.below(limit)


def _positive(draw: Draw, kind: str, shapes: Shapes) -> Array:
    return abs(draw.distinct())


def _repeating(make: Maker, draw: Draw, kind: str, shapes: Shapes) -> Array:
    if draw.size <= PERIOD:
        return make(draw, kind, shapes)
    period = copy.copy(draw)
    period.size, period.positions = PERIOD, draw.positions[:PERIOD]
    return np.resize(np.asarray(make(period, kind, shapes), draw.dtype), draw.size)
