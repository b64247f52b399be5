from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.blending import peaks
from reference.catalogue import Function, operator
from reference.dot_products import step_roundoff
from reference.dtypes import FLOATS, INTEGERS, Array, is_float
from reference.errors import InvalidInput, Unsupported
from reference.images import from_nchw, to_nchw
from reference.sizes import require_size
from reference.slots import grouped

_INPUTS = ("X", "OutSize", "SizeTensor", "Scale")
_NUMBERS = {1: "one positive number", 2: "two positive numbers"}
_OTHER_METHODS = {(3, "linear"), (4, "bicubic"), (5, "trilinear"), (5, "nearest")}


def _rule(outcome: Outcome) -> Iterator[Close]:
    """Two blends of about four roundings each, at a position that is itself computed in fp32."""
    if outcome.attrs["interp_method"] == "nearest":
        return exact(outcome)
    return _blends(outcome, interpolate)


def _blends(outcome: Outcome, resize: Function) -> Iterator[Close]:
    x, *others = map(grouped(outcome.inputs).get, _INPUTS)
    assert x is not None
    axes = range(1, x.ndim - 1) if outcome.attrs["data_layout"] == "NHWC" else range(2, x.ndim)
    # The position errs by four roundoffs of the axis size, and the slope is at most twice the peak nearby.
    drift = 8 * 2.0**-24 * sum(x.shape[axis] for axis in axes)
    # The peak stands for both neighbours, since the error of a weight near 0 does not shrink with it.
    errors = (4 * len(axes) * step_roundoff(x.dtype) + drift) * peaks(x, axes)
    return arithmetic(outcome, ulps=1, slack=np.asarray(resize(errors, *others, **outcome.attrs)))


def _linear_rule(outcome: Outcome) -> Iterator[Close]:
    """One such blend."""
    return _blends(outcome, linear_interp_v2)


_SIGNATURE: dict[str, Any] = {
    "inputs": _INPUTS,
    "list_inputs": ("SizeTensor",),
    "shape_inputs": ("OutSize", "SizeTensor"),
    "weight_inputs": ("Scale",),
    "doubles": ("scale",),
    "rule": _rule,
}


@operator("nearest_interp_v2", dtypes=FLOATS + INTEGERS, **_SIGNATURE)
@operator("bilinear_interp_v2", dtypes=FLOATS, **_SIGNATURE)
def interpolate(
    x: Array,
    out_size: Array | None = None,
    size_tensors: list[Array] | None = None,
    scale_tensor: Array | None = None,
    *,
    interp_method: str = "bilinear",
    out_d: int = 0,
    out_h: int = 0,
    out_w: int = 0,
    scale: Sequence[float] = (),
    align_corners: bool = True,
    align_mode: int = 1,
    data_layout: str = "NCHW",
    use_mkldnn: bool = False,
    fp32_scale: bool = False,
) -> Array:
    """Resize H and W. `interp_method` picks the method, whatever the op's name.

    The size is the first there is of: SizeTensor, OutSize, the input's times Scale or `scale`, and `out_h`
    and `out_w`. Unless SizeTensor is given, a scale also sets the distance between samples.
    Paddle 3 holds `scale` as doubles. `fp32_scale` is ours, and asks for Paddle 2's product in float32.
    """
    if (x.ndim, interp_method) in _OTHER_METHODS:
        raise Unsupported(f"there is no reference for {interp_method} on {x.dtype} of rank {x.ndim}")
    if interp_method not in ("nearest", "bilinear"):
        raise InvalidInput(f"unknown interp_method {interp_method!r}")
    if interp_method == "bilinear" and not is_float(x.dtype):
        raise InvalidInput(f"bilinear takes no {x.dtype}")
    images = to_nchw(x, data_layout)
    if 0 in images.shape[2:]:
        raise InvalidInput("an empty image cannot be resized")
    scales = [] if size_tensors else _scales(scale_tensor, scale, 2)
    sizes = _sizes(images.shape[2:], size_tensors or out_size, scales, [out_h, out_w], fp32_scale)
    require_size([*images.shape[:2], *sizes])
    if tuple(sizes) == images.shape[2:]:
        return x
    for axis, count in enumerate(sizes, 2):
        step = _step(images.shape[axis], count, scales[axis - 2] if scales else None, align_corners)
        if interp_method == "nearest":
            images = _nearest(images, axis, count, step, align_corners)
        else:
            images = _linear(images, axis, count, step, half_pixel=align_mode == 0 and not align_corners)
    return from_nchw(images, data_layout).astype(x.dtype)


@operator("linear_interp_v2", dtypes=FLOATS, **(_SIGNATURE | {"rule": _linear_rule}))
def linear_interp_v2(
    x: Array,
    out_size: Array | None = None,
    size_tensors: list[Array] | None = None,
    scale_tensor: Array | None = None,
    *,
    interp_method: str = "linear",
    out_d: int = 0,
    out_h: int = 0,
    out_w: int = 0,
    scale: Sequence[float] = (),
    align_corners: bool = True,
    align_mode: int = 1,
    data_layout: str = "NCHW",
    use_mkldnn: bool = False,
    fp32_scale: bool = False,
) -> Array:
    """The same for W alone, where the layouts stand for NCW and NWC. A lone sample is placed as any other."""
    if x.ndim in (4, 5) and interp_method != "linear":
        raise Unsupported(f"there is no reference for {interp_method} under this name")
    if (x.ndim, interp_method) != (3, "linear"):
        raise InvalidInput(f"{interp_method} does not resize rank {x.ndim}")
    if align_mode not in (0, 1):
        raise InvalidInput(f"align_mode must be 0 or 1, not {align_mode}")
    rows = to_nchw(x[:, None] if data_layout == "NHWC" else x[:, :, None], data_layout)
    if not (width := rows.shape[3]):
        raise InvalidInput("an empty row cannot be resized")
    scales = [] if size_tensors else _scales(scale_tensor, scale, 1)
    (count,) = _sizes([width], size_tensors or out_size, scales, [out_w], fp32_scale)
    require_size([*rows.shape[:2], count])
    if count == width:
        return x
    step = np.float32(1 / scales[0] if scales else width / count)
    if align_corners:
        step = _step(width, count, None, align_corners)
    rows = _linear(rows, 3, count, step, half_pixel=align_mode == 0 and not align_corners)
    return from_nchw(rows, data_layout).squeeze(1 if data_layout == "NHWC" else 2).astype(x.dtype)


def _scales(tensor: Array | None, attribute: Sequence[float], count: int) -> list[float]:
    values = list(attribute)
    if tensor is not None:
        values = tensor.ravel().tolist() * (count if tensor.size == 1 else 1)
    if values and not (len(values) == count and all(0 < each < np.inf for each in values)):
        raise InvalidInput(f"the scale must be {_NUMBERS[count]}, not {values}")
    return values


def _sizes(
    olds: Sequence[int],
    given: list[Array] | Array | None,
    scales: list[float],
    sizes: list[int],
    fp32_scale: bool,
) -> list[int]:
    if given is not None:
        sizes = [size for each in (given if isinstance(given, list) else [given]) for size in each.flat]
    elif scales:
        held = np.float32 if fp32_scale else np.float64
        sizes = [int(held(size) * held(each)) for size, each in zip(olds, scales, strict=True)]
    sizes = list(map(int, sizes))
    if len(sizes) != len(olds) or min(sizes) < 1:
        raise InvalidInput(f"the output size must be {_NUMBERS[len(olds)]}, not {sizes}")
    return sizes


def _step(size: int, count: int, scale: float | None, align_corners: bool) -> np.float32:
    """The distance between samples. A lone sample is the first pixel."""
    if count == 1:
        return np.float32(0)
    if align_corners:
        return np.float32((size - 1) / (count - 1))
    return np.float32(size / count if scale is None else 1 / scale)


def _nearest(images: Array, axis: int, count: int, step: np.float32, align_corners: bool) -> Array:
    """The product is a float32, which decides the pixel where a sample falls on a border."""
    positions = (step * np.arange(count, dtype=np.float32)).astype(np.float64)
    return images.take((positions + (0.5 if align_corners else 0)).astype(int), axis, mode="clip")


def _linear(images: Array, axis: int, count: int, step: np.float32, half_pixel: bool) -> Array:
    offset = 0.5 if half_pixel else 0
    positions = np.maximum(float(step) * (np.arange(count) + offset) - offset, 0)
    below = positions.astype(int)
    weights = (positions - below).reshape(count, *[1] * (3 - axis))
    low, high = (images.take(each, axis, mode="clip").astype(np.float64) for each in (below, below + 1))
    return np.asarray(low * (1 - weights) + high * weights)
