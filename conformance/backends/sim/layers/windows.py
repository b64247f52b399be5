"""Layers that slide a window over images or volumes. Sums are exact and rounded once, unlike a GPU's."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from conformance.backends.sim.layers.table import Dims, NotModelled, flushed, models, require
from reference.dtypes import Array

_EXPLICIT = ["EXPLICIT_ROUND_DOWN", "EXPLICIT_ROUND_UP"]
_SAME = ["SAME_UPPER", "SAME_LOWER"]
_SYMMETRIC = ("padding_nd",)
"""It sets pre_padding and post_padding."""


def _require_images(x: Array, window: Dims, layer: str) -> None:
    if len(window) not in (2, 3) or x.ndim != 2 + len(window):
        raise NotModelled(f"a {len(window)}-D {layer} at rank {x.ndim}")


def _margins(x: Array, spans: Dims, strides: Dims, pre: Dims, post: Dims, mode: str) -> list[Dims]:
    """For each spatial axis: the padding before and after, and how far the last window may hang over that."""
    margins: list[Dims] = []
    for size, span, stride, before, after in zip(x.shape[2:], spans, strides, pre, post, strict=True):
        if mode in _SAME:
            total = max((size - 1) // stride * stride + span - size, 0)
            before = (total + (mode == "SAME_LOWER")) // 2
            after = total - before
        overhang = (span - size - before - after) % stride if mode == "EXPLICIT_ROUND_UP" else 0
        require(before + size + after + overhang >= span, f"a window of {span} on an axis of size {size}")
        margins.append((before, after, overhang))
    return margins


def _patches(x: Array, spans: Dims, strides: Dims, margins: list[Dims], fill: float = 0) -> Array:
    """A view of shape [N, C, *output sizes, *spans]."""
    widths = [(0, 0), (0, 0), *((before, after + overhang) for before, after, overhang in margins)]
    windows = sliding_window_view(np.pad(x, widths, constant_values=fill), spans, tuple(range(2, x.ndim)))
    return np.asarray(windows[_every((1, 1, *strides))])


def _every(steps: Dims) -> tuple[slice, ...]:
    return tuple(slice(None, None, step) for step in steps)


def _spans(taps: Dims, dilations: Dims) -> Dims:
    return tuple(1 + dilation * (count - 1) for count, dilation in zip(taps, dilations, strict=True))


def _operand(values: Array, like: Array) -> Array:
    return flushed(values.astype(like.dtype)).astype(np.float64)


def _mixed(matrices: Array, images: Array) -> Array:
    """One tap of the filters, [groups, maps, channels], applied to every pixel."""
    (groups, maps, channels), (batch, _, *sizes) = matrices.shape, images.shape
    products = np.ascontiguousarray(matrices) @ images.reshape(batch, groups, channels, math.prod(sizes))
    return np.asarray(products.reshape(batch, groups * maps, *sizes))


def _biased(sums: Array, bias: Array, x: Array) -> Array:
    by_channel = _operand(bias, x).reshape(bias.size, *[1] * (x.ndim - 2))
    return flushed((sums + by_channel if bias.size else sums).astype(x.dtype))


@models("Convolution", implied=_SYMMETRIC, padding_mode=_EXPLICIT + _SAME)
def convolution(
    x: Array,
    kernel_tensor: Array | None = None,
    *,
    kernel: Array,
    bias: Array,
    kernel_size_nd: Dims,
    num_output_maps: int,
    num_groups: int,
    stride_nd: Dims,
    dilation_nd: Dims,
    pre_padding: Dims,
    post_padding: Dims,
    padding_mode: str,
) -> Array:
    _require_images(x, kernel_size_nd, "Convolution")
    kernel = kernel if kernel_tensor is None else kernel_tensor
    spans = _spans(kernel_size_nd, dilation_nd)
    margins = _margins(x, spans, stride_nd, pre_padding, post_padding, padding_mode)
    patches = _patches(_operand(x, x), spans, stride_nd, margins)[(..., *_every(dilation_nd))]  # type: ignore[index]
    filters = _operand(kernel, x).reshape(num_groups, num_output_maps // num_groups, -1, *kernel_size_nd)
    sums = np.zeros((len(x), num_output_maps, *patches.shape[2 : x.ndim]))
    for tap in np.ndindex(kernel_size_nd):
        sums += _mixed(filters[(..., *tap)], patches[(..., *tap)])
    return _biased(sums, bias, x)


@models("Deconvolution", implied=_SYMMETRIC, padding_mode=[*_EXPLICIT, "SAME_UPPER"])
def deconvolution(
    x: Array,
    *,
    kernel: Array,
    bias: Array,
    kernel_size_nd: Dims,
    num_output_maps: int,
    num_groups: int,
    stride_nd: Dims,
    dilation_nd: Dims,
    pre_padding: Dims,
    post_padding: Dims,
    padding_mode: str,
) -> Array:
    _require_images(x, kernel_size_nd, "Deconvolution")
    spread, spans = _spans(x.shape[2:], stride_nd), _spans(kernel_size_nd, dilation_nd)
    sums = np.zeros((len(x), num_output_maps, *(np.add(spread, spans) - 1)))
    if padding_mode == "SAME_UPPER":
        totals = np.subtract(spans, stride_nd)
        if totals.min() < 0:
            raise NotModelled("a Deconvolution with SAME_UPPER padding and a stride above its filters' span")
        pre_padding, post_padding = tuple(totals // 2), tuple(totals - totals // 2)
    kept = list(map(slice, pre_padding, np.subtract(sums.shape[2:], post_padding)))
    require(
        all(each.start < each.stop for each in kept), "the padding of a Deconvolution trims its whole output"
    )
    images = _operand(x, x)
    filters = _operand(kernel, x).reshape(num_groups, -1, num_output_maps // num_groups, *kernel_size_nd)
    for tap in np.ndindex(kernel_size_nd):
        firsts = np.multiply(tap, dilation_nd)
        reached = map(slice, firsts, firsts + spread, stride_nd)
        sums[(..., *reached)] += _mixed(filters[(..., *tap)].swapaxes(1, 2), images)  # type: ignore[index]
    return _biased(sums[(..., *kept)], bias, x)  # type: ignore[index]


@models(
    "Pooling", implied=(*_SYMMETRIC, "blend_factor"), type=["MAX", "AVERAGE"], padding_mode=_EXPLICIT + _SAME
)
def pooling(
    x: Array,
    *,
    type: str,
    window_size_nd: Dims,
    stride_nd: Dims,
    pre_padding: Dims,
    post_padding: Dims,
    padding_mode: str,
    average_count_excludes_padding: bool,
) -> Any:
    _require_images(x, window_size_nd, "Pooling")
    margins = _margins(x, window_size_nd, stride_nd, pre_padding, post_padding, padding_mode)

    def over_windows(combine: np.ufunc, images: Array, margins: list[Dims], fill: float = 0) -> Any:
        patches = _patches(images, window_size_nd, stride_nd, margins, fill)
        # With the taps outermost, NumPy combines whole images at a time.
        by_tap = patches.transpose(*range(x.ndim, patches.ndim), *range(x.ndim))
        return combine.reduce(np.ascontiguousarray(by_tap), tuple(range(len(window_size_nd))))

    counted = np.ones((1, 1, *x.shape[2:]))
    counts = over_windows(np.add, counted, margins)
    if not counts.all():
        raise NotModelled("a Pooling window that lies wholly in the padding")
    if type == "MAX":
        return np.fmax(over_windows(np.fmax, _operand(x, x), margins, -np.inf), np.finfo(np.float32).min)
    if not average_count_excludes_padding:
        counts = math.prod(window_size_nd)
    return flushed((over_windows(np.add, _operand(x, x), margins) / counts).astype(x.dtype))
