import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic
from reference.catalogue import Function, operator
from reference.dot_products import dot_slack, magnitudes, quantum_of
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput
from reference.images import from_nchw, pads_of, require_pairs, to_nchw
from reference.sizes import require_size


def _sum_of_products(function: Function, outcome: Outcome, channels: int) -> Iterator[Close]:
    x, weights = outcome.inputs["Input"], outcome.inputs["Filter"]
    total = np.asarray(function(magnitudes(x), magnitudes(weights), **outcome.attrs))
    count = channels * math.prod(weights.shape[2:])
    return arithmetic(
        outcome, ulps=1, slack=dot_slack(total, outcome.want["Output"], count, quantum_of(x, weights))
    )


def _rule(outcome: Outcome) -> Iterator[Close]:
    return _sum_of_products(conv2d, outcome, outcome.inputs["Filter"].shape[1])


def _transpose_rule(outcome: Outcome) -> Iterator[Close]:
    channels = len(outcome.inputs["Filter"]) // outcome.attrs["groups"]
    return _sum_of_products(conv2d_transpose, outcome, channels)


_SIGNATURE: dict[str, Any] = {
    "inputs": ("Input", "Filter"),
    "outputs": ("Output",),
    "weight_inputs": ("Filter",),
    "dtypes": FLOATS,
}


@operator("depthwise_conv2d", rule=_rule, **_SIGNATURE)
@operator(rule=_rule, **_SIGNATURE)
def conv2d(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_cudnn: bool = True,
    use_mkldnn: bool = False,
) -> Array:
    """Correlate with filters of shape [outputs, channels / groups, H, W]. SAME padding ignores dilations."""
    images = to_nchw(x, data_format)
    by_group, filters = _in_groups(images, weights, groups)
    if filters.shape[2] != by_group.shape[2]:
        raise InvalidInput(f"{groups} groups of {weights.shape[1]} channels are not {images.shape[1]}")
    require_pairs(strides=strides, dilations=dilations)
    pads = pads_of(paddings, padding_algorithm, images.shape[2:], weights.shape[2:], strides)
    dilations = (1, 1) if padding_algorithm == "SAME" else dilations
    require_size([*images.shape[:2], *(images.shape[2 + axis] + sum(pads[axis]) for axis in range(2))])
    padded = np.pad(by_group, [(0, 0)] * 3 + pads)
    reaches = _reaches(weights, dilations)
    sizes = [(padded.shape[3 + axis] - reaches[axis]) // strides[axis] + 1 for axis in range(2)]
    if min(sizes) < 1:
        raise InvalidInput(f"a filter that spans {reaches} does not fit into {list(padded.shape[3:])}")
    require_size([len(x), len(weights), *sizes])
    result = np.zeros((len(x), groups, filters.shape[1], *sizes))
    for tap, pixels in _taps(weights, dilations, strides, sizes):
        result += _mix_channels(filters[..., tap[0], tap[1]], padded[..., pixels[0], pixels[1]])
    return from_nchw(result.reshape(len(x), len(weights), *sizes), data_format).astype(x.dtype)


@operator(rule=_transpose_rule, **_SIGNATURE)
def conv2d_transpose(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    output_padding: Sequence[int] = (),
    output_size: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_cudnn: bool = True,
    use_mkldnn: bool = False,
) -> Array:
    """Each pixel adds its multiple of filters [channels, outputs / groups, H, W]. The paddings then crop.

    SAME crops what conv2d would pad this input with. `output_size`, or else `output_padding`, extends
    the far edges by less than a stride.
    """
    images = to_nchw(x, data_format)
    by_group, filters = _in_groups(images, weights, groups)
    if len(weights) != images.shape[1]:
        raise InvalidInput(f"Filter is for {len(weights)} channels, not {images.shape[1]}")
    require_pairs(strides=strides, dilations=dilations)
    if {len(output_size), len(output_padding)} - {0, 2}:
        raise InvalidInput("output_size and output_padding must each hold two numbers or none")
    pads = pads_of(paddings, padding_algorithm, images.shape[2:], weights.shape[2:], strides)
    dilations = (1, 1) if padding_algorithm == "SAME" else dilations
    canvas, kept = [], []
    for axis, reach in enumerate(_reaches(weights, dilations)):
        size = (images.shape[2 + axis] - 1) * strides[axis] + reach - sum(pads[axis])
        extra = output_size[axis] - size if output_size else (output_padding or (0, 0))[axis]
        if not 0 <= extra < strides[axis]:
            raise InvalidInput(f"the output may grow by 0 to {strides[axis] - 1}, not by {extra}")
        if size + extra < 1:
            raise InvalidInput(f"the paddings {pads[axis]} leave {size + extra} pixels")
        canvas.append(size + extra + sum(pads[axis]))
        kept.append(slice(pads[axis][0], pads[axis][0] + size + extra))
    require_size([len(x), groups * weights.shape[1], *canvas])
    result = np.zeros((len(x), groups, weights.shape[1], *canvas))
    for tap, pixels in _taps(weights, dilations, strides, images.shape[2:]):
        result[..., pixels[0], pixels[1]] += _mix_channels(
            filters[..., tap[0], tap[1]].swapaxes(1, 2), by_group
        )
    result = result.reshape(len(x), groups * weights.shape[1], *canvas)[..., kept[0], kept[1]]
    return from_nchw(result, data_format).astype(x.dtype)


def _in_groups(images: Array, weights: Array, groups: int) -> tuple[Array, Array]:
    """Both in float64, with the images' channels and the weights' first axis split by group."""
    if weights.ndim != 4 or not weights.size:
        raise InvalidInput(f"Filter must have rank 4 and not be empty: {list(weights.shape)}")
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
    """[groups, outputs, channels] times [N, groups, channels, H, W]."""
    pixels = images.reshape(*images.shape[:3], math.prod(images.shape[3:]))
    mixed: Array = np.ascontiguousarray(matrices) @ pixels
    return mixed.reshape(*mixed.shape[:3], *images.shape[3:])
