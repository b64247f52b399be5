"""A matrix with few engines, for ops whose builds compile kernels: each setup says where it runs."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from conformance.cases import MIXED, Case, ShapeMode
from conformance.matrix.terms.cover import MODEL, Mode, Setup, cover, single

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
    compiles: bool = True,
) -> Iterator[Case]:
    """One engine, with every kind of data."""
    modes = [Mode(mode, {}, [replace(setup, shape_modes=[shape_mode])], brief=True)]
    return cover(op, [dtype], modes, compiles=compiles)


def in_each_float(
    op: str, mode: str, setups: Sequence[Setup], has_implicit: bool = True, compiles: bool = True
) -> Iterator[Case]:
    """The setups odd, ones, empty and model in each float dtype, and odd under implicit batch too.

    The dtypes take the setups that share a label in turn. Paddle's CPU kernels can vouch for the first two.
    """
    for label, shape_mode in _SHAPE_MODES.items():
        for dtype, setup in zip(_FLOATS, itertools.cycle(each for each in setups if each.label == label)):
            yield from engine(op, mode, setup, dtype, shape_mode, compiles)
            if label == "odd" and has_implicit:
                yield from engine(op, mode, setup, dtype, "implicit", compiles)
            elif label == "odd":
                yield single(op, mode, setup, dtype, "implicit")
