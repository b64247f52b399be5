"""The ways to make a case one step simpler. They know no op: the reference says which keep it valid."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.cases.case import Range
from conformance.cases.draft import Draft, Place
from reference.catalogue import catalogue
from reference.dtypes import Array, Tensors
from reference.slots import flat, grouped

MAX_ELEMENTS_ONE_BY_ONE = 16


def simpler(draft: Draft) -> Iterator[Draft]:
    """The boldest come first."""
    structural = (_plainer_engines, _fewer_inputs, _smaller_shapes)
    for move in (*structural, _simpler_attrs, _simpler_values, _narrower_profiles):
        yield from move(draft)


def _with_inputs(draft: Draft, changed: Tensors) -> Draft:
    """The profile follows: a fixed axis moves, and a free one stretches."""
    draft = replace(draft, inputs=draft.inputs | changed)
    profile = dict(draft.profile)
    for slot in changed.keys() & profile.keys():
        spans = [
            (size,) * 3 if low == high else (min(low, size), opt, max(high, size))
            for size, low, opt, high in zip(draft.point(slot), *profile[slot], strict=True)
        ]
        profile[slot] = Range(*(tuple(span[point] for span in spans) for point in range(3)))
    return replace(draft, profile=profile)


def _plainer_engines(draft: Draft) -> Iterator[Draft]:
    if draft.shape_mode != "static":
        yield replace(draft, shape_mode="static", profile={})
    if draft.fp16_inside:
        yield replace(draft, fp16_inside=False)
    for slot in draft.profile:
        yield replace(draft, profile={name: span for name, span in draft.profile.items() if name != slot})


def _fewer_inputs(draft: Draft) -> Iterator[Draft]:
    """Without an optional slot, or without one tensor of a list."""
    names = grouped({name: name for name in draft.inputs})
    for slot, held in names.items():
        if slot not in catalogue()[draft.op].required_inputs:
            yield _renamed(draft, flat({other: each for other, each in names.items() if other != slot}))
        for name in held if isinstance(held, list) and len(held) > 1 else ():
            yield _renamed(draft, flat(names | {slot: [each for each in held if each != name]}))


def _renamed(draft: Draft, old_names: dict[str, str]) -> Draft:
    inputs = {new: draft.inputs[old] for new, old in old_names.items()}
    profile = {new: draft.profile[old] for new, old in old_names.items() if old in draft.profile}
    return replace(draft, inputs=inputs, profile=profile)


def _smaller_shapes(draft: Draft) -> Iterator[Draft]:
    for slot, array in draft.inputs.items():
        for axis, size in enumerate(() if draft.feeds_shape(slot) else array.shape):
            cuts = [(0, 1), (0, size // 2), (size // 2, size), (0, size - 1), (1, size)]
            for places in draft.tied_to(slot, axis):
                if size:
                    yield _without_axes(draft, places)
                for start, stop in dict.fromkeys(cuts):
                    if 0 < stop - start < size:
                        yield _cut(draft, places, range(start, stop))


def _cut(draft: Draft, places: list[Place], kept: range) -> Draft:
    changed: Tensors = {}
    for slot, axis in places:
        changed[slot] = changed.get(slot, draft.inputs[slot]).take(kept, axis)
    return _with_inputs(draft, changed)


def _without_axes(draft: Draft, places: list[Place]) -> Draft:
    inputs, profile = dict(draft.inputs), dict(draft.profile)
    for slot, at in reversed(places):
        inputs[slot] = np.asarray(inputs[slot].take(0, at))
        if slot in profile:
            profile[slot] = Range(*(point[:at] + point[at + 1 :] for point in profile[slot]))
    return replace(draft, inputs=inputs, profile=profile)


def _simpler_attrs(draft: Draft) -> Iterator[Draft]:
    for name, value in draft.attrs.items():
        yield replace(draft, attrs={other: each for other, each in draft.attrs.items() if other != name})
        for each in _plainer(value):
            yield replace(draft, attrs={**draft.attrs, name: each})


def _plainer(value: Any) -> Iterator[Any]:
    if isinstance(value, float):
        round_ones = [0.0, 1.0, 0.5, round(value, 1)] if math.isfinite(value) else [0.0, 1.0]
        yield from round_ones[: round_ones.index(value)] if value in round_ones else round_ones
    elif type(value) is int and value:
        sign, size = (1 if value > 0 else -1), abs(value)
        yield from dict.fromkeys(sign * each for each in (0, 1, size // 2, size - 1) if each < size)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield [*value[:index], *value[index + 1 :]]
            yield from ([*value[:index], each, *value[index + 1 :]] for each in _plainer(item))


def _simpler_values(draft: Draft) -> Iterator[Draft]:
    for slot, array in draft.inputs.items():
        if draft.feeds_shape(slot):
            plainer = (each for each in _plainer(array.ravel().tolist()) if len(each) == array.size)
            arrays: Iterator[Array] = (np.array(each, array.dtype).reshape(array.shape) for each in plainer)
        else:
            arrays = _nearer_to_counting(array)
        yield from (_with_inputs(draft, {slot: each}) for each in arrays)


def _nearer_to_counting(array: Array) -> Iterator[Array]:
    """1, 2, 3... shows where each element went. Every dtype but bool holds the numbers to 100."""
    values, counting = array.ravel(), (np.arange(array.size) % 100 + 1).astype(array.dtype)
    with np.errstate(invalid="ignore"):
        others = np.flatnonzero(values != counting)
    parts = [others, *np.array_split(others, 2)]
    parts += list(others[:, None]) if others.size <= MAX_ELEMENTS_ONE_BY_ONE else []
    for part in parts:
        if part.size:
            changed = values.copy()
            changed[part] = counting[part]
            yield changed.reshape(array.shape)


def _narrower_profiles(draft: Draft) -> Iterator[Draft]:
    for slot, span in draft.profile.items():
        for axis, (size, low, opt, high) in enumerate(zip(draft.point(slot), *span, strict=True)):
            next_to = size + (opt > size) - (opt < size)
            narrower = [(min(size, each), each, max(size, each)) for each in (size, next_to, opt)]
            narrower += [(low, each, max(size, each)) for each in (size, next_to, opt)]
            narrower += [(min(size, each), each, high) for each in (size, next_to, opt)]
            for narrow in dict.fromkeys(narrower):
                if narrow != (low, opt, high):
                    ends = zip(span, narrow, strict=True)
                    points = ((*old[:axis], new, *old[axis + 1 :]) for old, new in ends)
                    yield replace(draft, profile={**draft.profile, slot: Range(*points)})
