"""The shapes that an op gives, from its reference, without computing a large tensor."""

import contextlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conformance.cases.case import Shape
from conformance.models.graph import Value
from reference.catalogue import Op
from reference.dtypes import DTYPES, Tensors
from reference.errors import InvalidInput, Undefined
from reference.sizes import TooLarge

SMALL = 1 << 14
"""With no more elements in its inputs, the op is just run."""
REJECTIONS = (InvalidInput, Undefined, LookupError, ValueError, ArithmeticError)

Shapes = dict[str, Shape]
Place = tuple[str, int]
"""An input and one of its axes, or one of its elements if its data is known."""


class Inference:
    def __init__(self, op: Op, attrs: Mapping[str, Any], inputs: Mapping[str, Value]) -> None:
        self._op, self._attrs, self._inputs = op, attrs, inputs
        self._sizes = {name: _sizes(value) for name, value in inputs.items()}
        self._takes_sizes = any(map(_varies, inputs.values()))
        self._runs: dict[tuple[Any, ...], Shapes] = {}

    def shapes_at(self, point: int, smallest: int, recorded: Mapping[str, Shape]) -> Shapes:
        """`recorded` has each output's dims in the model. Raises one of REJECTIONS, or TooLarge."""
        elements = sum(
            math.prod(each.shapes[point]) for each in self._inputs.values() if not each.is_constant
        )
        for shortcut in (self._by_batch, self._axis_by_axis) if elements > SMALL or self._takes_sizes else ():
            with contextlib.suppress(*REJECTIONS, TooLarge):
                if found := shortcut(point, smallest, recorded):
                    return found
        return self._run({name: sizes[point] for name, sizes in self._sizes.items()})

    def _by_batch(self, point: int, smallest: int, recorded: Mapping[str, Shape]) -> Shapes | None:
        """An op that computes on each sample gives no samples for none, at no cost."""
        batched = {
            name: each.shapes[point] for name, each in self._inputs.items() if each.type.dims[:1] == (-1,)
        }
        counts = {shape[0] for shape in batched.values()}
        if len(counts) != 1 or self._takes_sizes or self._op.moves_data(self._op.with_defaults(self._attrs)):
            return None
        sizes = {name: sizes[point] for name, sizes in self._sizes.items()}
        empty = self._run(sizes | {name: (0, *shape[1:]) for name, shape in batched.items()})
        if self._op.open_ended or any(shape[:1] != (0,) or 0 in shape[1:] for shape in empty.values()):
            return None
        return {name: (*counts, *shape[1:]) for name, shape in empty.items()}

    def stand_ins(self, point: int) -> Tensors:
        return self._stand_ins({name: sizes[point] for name, sizes in self._sizes.items()}, 1)

    def _axis_by_axis(self, point: int, smallest: int, recorded: Mapping[str, Shape]) -> Shapes | None:
        """Grows one axis at a time, along with those that always have its size, while the others stay small.

        That shows an output's size only if exactly one of them moves it.
        """
        tied: dict[tuple[Any, ...], list[Place]] = defaultdict(list)
        for name, sizes in self._sizes.items():
            for axis, history in enumerate(zip(*sizes, strict=True)):
                if history[point] != history[smallest]:
                    tied[history].append((name, axis))
        if len(tied) < 2:
            return None
        grown = []
        for places in ([], *tied.values()):
            thin = {name: list(sizes[smallest]) for name, sizes in self._sizes.items()}
            for name, axis in places:
                thin[name][axis] = self._sizes[name][point][axis]
            grown.append(self._run(thin))
        found: Shapes = {}
        for name, base in grown[0].items():
            if any(len(each[name]) != len(base) for each in grown):
                return None
            moved = [
                [size for size in rest if size != first]
                for first, *rest in zip(*(g[name] for g in grown), strict=True)
            ]
            # A slice's end moves nothing while its axis stays small, and nor does that axis alone.
            may_be_held = [dim < 0 and self._takes_sizes for dim in recorded.get(name, base)]
            if any(
                len(sizes) > 1 or (is_held and not sizes)
                for sizes, is_held in zip(moved, may_be_held, strict=False)
            ):
                return None
            found[name] = tuple(
                sizes[0] if sizes else first for sizes, first in zip(moved, base, strict=True)
            )
        return found

    def _run(self, sizes: Mapping[str, Sequence[Any]]) -> Shapes:
        """Ones keep every row of an output whose size depends on data. Zero is an index on any axis."""
        if (key := tuple(map(tuple, sizes.values()))) not in self._runs:
            try:
                outputs = self._op(self._stand_ins(sizes, 1), self._attrs)
            except Undefined:
                outputs = self._op(self._stand_ins(sizes, 0), self._attrs)
            self._runs[key] = {name: each.shape for name, each in outputs.items()}
        return self._runs[key]

    def _stand_ins(self, sizes: Mapping[str, Sequence[Any]], number: int) -> Tensors:
        """They take no room."""
        arrays = {}
        for name, value in self._inputs.items():
            dtype = DTYPES[value.type.dtype]
            if _varies(value):
                arrays[name] = np.array(sizes[name], dtype).reshape(value.shapes[0])
            elif value.data and len(set(value.shapes)) == 1:
                arrays[name] = value.data[0]
            else:
                arrays[name] = np.broadcast_to(np.array(number, dtype), tuple(sizes[name]))
        return arrays


def _varies(value: Value) -> bool:
    """Whether it is a vector of sizes that differ between the points."""
    return (
        bool(value.data)
        and len(set(value.shapes)) == 1
        and len({each.tobytes() for each in value.data or ()}) > 1
    )


def _sizes(value: Value) -> list[Sequence[Any]]:
    return (
        [each.ravel().tolist() for each in value.data]
        if value.data and _varies(value)
        else list(value.shapes)
    )
