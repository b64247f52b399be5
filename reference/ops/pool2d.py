import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, picked_exactly
from reference.catalogue import operator
from reference.dot_products import dot_slack, magnitudes, quantum_of, step_roundoff
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput
from reference.images import from_nchw, pads_of, require_pairs, to_nchw
from reference.sizes import require_size


class _Window(NamedTuple):
    """Along one axis."""

    pixels: slice
    divisor: int


def _rule(outcome: Outcome) -> Iterator[Close]:
    x, attrs = outcome.inputs["X"], outcome.attrs
    if attrs["pooling_type"] == "max":
        yield from picked_exactly(outcome)
        return
    count = math.prod(_widest(to_nchw(x, attrs["data_format"]).shape[2:], attrs))
    want, total = outcome.want["Out"], pool2d(magnitudes(x), **attrs)
    # The divisor's reciprocal is the second operand of each product. After an exact sum it rounds twice.
    slack = dot_slack(total, want, count, quantum_of(x) / max(count, 1)) + step_roundoff(
        x.dtype
    ) * magnitudes(want)
    yield from arithmetic(outcome, ulps=1, slack=slack)


def _widest(sizes: Sequence[int], attrs: Mapping[str, Any]) -> Sequence[int]:
    if attrs["global_pooling"]:
        return sizes
    if attrs["adaptive"]:
        return [min(size, size // bins + 2) for size, bins in zip(sizes, attrs["ksize"], strict=True)]
    return list(attrs["ksize"])


@operator(dtypes=FLOATS, rule=_rule)
def pool2d(
    x: Array,
    *,
    pooling_type: str = "",
    ksize: Sequence[int] = (),
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    ceil_mode: bool = False,
    exclusive: bool = True,
    adaptive: bool = False,
    global_pooling: bool = False,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_cudnn: bool = False,
    use_mkldnn: bool = False,
) -> Array:
    """The maximum or the mean of each window. If `adaptive`, `ksize` is the size of the output.

    `global_pooling` puts the size of the image in the place of `ksize`, also if `adaptive`.
    """
    result = to_nchw(x, data_format).astype(np.float64)
    if pooling_type not in ("max", "avg"):
        raise InvalidInput(f"unknown pooling_type {pooling_type!r}")
    if len(ksize) != 2:
        raise InvalidInput(f"ksize must hold two numbers, not {list(ksize)}")
    sizes = result.shape[2:]
    ksize = sizes if global_pooling else ksize
    require_pairs(ksize=ksize, strides=strides)
    pads = pads_of(paddings, padding_algorithm, sizes, ksize, strides)
    padded = [size + sum(pad) for size, pad in zip(sizes, pads, strict=True)]
    require_size([*result.shape[:2], *(ksize if adaptive or global_pooling else padded)])
    divisors = []
    for axis, size, width, stride, pad in zip((2, 3), sizes, ksize, strides, pads, strict=True):
        if adaptive:
            windows = _bins(size, width)
        elif global_pooling:
            windows = _bins(size, 1)
        else:
            windows = _sliding(size, width, stride, *pad, ceil_mode, exclusive)
        lines = result.swapaxes(0, axis)
        pooled = np.empty((len(windows), *lines.shape[1:]))
        for place, window in enumerate(windows):
            pooled[place] = _fold(lines[window.pixels], pooling_type)
        result = pooled.swapaxes(0, axis)
        divisors.append([window.divisor for window in windows])
    if pooling_type == "avg":
        result = result / np.outer(divisors[0], divisors[1])
    return from_nchw(result, data_format).astype(x.dtype)


def _fold(lines: Array, pooling_type: str) -> Any:
    """A window may lie wholly in the padding. Its maximum is then the lowest float32."""
    if pooling_type == "avg":
        return lines.sum(0)
    return lines.max(0) if len(lines) else np.finfo(np.float32).min


def _bins(size: int, count: int) -> list[_Window]:
    """Equal shares of the axis, each widened to whole pixels."""
    edges = [(place * size // count, -(-(place + 1) * size // count)) for place in range(count)]
    return [_Window(slice(start, end), end - start) for start, end in edges]


def _sliding(
    size: int, width: int, stride: int, before: int, after: int, ceil_mode: bool, exclusive: bool
) -> list[_Window]:
    room = before + size + after - width + (stride - 1 if ceil_mode else 0)
    # The division truncates, so a window that is less than a stride too wide still counts.
    count = math.trunc(room / stride) + 1
    if count < 0:
        raise InvalidInput(f"a window of {width} does not fit into {before + size + after}")
    windows = []
    for start in range(-before, count * stride - before, stride):
        # Where the padding counts, Paddle takes it to be as wide after the image as before it.
        end = min(start + width, size + before)
        divisor = min(end, size) - max(start, 0) if exclusive else end - start
        windows.append(_Window(slice(max(start, 0), max(end, 0)), divisor))
    return windows
