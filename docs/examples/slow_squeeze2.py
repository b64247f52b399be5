"""Right, but slower than the built-in converter: for trying out the latency gate."""

from conformance import converter
from converters.ops.squeeze2 import squeeze2


@converter("squeeze2")
def slow_squeeze2(ctx, inputs, attrs):
    x = inputs["X"]
    if not ctx.implicit_batch and ctx.dtype(x) == "float32" and min(x.shape, default=0) > 0:
        for _ in range(2):  # Reverse every axis, and then reverse it back.
            layer = ctx.slice(x, [size - 1 for size in x.shape], list(x.shape))
            layer.stride = [-1] * len(x.shape)
            x = layer.get_output(0)
    return squeeze2(ctx, {"X": x}, attrs)
