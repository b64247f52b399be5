import math
from collections.abc import Callable

import numpy as np

from converters.context import Context, Size
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS, Term
from converters.versions import Tensor
from reference.errors import Unsupported

MAX_K = 3840
Ranking = Callable[[Context, Tensor, Size, bool], tuple[Tensor, Tensor]]


@converter("top_k")
@converter("top_k_v2")
def top_k(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return ranked(ctx, inputs, attrs, _integer_top_k)


def ranked(ctx: Context, inputs: Inputs, attrs: Attrs, for_integers: Ranking) -> dict[str, Tensor]:
    x = inputs["X"]
    is_integer = ctx.require_dtype(x, *NUMBERS).startswith("int")
    axis = ctx.axis(attrs.get("axis", -1), x)
    ctx.require_visible(axis)
    others = ctx.sizes(x) or [1]
    length = others.pop(axis)
    k = _checked_k(ctx, inputs, attrs, length)

    # Rank 2 suits TopK on any axis, and lets every shape share the compiled kernels of the repair.
    # Dynamic axes stay apart: TensorRT 8.5 loses rows where it merges two of them.
    flattens = len(x.shape) < 2 or -1 not in tuple(x.shape)
    axis_last = [each for each in range(len(x.shape)) if each != axis] + [axis]
    rows = ctx.transpose(x, axis_last)
    if flattens:
        rows = ctx.reshape(rows, [math.prod(others), length])
    largest = attrs.get("largest", True)
    # TensorRT 8.6 cannot build a K that is a tensor on a long static axis.
    most = min(ctx.value_ranges["K"][1][0], length) if "K" in inputs and isinstance(length, int) else None
    values, indices = (for_integers if is_integer else repaired_top_k)(ctx, rows, most or k, largest)

    def restore(tensor: Tensor) -> Tensor:
        if most:
            tensor = ctx.slice(tensor, [0] * len(tensor.shape), [*ctx.sizes(tensor)[:-1], k]).get_output(0)
        if flattens:
            tensor = ctx.reshape(tensor, [*others, k] if len(x.shape) else [])
        return ctx.transpose(tensor, np.argsort(axis_last).tolist())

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
    layer = ctx.network.add_topk(rows, operation, k if isinstance(k, int) else 1, 1 << (len(rows.shape) - 1))
    if not isinstance(k, int):
        layer.set_input(1, ctx.reshape(k, []))
    return layer.get_output(0), layer.get_output(1)


def _integer_top_k(ctx: Context, rows: Tensor, k: Size, largest: bool) -> tuple[Tensor, Tensor]:
    if not ctx.features.integer_top_k:
        raise Unsupported("this TensorRT has no integer TopK, and a float would round above 2^24")
    return bare_top_k(ctx, rows, k, largest)


def repaired_top_k(ctx: Context, rows: Tensor, k: Size, largest: bool) -> tuple[Tensor, Tensor]:
    """TopK drops NaN and gives index -1 for the losing infinity, so a second TopK places those.

    No float is left over to stand for NaN or an infinity. The first TopK, with NaN as +inf, puts every
    finite value in its right place. The second ranks by class alone. It puts every other value in its
    right place, and tells which places those are.
    """
    ctx.needs_fp32 = True  # In fp16, a large fp32 value is finite to one TopK and infinite to the other.
    keys = ctx.cast(rows, "float32")  # Exact, and every dtype then shares one set of compiled kernels.
    classes = _classes(ctx, keys)
    keys = _nan_as_infinity(ctx, keys, classes)
    _, by_value = bare_top_k(ctx, keys, k, largest)
    ranked_classes, by_class = bare_top_k(ctx, classes, k, largest)

    # Implicit batch has no Select, so integer arithmetic chooses.
    integers = ctx.cast(ranked_classes, "int32")
    squares = ctx.elementwise("PROD", integers, integers)
    is_special = ctx.elementwise("MIN", squares, ctx.scalar_like(1, squares))
    correction = ctx.elementwise("PROD", is_special, ctx.elementwise("SUB", by_class, by_value))
    indices = ctx.elementwise("SUM", by_value, correction)
    if ctx.implicit_batch:
        return _take_from_rows(ctx, rows, indices), indices
    # TensorRT 8 may round a fused node's input to fp16, though its layers are pinned. Values taken from
    # the keys are then rounded with them, where those of `rows` would come in the wrong order.
    picked = Term(ctx, ranked_classes)
    values = _where_nan(picked, (1 - picked).unary("SQRT"), _take_from_rows(ctx, keys, indices))
    return ctx.cast(values, ctx.dtype(rows)), indices


def sorted_by_halves(ctx: Context, rows: Tensor, k: Size, largest: bool) -> tuple[Tensor, Tensor]:
    """A stable sort of whole int32 rows with no integer TopK: by the low 16 bits, and then by the high."""
    ctx.needs_fp32 = True

    def order(half: Term) -> Tensor:
        return bare_top_k(ctx, half.cast("float32").tensor, k, largest)[1]

    whole = Term(ctx, rows)
    high = whole.binary("FLOOR_DIV", 1 << 16)
    by_low = order(whole - high * (1 << 16))
    indices = _take_from_rows(ctx, by_low, order(Term(ctx, _take_from_rows(ctx, high.tensor, by_low))))
    return _take_from_rows(ctx, rows, indices), indices


def _classes(ctx: Context, x: Tensor) -> Tensor:
    """-1 for -inf, 0 for a finite value, 1 for +inf and 2 for NaN."""
    # TensorRT 8 garbles constants near the largest float, so the finite values shrink to within 256.
    shrunk = ctx.elementwise("PROD", x, ctx.scalar_like(2.0**-120, x))
    capped = ctx.elementwise("MIN", shrunk, ctx.scalar_like(512, x))
    excess = ctx.elementwise("SUB", shrunk, ctx.elementwise("MAX", capped, ctx.scalar_like(-512, x)))
    sign = ctx.network.add_activation(excess, ctx.trt.ActivationType.TANH).get_output(0)
    two = ctx.scalar_like(2, x)
    if ctx.implicit_batch:  # TensorRT 8's MIN gives its second operand unless the first is less.
        return ctx.elementwise("MIN", sign, two)
    return ctx.network.add_select(ctx.elementwise("LESS", sign, two), sign, two).get_output(0)


def _nan_as_infinity(ctx: Context, x: Tensor, classes: Tensor) -> Tensor:
    if ctx.implicit_batch:
        return ctx.elementwise("MIN", x, ctx.scalar_like(np.inf, x))
    # With explicit batch, TensorRT 8 makes an infinite constant finite. A division by zero stays infinite.
    gap = 2 - Term(ctx, classes)
    return _where_nan(Term(ctx, classes), gap.like(1) / gap, x)


def _where_nan(classes: Term, then: Term, otherwise: Tensor) -> Tensor:
    return classes.binary("GREATER", 1.5).select(then, Term(classes.ctx, otherwise)).tensor


def _take_from_rows(ctx: Context, rows: Tensor, indices: Tensor) -> Tensor:
    if not ctx.implicit_batch:
        layer = ctx.network.add_gather_v2(rows, indices, ctx.trt.GatherMode.ELEMENT)
        layer.axis = len(rows.shape) - 1
        return layer.get_output(0)
    # Implicit batch has only the plain Gather, but its sizes are all known.
    count, length = rows.shape
    row_starts = ctx.constant(np.arange(count).reshape(count, 1) * length, "int32")
    flat = ctx.reshape(rows, [count * length])
    return ctx.network.add_gather(flat, ctx.elementwise("SUM", indices, row_starts), 0).get_output(0)
