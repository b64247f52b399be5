"""Where a resize takes its samples. Paddle places them in fp32, so they are worked out on the host."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from converters.context import Context
from converters.extents import Extent, overridden
from converters.moving import window
from converters.registry import Attrs, Inputs
from converters.versions import Tensor
from reference.dtypes import Array
from reference.errors import Unsupported

MAX_TABLE = 2**24
Sampler = Callable[[int, np.float32, Array], Array]
"""Something about each sample, given the input's size, the step between samples, and their numbers."""


@dataclass(frozen=True)
class Axis:
    """H or W, before and after."""

    old: Extent
    new: Extent
    olds: range
    """The sizes that the profile allows."""
    news: dict[int, range]
    """For each of those, the sizes that the output may have."""
    scale: float | None
    align_corners: bool
    is_copy: Extent | None = None
    """1 or 0, where only a run can tell that both sizes are kept. Paddle then copies, whatever the scale."""
    starts_if_lone: bool = True
    """Whether a lone sample is the first pixel, as it is in an image."""

    @property
    def spans_the_input(self) -> bool:
        """Whether the step follows from the two sizes. A scale that gives no whole size sets another."""
        if self.align_corners or self.scale is None:
            return True
        return all(
            np.float32(old / new) == np.float32(1 / self.scale) if new else False
            for old in self.olds
            for new in self.news[old]
        )

    def _step(self, old: int, new: int) -> np.float32:
        if new < 1 or (new == 1 and (self.starts_if_lone or self.align_corners)):
            return np.float32(0)
        if self.align_corners:
            return np.float32(old - 1) / np.float32(new - 1)
        return np.float32(old) / np.float32(new) if self.scale is None else np.float32(1 / self.scale)

    def samples(self, sampler: Sampler, dtype: str) -> Tensor:
        """A vector of the output's size, from a table with a row for each pair of sizes in the profile."""
        ctx, first = self.old.ctx, self.news[self.olds.start]
        width = max(news[-1] for news in self.news.values())
        if len(self.olds) * len(first) * width > MAX_TABLE:
            raise Unsupported(f"the profile is so wide that its samples number more than {MAX_TABLE}")
        numbers = np.arange(width, dtype=np.float32)
        rows = [sampler(old, self._step(old, new), numbers) for old in self.olds for new in self.news[old]]
        if len(rows) == 1 and not self.is_copy:
            return ctx.constant(rows[0], dtype)
        row = (self.old - self.olds.start) * len(first)
        if len(first) > 1:
            row += self.new - first.start
        if self.is_copy:
            row += self.is_copy * (-row + len(rows))
            rows.append(sampler(width, np.float32(1), numbers))
        # Not a Slice from the row's start: of a constant, TensorRT 8.5 fixes that start at build time.
        picked = ctx.network.add_gather(ctx.constant(rows, dtype), ctx.pack([row.size]), 0).get_output(0)
        return window(ctx, ctx.reshape(picked, [width]), [self.new], {})


def axes_of(ctx: Context, inputs: Inputs, attrs: Attrs, sizes: list[Extent]) -> list[Axis]:
    """For H and W, or for W alone."""
    names = ("out_h", "out_w")[-len(sizes) :]
    slot = next((each for each in ("SizeTensor", "OutSize") if each in inputs), None)
    scales = [] if slot == "SizeTensor" else _scales(ctx, inputs, attrs, len(sizes))
    given = overridden(ctx, inputs, ["SizeTensor", "OutSize"], [attrs[name] for name in names])
    ctx.require(len(given) == len(sizes), "the output size must hold one number for each axis")
    spans = [
        range(low, high + 1)
        for name, bounds in ctx.value_ranges.items()
        if name.partition(".")[0] == slot
        for low, high in zip(*bounds, strict=True)
    ] or [range(attrs[name], attrs[name] + 1) for name in names]
    axes = []
    first = 1 if attrs["data_layout"] == "NHWC" else 2
    lows, highs = (shape[first:] for shape in ctx.shape_ranges["X"])
    for place, old in enumerate(sizes):
        scale = scales[place] if scales else None
        old.require_above(0, "an empty image cannot be resized")
        olds = range(max(lows[place], 1), highs[place] + 1)
        new, news = given[place], dict.fromkeys(olds, spans[place])
        if scale is not None and not slot:
            held = np.float32 if attrs["fp32_scale"] else np.float64
            scaled = {size: int(held(size) * held(scale)) for size in olds}
            new = _times(old, scaled)
            news = {size: range(each, each + 1) for size, each in scaled.items()}
        new.require_above(0, "the output size must be positive")
        axes.append(Axis(old, new, olds, news, scale, attrs["align_corners"], starts_if_lone=len(sizes) > 1))
    return axes


def _scales(ctx: Context, inputs: Inputs, attrs: Attrs, count: int) -> list[float]:
    scales = np.array(inputs.get("Scale", attrs["scale"]), np.float64).ravel()
    if "Scale" in inputs and scales.size == 1:
        scales = scales.repeat(count)
    is_sound = scales.size in (0, count) and all(0 < each < np.inf for each in scales)
    ctx.require(is_sound, f"the scale must be a positive number for each axis, not {scales.tolist()}")
    return list(map(float, scales))


def _times(size: Extent, scaled: dict[int, int]) -> Extent:
    """Shape tensors hold integers, and no one fraction rounds as a float does at every size. A table does."""
    ctx, first = size.ctx, min(scaled)
    if len(scaled) == 1:
        return Extent(ctx, scaled[first])
    table = ctx.constant(list(scaled.values()), ctx.features.index_dtype)
    return Extent(ctx, ctx.network.add_gather(table, ctx.pack([(size - first).size]), 0).get_output(0))
