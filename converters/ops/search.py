from converters.context import Context, Size
from converters.extents import extents, product
from converters.ops.reductions import extreme_by_digits, reduce
from converters.ops.top_k import bare_top_k, ranked, sorted_by_halves
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS, Term
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("arg_max")
def arg_max(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _arg_best(ctx, inputs["X"], attrs, largest=True)}


@converter("arg_min")
def arg_min(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    return {"Out": _arg_best(ctx, inputs["X"], attrs, largest=False)}


def _arg_best(ctx: Context, x: Tensor, attrs: Attrs, largest: bool) -> Tensor:
    ctx.require_dtype(x, *NUMBERS)
    ctx.require(attrs["axis"] is not None, "axis must be given")
    ctx.require(attrs["dtype"] < 0 or attrs["dtype"] in (2, 3), "dtype must be 2 (int32) or 3 (int64)")
    axis, rank, sizes = ctx.axis(attrs["axis"], x), len(x.shape), ctx.sizes(x)
    ctx.require_visible(ctx.axis(0, x) if attrs["flatten"] else axis)
    length = product(ctx, extents(ctx, sizes)).size if attrs["flatten"] or rank < 2 else sizes[axis]
    ctx.require(ctx.compute("LESS", 0, length), "the searched axis must not be empty")
    if ctx.dtype(x) not in FLOATS:
        x, largest = _squared_gaps(ctx, x, list(range(rank)) if attrs["flatten"] else [axis], largest), False
    others: list[Size] = []
    if attrs["flatten"] or rank < 2:
        rows = ctx.reshape(x, [1, length])
    else:
        others = sizes[:axis] + sizes[axis + 1 :]
        rows = ctx.transpose(x, [each for each in range(rank) if each != axis] + [axis])
    if attrs["keepdims"]:
        others = [1] * rank if attrs["flatten"] else [*others[:axis], 1, *others[axis:]]
    indices = ctx.reshape(_first_best(ctx, rows, largest), others)
    return ctx.cast(indices, "int32" if attrs["dtype"] == 2 else ctx.features.index_dtype)


def _squared_gaps(ctx: Context, x: Tensor, axes: list[int], largest: bool) -> Tensor:
    """A float rounds large integers, but never turns their distance from the best one into zero."""
    operation = "MAX" if largest else "MIN"
    if ctx.dtype(x) == "int32" and len(x.shape) and not ctx.implicit_batch:
        # In this network TensorRT 8.6 divides int32 as floats.
        best = extreme_by_digits(Term(ctx, x), operation, axes, may_round=True).tensor
    else:
        best = reduce(ctx, x, operation, axes, keep_dim=True)
    gaps = ctx.cast(ctx.elementwise("SUB", x, best), "float32")
    return ctx.elementwise("PROD", gaps, gaps)


def _first_best(ctx: Context, rows: Tensor, largest: bool) -> Tensor:
    """TopK gives a tie to the lowest index."""
    ctx.needs_fp32 = True  # fp16 would tie values that differ.
    keys = Term(ctx, rows).cast("float32")
    if not ctx.implicit_batch:
        # What TopK makes of NaN is not promised. As 0, the first NaN wins or the first best number does.
        keys = keys.binary("EQUAL", keys).select(keys, keys.like(0))
    _, indices = bare_top_k(ctx, keys.tensor, 1, largest)
    # TopK gives -1 where a row holds only NaN and the losing infinity. Either may be picked, if it is first.
    return ctx.elementwise("MAX", indices, ctx.scalar_like(0, indices))


@converter("argsort")
def argsort(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """A top-k of the whole axis. TopK gives a tie to the lowest index, so the sort is stable."""
    x = inputs["X"]
    ctx.require_dtype(x, *NUMBERS)
    axis = ctx.axis(attrs["axis"], x)
    ctx.require_visible(axis)
    shortest, longest = ((shape or (1,))[attrs["axis"]] for shape in ctx.shape_ranges["X"])
    if not longest:
        return {"Out": x, "Indices": ctx.cast(x, ctx.features.index_dtype)}
    if not shortest:
        raise Unsupported("TopK takes no k of 0, and the sorted axis is sometimes empty")
    operands = {"X": x}
    if shortest != longest:
        operands["K"], ctx.value_ranges["K"] = ctx.sizes(x)[axis], ((shortest,), (longest,))
    for_integers = bare_top_k if ctx.features.integer_top_k else sorted_by_halves
    whole_axis = {"k": longest, "axis": attrs["axis"], "largest": attrs["descending"]}
    return ranked(ctx, operands, whole_axis, for_integers)
