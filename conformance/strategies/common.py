"""What every op's strategy draws from: shapes, tensors and engines."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from conformance.cases import Range, Shape, ShapeMode
from conformance.data import generate, kinds
from conformance.draft import Draft, Place
from reference.catalogue import catalogue
from reference.dtypes import DTYPES, FLOATS, Array

T = TypeVar("T")
MAX_ELEMENTS = 1500
_INT32_MAX = 2**31 - 1
_SHAPE_MODES: tuple[ShapeMode, ...] = ("static", "dynamic", "static", "dynamic", "implicit")


def mostly(usual: st.SearchStrategy[T], rare: st.SearchStrategy[T]) -> st.SearchStrategy[T]:
    # one_of would merge repeated branches, and integers() favours its ends.
    return st.sampled_from(range(16)).flatmap(lambda turn: rare if turn == 7 else usual)


def dtypes(op: str) -> st.SearchStrategy[str]:
    usual = [each for each in catalogue()[op].dtypes if each not in ("float64", "int8")]
    return mostly(st.sampled_from(usual), st.sampled_from(list(DTYPES)))


SIZES = mostly(st.integers(1, 7), st.sampled_from([0, 15, 16, 17, 33, 65]))


def shapes(low: int, high: int, sizes: st.SearchStrategy[int] = SIZES) -> st.SearchStrategy[Shape]:
    ranked = st.integers(low, high).flatmap(lambda rank: st.tuples(*[sizes] * rank))
    return ranked.filter(lambda shape: math.prod(max(size, 1) for size in shape) <= MAX_ELEMENTS)


def axes_of(shape: Shape) -> st.SearchStrategy[int]:
    rank = max(len(shape), 1)
    return mostly(st.integers(-rank, rank - 1), st.sampled_from([rank, -rank - 1]))


@st.composite
def tensors(draw: st.DrawFn, dtype: str, shape: Shape) -> Array:
    """One of the matrix's kinds of data under a fresh key, with a few values of Hypothesis's choosing."""
    kind, key = draw(st.sampled_from(list(kinds(dtype)))), draw(st.integers(0, 2**32))
    flat = generate(kind, dtype, shape, str(key)).flatten()
    if flat.size:
        for position, value in draw(
            st.lists(st.tuples(st.integers(0, flat.size - 1), _values(dtype)), max_size=3)
        ):
            flat[position] = value
    return flat.reshape(shape)


def _values(dtype: str) -> st.SearchStrategy[Any]:
    if dtype in FLOATS:
        return st.floats(width=16 if dtype == "float16" else 32)
    return (
        st.booleans() if dtype == "bool" else st.integers(int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))
    )


def shape_input(values: Sequence[int] | int) -> Array:
    return np.array(values, np.int32)


def without_defaults(draw: st.DrawFn, op: str, attrs: dict[str, Any]) -> dict[str, Any]:
    """Half of the time, so that the defaults are tested too."""
    defaults = catalogue()[op].with_defaults({})
    if draw(st.booleans()):
        return attrs
    return {name: value for name, value in attrs.items() if repr(value) != repr(defaults[name])}


@st.composite
def on_any_engine(draw: st.DrawFn, draft: Draft) -> Draft:
    is_single = next(iter(draft.inputs.values())).dtype == np.float32
    fp16_inside = is_single and draw(st.sampled_from([False, False, True]))
    draft = replace(draft, shape_mode=draw(st.sampled_from(_SHAPE_MODES)), fp16_inside=fp16_inside)
    for slot in [each for each in draft.inputs if not draft.is_weight(each)]:
        point, feeds_shape = draft.point(slot), draft.feeds_shape(slot)
        free = {"static": 0, "implicit": 1, "dynamic": len(point)}[draft.shape_mode]
        for axis in range(len(point) if feeds_shape else min(free, len(point))):
            span = draw(_spans(point[axis], feeds_shape))
            guesses = [[(slot, axis)]] if feeds_shape else draft.tied_to(slot, axis)
            wider = (_widened(draft, places, span) for places in guesses if _may_vary(draft, places))
            # Nobody builds an engine for a profile whose own corners are invalid.
            draft = next((each for each in wider if not each.invalid_corners), draft)
    return draft


@st.composite
def _spans(draw: st.DrawFn, actual: int, is_signed: bool) -> tuple[int, int, int]:
    low, high = actual - draw(st.integers(0, 3)), actual + draw(st.integers(0, 3))
    low = low if is_signed else max(low, min(actual, 1))
    low, high = max(low, min(actual, -_INT32_MAX)), min(high, max(actual, _INT32_MAX))
    return low, draw(st.integers(low, high)), high


def _may_vary(draft: Draft, places: list[Place]) -> bool:
    return all(
        draft.feeds_shape(slot) or (not draft.is_weight(slot) and (draft.shape_mode == "dynamic" or not axis))
        for slot, axis in places
    )


def _widened(draft: Draft, places: list[Place], span: tuple[int, int, int]) -> Draft:
    profile = dict(draft.profile)
    for slot, axis in places:
        ends = zip(profile.get(slot, [draft.point(slot)] * 3), span, strict=True)
        profile[slot] = Range(*((*point[:axis], each, *point[axis + 1 :]) for point, each in ends))
    return replace(draft, profile=profile)
