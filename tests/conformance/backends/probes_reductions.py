"""What the converters of the reductions, gathers and searches take for granted about their layers."""

import numpy as np

from tests.conformance.backends.layer_probes import (
    INF,
    NAN,
    SPECIAL_INT,
    counting,
    f32,
    firsts,
    i32,
    probe,
    sliced,
    top_k,
    unary,
)


def reduced(ctx, x, *operations):
    kinds = ctx.trt.ReduceOperation
    return firsts(
        **{each: ctx.network.add_reduce(x, getattr(kinds, each), 1 << 1, False) for each in operations}
    )


@probe("reduce_int32", SPECIAL_INT.reshape(4, 3))
@probe("reduce_infinities", f32([-INF, -INF], [INF, INF]))
def reduce_exactly(ctx, inputs):
    return reduced(ctx, inputs["X"], "SUM", "PROD", "MAX", "MIN")


@probe("reduce_nothing", counting(2, 0))
def reduce_nothing(ctx, inputs):
    return reduced(ctx, inputs["X"], "SUM", "PROD", "AVG")


@probe("floor_of_nan", f32([NAN, 0, 0.5]))
def floor_of_nan(ctx, inputs):
    return unary(ctx, inputs["X"], "FLOOR")


@probe("top_1_of_long_ties", (counting(2, 1500) * 7 % 5), np.zeros((2, 1500), np.float32))
def top_1(ctx, inputs):
    return top_k(ctx, inputs["X"], "MAX", 1, 1) | top_k(ctx, inputs["X"], "MIN", 1, 1)


@probe("slice_shifts_out", counting(2, 3, dtype=np.int32))
def slice_shifts_out(ctx, inputs):
    return firsts(Out=sliced(ctx, inputs["X"], "FILL", [0, 4], [2, 3]))


@probe("gather_elements_of_a_corner", {"X": counting(3, 4, 3), "I": i32([[3, 0]], [[1, -2]])})
def gather_elements(ctx, inputs):
    layer = ctx.network.add_gather_v2(inputs["X"], inputs["I"], ctx.trt.GatherMode.ELEMENT)
    layer.axis = 1
    return firsts(Out=layer)
