"""A matrix with few engines, for ops whose builds compile kernels: each setup says where it runs."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from conformance.cases import MIXED, Case, ShapeMode
from conformance.data import kinds
from conformance.matrix.terms.cover import MODEL, Mode, Setup, Span, cover, single

Kinds = Callable[[str], Iterable[str]]
NO_ROWS: Span = (0, 2, 3)
"""An axis that is sometimes empty. Not at opt: TensorRT is several times slower to time an empty tensor."""
_FLOATS = ("float32", MIXED, "float16", "bfloat16")
_SHAPE_MODES: Mapping[str, ShapeMode] = {
    "odd": "dynamic",
    "ones": "static",
    "empty": "dynamic",
    MODEL: "static",
}


def engine(
    op: str,
    mode: str,
    setup: Setup,
    dtype: str = "float32",
    shape_mode: ShapeMode = "static",
    data: Kinds = kinds,
) -> Iterator[Case]:
    """One engine, by default with every kind of data."""
    modes = [Mode(mode, {}, [replace(setup, shape_modes=[shape_mode])], brief=True, data=data)]
    return cover(op, [dtype], modes)


def in_each_float(
    op: str,
    mode: str,
    setups: Sequence[Setup],
    has_implicit: bool = True,
    data: Kinds = kinds,
) -> Iterator[Case]:
    """The setups odd, ones, empty and model in each float dtype, and odd under implicit batch too.

    The dtypes take the setups that share a label in turn. Paddle's CPU kernels can vouch for the first two.
    """
    for label, shape_mode in _SHAPE_MODES.items():
        for dtype, setup in zip(_FLOATS, itertools.cycle(each for each in setups if each.label == label)):
            yield from engine(op, mode, setup, dtype, shape_mode, data)
            if label == "odd" and has_implicit:
                yield from engine(op, mode, setup, dtype, "implicit", data)
            elif label == "odd":
                yield single(op, mode, setup, dtype, "implicit")
