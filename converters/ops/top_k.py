import functools

import ml_dtypes
import numpy as np

from converters.context import Context, Size
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor
from reference.errors import Unsupported

MAX_K = 3840


@converter("top_k")
@converter("top_k_v2")
def top_k(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    is_integer = ctx.require_dtype(x, "float32", "float16", "bfloat16", "int32", "int64").startswith("int")
    axis = ctx.axis(attrs.get("axis", -1), x)
    ctx.require_visible(axis)
    others = ctx.sizes(x) or [1]
    length = others.pop(axis)
    k = _checked_k(ctx, inputs, attrs, length)
    if is_integer and not ctx.features.integer_top_k:
        raise Unsupported("this TensorRT has no integer TopK, and a float would round above 2^24")

    # Rank 2 suits TopK on any axis, and lets every shape share the compiled kernels of the repair.
    axis_last = [each for each in range(len(x.shape)) if each != axis] + [axis]
    row_count = functools.reduce(functools.partial(ctx.compute, "PROD"), others, 1)
    rows = ctx.reshape(ctx.transpose(x, axis_last), [row_count, length])
    largest = attrs.get("largest", True)
    values, indices = (bare_top_k if is_integer else repaired_top_k)(ctx, rows, k, largest)

    def restore(tensor: Tensor) -> Tensor:
        shaped = ctx.reshape(tensor, [*others, k] if len(x.shape) else [])
        return ctx.transpose(shaped, np.argsort(axis_last).tolist())

    return {"Out": restore(values), "Indices": ctx.cast(restore(indices), ctx.features.index_dtype)}


def _checked_k(ctx: Context, inputs: Inputs, attrs: Attrs, length: Size) -> Size:
    k = attrs["k"]
    if "K" in inputs:
        ctx.require_dtype(inputs["K"], "int32", "int64")
        ctx.require(tuple(inputs["K"].shape) in ((), (1,)), "K must hold one number")
        if not ctx.features.runtime_k:
            raise Unsupported("TopK takes K as a tensor from TensorRT 8.6 on")
        k = ctx.cast(ctx.reshape(inputs["K"], [1]), ctx.features.index_dtype)
    ctx.require(ctx.compute("LESS", 0, k), "k must be at least 1")
    ctx.require(ctx.compute("LESS", ctx.compute("SUB", k, 1), length), "k must not exceed the axis size")
    if (ctx.value_ranges["K"][1][0] if "K" in inputs else k) > MAX_K:
        raise Unsupported(f"TopK takes no k above {MAX_K}")
    return k


def bare_top_k(ctx: Context, rows: Tensor, k: Size, largest: bool) -> tuple[Tensor, Tensor]:
    operation = ctx.trt.TopKOperation.MAX if largest else ctx.trt.TopKOperation.MIN
    layer = ctx.network.add_topk(rows, operation, k if isinstance(k, int) else 1, 1 << 1)
    if not isinstance(k, int):
        layer.set_input(1, ctx.reshape(k, []))
    return layer.get_output(0), layer.get_output(1)


def repaired_top_k(ctx: Context, rows: Tensor, k: Size, largest: bool) -> tuple[Tensor, Tensor]:
    """TopK drops NaN and gives index -1 for the losing infinity, so a second TopK places those.

    No float is left over to stand for NaN or an infinity. The first TopK, with NaN as +inf, puts every
    finite value in its right place. The second ranks by class alone: -1 for -inf, 0 for finite, 1 for +inf
    and 2 for NaN. It puts every other value in its right place, and tells which places those are.
    """
    ctx.needs_fp32 = True  # In fp16, a large fp32 value is finite to one TopK and infinite to the other.
    limit = float(ml_dtypes.finfo(ctx.dtype(rows)).max)
    capped = ctx.elementwise("MIN", rows, ctx.scalar_like(limit, rows))
    excess = ctx.elementwise("SUB", rows, ctx.elementwise("MAX", capped, ctx.scalar_like(-limit, rows)))
    sign = ctx.network.add_activation(excess, ctx.trt.ActivationType.TANH).get_output(0)
    _, by_value = bare_top_k(ctx, ctx.cap_nan(rows, ctx.scalar_like(np.inf, rows)), k, largest)
    classes, by_class = bare_top_k(ctx, ctx.cap_nan(sign, ctx.scalar_like(2, rows)), k, largest)

    # Implicit batch has no Select, so integer arithmetic chooses.
    classes = ctx.cast(classes, "int32")
    is_special = ctx.elementwise(
        "MIN", ctx.elementwise("PROD", classes, classes), ctx.scalar_like(1, classes)
    )
    correction = ctx.elementwise("PROD", is_special, ctx.elementwise("SUB", by_class, by_value))
    indices = ctx.elementwise("SUM", by_value, correction)
    return _take_from_rows(ctx, rows, indices), indices


def _take_from_rows(ctx: Context, rows: Tensor, indices: Tensor) -> Tensor:
    if not ctx.implicit_batch:
        layer = ctx.network.add_gather_v2(rows, indices, ctx.trt.GatherMode.ELEMENT)
        layer.axis = 1
        return layer.get_output(0)
    # Implicit batch has only the plain Gather, but its sizes are all known.
    count, length = rows.shape
    row_starts = ctx.constant(np.arange(count).reshape(count, 1) * length, "int32")
    flat = ctx.reshape(rows, [count * length])
    return ctx.network.add_gather(flat, ctx.elementwise("SUM", indices, row_starts), 0).get_output(0)
