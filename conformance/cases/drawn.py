"""The inputs of a case file that name a kind of data, and list none."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from conformance.cases.case import Case
from conformance.cases.data import Draw, Maker, Recipe, every_kind, of_kind
from conformance.ops import records
from reference.dtypes import DTYPES, Array
from reference.sizes import TooLarge, require_size


def stand_in(slot: str, dtype: str, shape: Sequence[int], kind: str) -> Array:
    """It has the tensor's dtype and shape, and takes no room."""
    if kind not in every_kind(dtype):
        raise ValueError(f"{slot}: {dtype} has no data {kind!r}: choose from {', '.join(every_kind(dtype))}")
    try:
        require_size(shape)
    except TooLarge as error:
        raise ValueError(f"{slot}: {error}") from error
    return np.broadcast_to(np.zeros((), DTYPES[dtype]), shape)


def with_drawn(case: Case, kinds: Mapping[str, str]) -> Case:
    """Where not any data suits a slot, as with indices, its op's record says how to draw it."""
    spec, record = case.engine, records().get(case.engine.op)
    inputs, given, drawn = dict(spec.inputs), dict(case.given), {}
    for slot, kind in kinds.items():
        each, shape = inputs[slot], given.pop(slot).shape
        if each.values:
            raise ValueError(f"{slot} feeds a shape, so its data must be listed")
        make = (record and record.maker(slot)) or of_kind
        recipe = Recipe(each.dtype, functools.partial(_as_kind, kind, make), spec.full_attrs)
        weights = (
            functools.partial(recipe.weights, kind, shape, f"{case.id} {slot}") if each.weights else None
        )
        inputs[slot], drawn[slot] = replace(each, recipe=recipe, weights=weights), shape
    return replace(case, engine=replace(spec, inputs=inputs), given=given, drawn=drawn)


def _as_kind(kind: str, make: Maker, draw: Draw) -> Array:
    draw.kind = kind
    return make(draw)
