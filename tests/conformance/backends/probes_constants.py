"""Probes of networks that read no data: constants, fills and shapes."""

import numpy as np

from converters.extents import Extent, extents
from converters.moving import window
from converters.ops.constants import linspace
from tests.conformance.backends.layer_probes import INF, NAN, counting, f16, i32, probe

VARYING = {"X": [(0, 1), (2, 3), (4, 4)]}


@probe("no_input", {})
def no_input(ctx, inputs):
    floats = ctx.constant([-0.0, NAN, INF, -2.75], "float32")
    return {
        "floats": floats,
        "halves": ctx.cast(floats, "float16"),
        "truths": ctx.cast(ctx.constant([0, 1], "int32"), "bool"),
        "scalar": ctx.constant(2**24 + 1, "int32"),
        "empty": ctx.constant(np.zeros((0, 2)), "float32"),
    }


@probe("unused_input", f16(1, 2))
def unused_input(ctx, inputs):
    return {"Out": ctx.constant([7], "int32")}


@probe("shape_as_output", counting(2, 3), counting(0, 4), shapes=VARYING)
@probe("shape_of_scalar_as_output", counting())
def shape_as_output(ctx, inputs):
    return {"Out": ctx.cast(ctx.network.add_shape(inputs["X"]).get_output(0), "int32")}


@probe("slice_stride0", counting(2, 3), counting(0, 4), counting(4, 1), shapes=VARYING)
def slice_stride0(ctx, inputs):
    shape, still = extents(ctx, ctx.sizes(inputs["X"])), dict.fromkeys((0, 1), Extent(ctx, 0))
    one = ctx.constant([[2**24 + 1]], "int32")
    elements = {"int32": one, "bool": ctx.cast(one, "bool"), "float32": ctx.constant([[-INF]], "float32")}
    return {name: window(ctx, each, shape, {}, still) for name, each in elements.items()}


@probe("fill_runtime", *({"N": i32(each)} for each in (3, 0, 6)), values={"N": [(0,), (3,), (6,)]})
def fill_runtime(ctx, inputs):
    """N is both a length and a start."""
    (count,), start = extents(ctx, ctx.unpack(inputs["N"])), ctx.reshape(inputs["N"], [])
    return {
        "int32": linspace(ctx, count, start, ctx.constant([2**24 + 1], "int32")),
        "float32": linspace(ctx, count, ctx.cast(start, "float32"), ctx.constant([-0.25], "float32")),
    }
