"""Probes of the layers that write by position, and of what the logical and bitwise converters rest on."""

from tests.conformance.backends.layer_probes import INF, NAN, counting, f16, f32, firsts, i32, probe


@probe(
    "scatter_element", {"X": counting(3, 4), "Index": i32([3, 0], [1, 2]), "New": f32([NAN, -0.0], [-3, INF])}
)
def scatter_element(ctx, inputs):
    layer = ctx.network.add_scatter(inputs["X"], inputs["Index"], inputs["New"], ctx.trt.ScatterMode.ELEMENT)
    layer.axis = 1
    return firsts(Out=layer)


@probe("scatter_nd_elements", {"X": counting(3, 4), "Index": i32([2, 3], [0, 1]), "New": f32(-1, -2)})
@probe("scatter_nd_rows", {"X": counting(3, 2), "Index": i32([2], [0]), "New": -counting(2, 2)})
def scatter_nd(ctx, inputs):
    mode = ctx.trt.ScatterMode.ND
    return firsts(Out=ctx.network.add_scatter(inputs["X"], inputs["Index"], inputs["New"], mode))


@probe("one_hot", i32([0, 3, 1], [2, 2, 0]))
def one_hot(ctx, inputs):
    def layer(dtype, axis):
        return ctx.network.add_one_hot(
            inputs["X"], ctx.constant([-2, 5], dtype), ctx.constant(4, "int32"), axis
        )

    return firsts(last=layer("int32", -1), first=layer("float32", 0), middle=layer("float32", 1))


@probe("nan_is_unordered", f32(NAN, -NAN, INF, -INF, 0, 1))
@probe("nan_is_unordered_fp16", f16(NAN, -NAN, INF, -INF, 0, 1))
def nan_is_unordered(ctx, inputs):
    x = inputs["X"]
    above, below = (
        ctx.elementwise(each, x, ctx.scalar_like(n, x)) for n, each in enumerate(("GREATER", "LESS"))
    )
    return {"either": ctx.elementwise("OR", above, below), "itself": ctx.elementwise("EQUAL", x, x)}


@probe("floor_division_shifts", i32([-(2**31)], [2**31 - 1], [-1], [-16777217], [0x55555555]))
def floor_division_shifts(ctx, inputs):
    return {"Out": ctx.elementwise("FLOOR_DIV", inputs["X"], ctx.constant([[1, 2, 2**15, 2**16]], "int32"))}
