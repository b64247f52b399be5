"""Convolution and its transpose over any number of spatial axes, with the channels first."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import Function
from reference.dot_products import dot_slack, magnitudes, quantum_of
from reference.dtypes import Array
from reference.errors import InvalidInput
from reference.images import pads_of, require_pairs
from reference.sizes import require_size


def sum_of_products(function: Function, outcome: Outcome, is_transposed: bool = False) -> Iterator[Close]:
    """The rule of the convolution that this function computes."""
    x, weights = outcome.inputs["Input"], outcome.inputs["Filter"]
    total = np.asarray(function(magnitudes(x), magnitudes(weights), **outcome.attrs))
    channels = len(weights) // outcome.attrs["groups"] if is_transposed else weights.shape[1]
    count = channels * math.prod(weights.shape[2:])
    return arithmetic(
        outcome, ulps=1, slack=dot_slack(total, outcome.want["Output"], count, quantum_of(x, weights))
    )


def correlated(
    images: Array,
    weights: Array,
    strides: Sequence[int],
    paddings: Sequence[int],
    algorithm: str,
    dilations: Sequence[int],
    groups: int,
) -> Array:
    """In float64. The filters have shape [outputs, channels / groups, *taps]. SAME ignores dilations."""
    by_group, filters = _in_groups(images, weights, groups)
    batch, channels, *sizes = images.shape
    if filters.shape[2] != by_group.shape[2]:
        raise InvalidInput(f"{groups} groups of {weights.shape[1]} channels are not {channels}")
    require_pairs(len(sizes), strides=strides, dilations=dilations)
    pads = pads_of(paddings, algorithm, sizes, weights.shape[2:], strides)
    dilations = [1] * len(sizes) if algorithm == "SAME" else dilations
    rooms = [size + sum(pad) for size, pad in zip(sizes, pads, strict=True)]
    require_size([batch, channels, *rooms])
    reaches = _reaches(weights, dilations)
    steps = [
        (room - reach) // stride + 1 for room, reach, stride in zip(rooms, reaches, strides, strict=True)
    ]
    if min(steps) < 1:
        raise InvalidInput(f"a filter that spans {reaches} does not fit into {rooms}")
    require_size([batch, len(weights), *steps])
    padded = np.pad(by_group, [(0, 0)] * 3 + pads)
    result = np.zeros((batch, groups, filters.shape[1], *steps))
    for tap, pixels in _taps(weights, dilations, strides, steps):
        result += _mix_channels(filters[(..., *tap)], padded[(..., *pixels)])  # type: ignore[index]
    return result.reshape(batch, len(weights), *steps)


def scattered(
    images: Array,
    weights: Array,
    strides: Sequence[int],
    paddings: Sequence[int],
    algorithm: str,
    dilations: Sequence[int],
    groups: int,
    output_padding: Sequence[int],
    output_size: Sequence[int],
) -> Array:
    """In float64. Each pixel adds its multiple of filters [channels, outputs / groups, *taps].

    The paddings then crop, and SAME crops what a convolution would pad this input with. `output_size`, or
    else `output_padding`, extends the far edges by less than a stride.
    """
    by_group, filters = _in_groups(images, weights, groups)
    batch, channels, *sizes = images.shape
    if len(weights) != channels:
        raise InvalidInput(f"Filter is for {len(weights)} channels, not {channels}")
    require_pairs(len(sizes), strides=strides, dilations=dilations)
    if {len(output_size), len(output_padding)} - {0, len(sizes)}:
        raise InvalidInput(f"output_size and output_padding must each hold {len(sizes)} numbers or none")
    pads = pads_of(paddings, algorithm, sizes, weights.shape[2:], strides)
    dilations = [1] * len(sizes) if algorithm == "SAME" else dilations
    canvas, kept = [], []
    for axis, reach in enumerate(_reaches(weights, dilations)):
        size = (sizes[axis] - 1) * strides[axis] + reach - sum(pads[axis])
        extra = output_size[axis] - size if output_size else output_padding[axis] if output_padding else 0
        if not 0 <= extra < strides[axis]:
            raise InvalidInput(f"the output may grow by 0 to {strides[axis] - 1}, not by {extra}")
        if size + extra < 1:
            raise InvalidInput(f"the paddings {pads[axis]} leave {size + extra} pixels")
        canvas.append(size + extra + sum(pads[axis]))
        kept.append(slice(pads[axis][0], pads[axis][0] + size + extra))
    require_size([batch, groups * weights.shape[1], *canvas])
    result = np.zeros((batch, groups, weights.shape[1], *canvas))
    for tap, pixels in _taps(weights, dilations, strides, sizes):
        result[(..., *pixels)] += _mix_channels(filters[(..., *tap)].swapaxes(1, 2), by_group)  # type: ignore[index]
    return result.reshape(batch, groups * weights.shape[1], *canvas)[(..., *kept)]  # type: ignore[index]


def _in_groups(images: Array, weights: Array, groups: int) -> tuple[Array, Array]:
    """Both in float64, with the images' channels and the weights' first axis split by group."""
    if weights.ndim != images.ndim or not weights.size:
        raise InvalidInput(f"Filter must have rank {images.ndim} and not be empty: {list(weights.shape)}")
    if weights.dtype != images.dtype:
        raise InvalidInput(f"Filter is {weights.dtype}, and Input is {images.dtype}")
    batch, channels, *sizes = images.shape
    if groups < 1 or channels % groups or len(weights) % groups:
        raise InvalidInput(f"{groups} groups do not divide {channels} channels and {len(weights)} filters")
    return (
        images.astype(np.float64).reshape(batch, groups, channels // groups, *sizes),
        weights.astype(np.float64).reshape(groups, -1, *weights.shape[1:]),
    )


def _reaches(weights: Array, dilations: Sequence[int]) -> list[int]:
    return [(taps - 1) * dilation + 1 for taps, dilation in zip(weights.shape[2:], dilations, strict=True)]


def _taps(
    weights: Array, dilations: Sequence[int], strides: Sequence[int], steps: Sequence[int]
) -> Iterator[tuple[tuple[int, ...], list[slice]]]:
    """Each place in a filter, and the pixels that it meets as the filter takes its steps."""
    for tap in np.ndindex(weights.shape[2:]):
        axes = zip(np.multiply(tap, dilations), strides, steps, strict=True)
        yield tap, [slice(first, first + stride * count, stride) for first, stride, count in axes]


def _mix_channels(matrices: Array, images: Array) -> Array:
    """[groups, outputs, channels] times [N, groups, channels, *sizes]."""
    pixels = images.reshape(*images.shape[:3], math.prod(images.shape[3:]))
    mixed: Array = np.ascontiguousarray(matrices) @ pixels
    return mixed.reshape(*mixed.shape[:3], *images.shape[3:])
