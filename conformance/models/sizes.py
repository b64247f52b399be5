"""The range of each input of a model, and the points in it at which the model is followed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import yaml

from conformance.cases.case import Range, Shape
from conformance.models.graph import Type, spelled
from reports.bounded import read_bounded
from reports.errors import UsageError
from reports.wording import one_line

BATCH, IMAGE_SIDE, LENGTH = (1, 2, 4), (64, 224, 448), (4, 32, 128)
"""The ranges of dynamic axes. A batch of 1 alone would hide a converter that mixes its samples up."""
PROFILE_FILE = "inference.yml"
MAX_ELEMENTS = 2**31 - 1
"""Of a tensor in TensorRT."""
MIN, OPT, MAX, MID, REAL = "min", "opt", "max", "mid", "real"
UPPER = {"upper1": 1 / 16, "upper2": 1 / 4, "upper3": 1 / 2}
"""How far from opt to max. They stand in for a max that is too large to judge."""
_SIZES = r"[1-9]\d{0,17}(?:x[1-9]\d{0,17})*"

Points = dict[str, dict[str, Shape]]
"""By point, the shape of each input. The first is opt."""


@dataclass(frozen=True)
class Profile:
    ranges: Mapping[str, Range]
    origin: str
    is_default: bool
    """Whether its ends are a guess, which the model may reject."""
    real: Mapping[str, Shape]
    """The shapes with --input, if there is any."""

    def __str__(self) -> str:
        words = (f"{name}={':'.join(map(spelled, each))}" for name, each in self.ranges.items())
        return f"the profile is {' '.join(words)}, {self.origin}"

    def points(self) -> Points:
        def between(low: Shape, high: Shape, span: Range, shares: tuple[float, float]) -> Shape:
            """In steps that divide all three sizes, since models often need multiples of their stride."""
            steps = map(math.gcd, *span)
            return tuple(
                a + int((b - a) // step * shares[axis % 2]) * step
                for axis, (a, b, step) in enumerate(zip(low, high, steps, strict=True))
            )

        def at(span: Range) -> dict[str, Shape]:
            upper = {name: between(span.opt, span.high, span, (each, each)) for name, each in UPPER.items()}
            mid = between(span.low, span.opt, span, (0.5, 0.75))  # Height and width then differ.
            return {OPT: span.opt, MIN: span.low, MAX: span.high, MID: mid, **upper}

        by_input = {name: at(span) for name, span in self.ranges.items()}
        points = {
            point: {name: each[point] for name, each in by_input.items()}
            for point in (OPT, MIN, MAX, MID, *UPPER)
        }
        return points | ({REAL: dict(self.real)} if self.real else {})

    def narrowed(self, end: str) -> "Profile":
        """With that end at opt: on the axes after the first, or if they are there already, on all."""
        place = 0 if end == MIN else 2

        def moved(kept: int) -> Iterator[tuple[str, Range]]:
            for name, span in self.ranges.items():
                shapes = list(span)
                shapes[place] = span[place][:kept] + span.opt[kept:]
                yield name, Range(*shapes)

        ranges = dict(moved(1)) if dict(moved(1)) != self.ranges else dict(moved(0))
        return replace(self, ranges=ranges, origin="by default, less the sizes that the model rejects")


def profile_of(
    types: Mapping[str, Type], options: Sequence[str], folder: Path, real: Mapping[str, Shape]
) -> Profile:
    """From --shape, else from the file beside the model, else by default. It holds the real inputs."""
    given = _from_options(types, options)
    whole = {name: Range(*each) for name, each in given.items() if len(each) == 3}
    usual = {**real, **{name: each[0] for name, each in given.items() if len(each) == 1}}
    filed = {} if whole else _from_file(types, folder / PROFILE_FILE)
    ranges, at_real = {}, {}
    for name, recorded in types.items():
        stated = whole or filed
        low, opt, high = (
            _following(name, types, {other: each[place] for other, each in stated.items()}, default)
            for place, default in enumerate(_default(recorded))
        )
        shapes = [_following(name, types, each, opt) for each in (usual, real)]
        at_real[name] = shapes[1]
        if name in whole and name in real and not whole[name].holds(real[name]):
            raise UsageError(f"--input {name} is {spelled(real[name])}, which is outside its --shape")
        ranges[name] = whole.get(name) or Range(
            tuple(map(min, low, *shapes)), shapes[0], tuple(map(max, high, *shapes))
        )
        if (count := math.prod(ranges[name].high)) > MAX_ELEMENTS:
            raise UsageError(
                f"the input {name} takes {count:,} elements, and may take at most {MAX_ELEMENTS:,}"
            )
    origin = "from --shape" if whole else f"from {PROFILE_FILE}" if filed else "by default"
    return Profile(ranges, origin, not (whole or filed), at_real if real else {})


def _default(recorded: Type) -> Iterator[Shape]:
    other = IMAGE_SIDE if len(recorded.dims) == 4 else LENGTH
    for batch, size in zip(BATCH, other, strict=True):
        yield tuple(dim if dim >= 0 else size if axis else batch for axis, dim in enumerate(recorded.dims))


def _following(name: str, types: Mapping[str, Type], known: Mapping[str, Shape], default: Shape) -> Shape:
    """Inputs share their batch axis, and those of one recorded shape share every axis."""
    dims = types[name].dims
    if alike := [known[other] for other in (name, *known) if other in known and types[other].dims == dims]:
        return alike[0]
    batches = [shape[:1] for other, shape in known.items() if types[other].dims[:1] == dims[:1] == (-1,)]
    return batches[0] + default[1:] if batches else default


def _from_options(types: Mapping[str, Type], options: Sequence[str]) -> dict[str, list[Shape]]:
    given: dict[str, list[Shape]] = {}
    for option in options:
        match = re.fullmatch(rf"(.+)=({_SIZES}(?::{_SIZES}:{_SIZES})?)", option)
        if not match:
            raise UsageError(
                f"--shape takes NAME=1x3x224x224 or NAME=MIN:OPT:MAX, with sizes from 1, not {option!r}"
            )
        if match[1] in given:
            raise UsageError(f"--shape names {match[1]} twice")
        given[match[1]] = [tuple(map(int, each.split("x"))) for each in match[2].split(":")]
        check_shapes(f"--shape {option}", types, match[1], given[match[1]])
    return given


def check_shapes(source: str, types: Mapping[str, Type], name: str, shapes: Sequence[Shape]) -> None:
    if name not in types:
        known = ", ".join(f"{each} ({spelled(types[each].dims)})" for each in types) or "none"
        raise UsageError(one_line(f"{source}: the model has no such input. It has {known}"))
    if not all(types[name].admits(each) and min(each, default=1) > 0 for each in shapes):
        raise UsageError(one_line(f"{source} does not fit the model's {spelled(types[name].dims)}"))
    if any(list(sizes) != sorted(sizes) for sizes in zip(*shapes, strict=True)):
        raise UsageError(one_line(f"{source}: each axis must have min <= opt <= max"))


def _from_file(types: Mapping[str, Type], path: Path) -> dict[str, Range]:
    if not path.is_file():
        return {}
    try:
        content: Any = yaml.safe_load(read_bounded(path, "a model's settings", 16 << 20))
        backends = ((content or {}).get("Hpi") or {}).get("backend_configs") or {}
        listed = (backends.get("tensorrt") or {}).get("dynamic_shapes")
        listed = listed or (backends.get("paddle_infer") or {}).get("trt_dynamic_shapes") or {}
        ranges = msgspec.convert(listed, dict[str, Range])
    except (yaml.YAMLError, msgspec.ValidationError, AttributeError, RecursionError) as error:
        raise UsageError(one_line(f"{path}: its dynamic shapes cannot be read: {error}")) from error
    # The file may also list tensors inside the model.
    ranges = {name: span for name, span in ranges.items() if name in types}
    for name, span in ranges.items():
        check_shapes(f"{path}: {name}", types, name, span)
    return ranges
