import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.blending import blended_at, peaks_at
from reference.catalogue import operator
from reference.dot_products import dot_slack, magnitudes, step_roundoff, wide_roundoff
from reference.dtypes import Array
from reference.errors import InvalidInput, Undefined
from reference.images import require_pairs
from reference.sizes import require_size

_INPUTS = ("Input", "Offset", "Filter", "Mask")


def _rule(outcome: Outcome) -> Iterator[Close]:
    """A convolution's sum, of blends. Each costs 13 roundings of the peak nearby, with its mask.

    A position in the image is rounded once, in fp32, and the slope is at most twice that peak.
    """
    x, offsets, weights = (outcome.inputs[slot] for slot in _INPUTS[:3])
    mask = magnitudes(outcome.inputs["Mask"]) if "Mask" in outcome.inputs else None
    total = _convolved(peaks_at, x, offsets, magnitudes(weights), mask, outcome.attrs)
    of_blends = 13 * step_roundoff(x.dtype) + 2 * wide_roundoff(x.dtype) * (sum(x.shape[2:]) + 2)
    of_sum = dot_slack(total, outcome.want["Output"], math.prod(weights.shape[1:]))
    return arithmetic(outcome, ulps=1, slack=of_sum + of_blends * total)


@operator(
    dtypes=("float32", "float64"), inputs=_INPUTS, outputs=("Output",), weight_inputs=("Filter",), rule=_rule
)
def deformable_conv(
    x: Array,
    offsets: Array,
    weights: Array,
    mask: Array | None = None,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    dilations: Sequence[int] = (1, 1),
    deformable_groups: int = 1,
    groups: int = 1,
    im2col_step: int = 64,
) -> Array:
    """A convolution whose taps are moved by Offset, read bilinearly, and scaled by Mask. Outside is 0.

    For each of the `deformable_groups` of channels and each tap, Offset has a channel of y and then one of x.
    """
    tensors = [each for each in (x, offsets, weights, mask) if each is not None]
    if any((each.ndim, each.dtype) != (4, x.dtype) for each in tensors) or len(paddings) != 2:
        raise InvalidInput("the inputs must have rank 4 and one dtype, and paddings two numbers")
    require_pairs(strides=strides, dilations=dilations, groups=(groups, deformable_groups))
    if x.shape[1] != weights.shape[1] * groups or len(weights) % groups or x.shape[1] % deformable_groups:
        raise InvalidInput(f"the groups do not fit {list(x.shape)} and {list(weights.shape)}")
    axes = zip(x.shape[2:], weights.shape[2:], strides, paddings, dilations, strict=True)
    sizes = [(size + 2 * pad - gap * (taps - 1) - 1) // stride + 1 for size, taps, stride, pad, gap in axes]
    taps = deformable_groups * math.prod(weights.shape[2:])
    if min(sizes) < 1 or offsets.shape != (len(x), 2 * taps, *sizes):
        raise InvalidInput(f"{list(offsets.shape)} are not the offsets of {taps} taps at {sizes} places")
    if mask is not None and mask.shape != (len(x), taps, *sizes):
        raise InvalidInput(f"{list(mask.shape)} is not the mask of {taps} taps at {sizes} places")
    if 0 in x.shape[2:] or not np.isfinite(offsets).all():
        raise Undefined("the image is empty, or an offset is not finite")
    require_size([len(x), max(len(weights), x.shape[1] * math.prod(weights.shape[2:])), *sizes])
    steps = {"strides": strides, "paddings": paddings, "dilations": dilations}
    attrs = {**steps, "groups": groups, "deformable_groups": deformable_groups}
    return _convolved(blended_at, x, offsets, weights, mask, attrs).astype(x.dtype)


def _convolved(
    read: Callable[[Array, Sequence[Array]], Array],
    x: Array,
    offsets: Array,
    weights: Array,
    mask: Array | None,
    attrs: Mapping[str, Any],
) -> Array:
    kernel, sizes, groups = weights.shape[2:], offsets.shape[2:], attrs["groups"]
    items, channels = len(x) * attrs["deformable_groups"], x.shape[1] // attrs["deformable_groups"]
    moves, places = offsets.reshape(items, *kernel, 2, *sizes), np.indices((*kernel, *sizes))
    positions = []
    for axis in range(2):
        usual = places[axis] * attrs["dilations"][axis] + places[axis + 2] * attrs["strides"][axis]
        positions.append(moves[:, :, :, axis].astype(np.float64) + (usual - attrs["paddings"][axis]))
    samples = read(x.reshape(items, channels, *x.shape[2:]), positions)
    if mask is not None:
        samples = samples * mask.reshape(items, 1, *kernel, *sizes)
    terms = math.prod(weights.shape[1:])
    filters = weights.reshape(groups, len(weights) // groups, terms)
    columns = samples.reshape(len(x), groups, terms, math.prod(sizes))
    return np.asarray(filters @ columns).reshape(len(x), len(weights), *sizes)
