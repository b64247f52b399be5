"""The sizes of a model's inputs, and the limit on those of a case."""

import math
import re
from collections.abc import Iterable, Sequence

from conformance.cases.case import Shape
from conformance.models.graph import Graph, Type, spelled
from reference.sizes import MAX_ELEMENTS
from reports.errors import UsageError
from reports.wording import one_line

BATCH, IMAGE_SIDE, LENGTH = 2, 224, 32
"""The sizes of dynamic axes. A batch of 1 would hide a converter that mixes its samples up."""


def of_feeds(graph: Graph, options: Sequence[str]) -> dict[str, Shape]:
    """The shape of each input's tensor, given the values of --shape."""
    types = {name: graph.types[tensor] for name, tensor in graph.feeds.items() if tensor in graph.types}
    given: dict[str, Shape] = {}
    for option in options:
        match = re.fullmatch(r"(.+)=([1-9]\d{0,17}(?:x[1-9]\d{0,17})*)", option)
        if not match:
            raise UsageError(f"--shape takes NAME=1x3x224x224, with sizes from 1, not {option!r}")
        name, shape = match[1], tuple(map(int, match[2].split("x")))
        if name not in types:
            known = ", ".join(f"{each} ({spelled(types[each].dims)})" for each in types) or "none"
            raise UsageError(one_line(f"--shape {option}: the model has no such input. It has {known}"))
        if name in given:
            raise UsageError(f"--shape names {name} twice")
        if not types[name].admits(shape):
            raise UsageError(f"--shape {option} does not fit the model's {spelled(types[name].dims)}")
        given[name] = shape
    shapes = {name: given.get(name) or _default(each) for name, each in types.items()}
    for name, shape in shapes.items():
        check_limit(f"the input {name}", [shape])
    return {graph.feeds[name]: shape for name, shape in shapes.items()}


def _default(recorded: Type) -> Shape:
    other = IMAGE_SIDE if len(recorded.dims) == 4 else LENGTH
    return tuple(dim if dim >= 0 else other if axis else BATCH for axis, dim in enumerate(recorded.dims))


def check_limit(what: str, shapes: Iterable[Shape]) -> None:
    """An axis of unknown size counts as 1."""
    elements = sum(abs(math.prod(shape)) for shape in shapes)
    if elements > MAX_ELEMENTS:
        raise UsageError(
            f"{one_line(what)} takes {elements:,} elements, and a case may have at most {MAX_ELEMENTS:,}"
        )
