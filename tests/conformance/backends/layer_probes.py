"""Small networks that show how layers behave. Each uses only API common to TensorRT 8.5, 8.6 and RTX."""

import dataclasses
from collections.abc import Callable

import numpy as np

from conformance import Unsupported
from conformance.cases.case import EngineSpec, Range

NAN, INF = np.nan, np.inf
PROBES = {}


@dataclasses.dataclass
class Probe:
    name: str
    define: Callable
    runs: list
    """The inputs of each run of the one engine."""
    shapes: dict
    """The profile of each dynamic input."""
    values: dict
    """The profile of each input that feeds a shape."""
    ulps: int
    """How far the GPU may be from the correctly rounded result. At 0, the sign of zero counts too."""

    def build(self, backend):
        spec = EngineSpec.fitting(f"probe_{self.name}", {}, self.runs[0])
        inputs = dict(spec.inputs)
        for slot, points in self.shapes.items():
            dims = tuple(low if low == high else -1 for low, _, high in zip(*points, strict=True))
            inputs[slot] = dataclasses.replace(inputs[slot], dims=dims, shapes=Range(*points))
        for slot, points in self.values.items():
            inputs[slot] = dataclasses.replace(inputs[slot], values=Range(*points))
        backend.route.converters[spec.op] = lambda ctx, inputs, attrs: self.define(ctx, inputs)
        try:
            return backend.build(dataclasses.replace(spec, inputs=inputs))
        except AttributeError as error:
            if backend.errors:  # An add_ method that refuses its arguments returns None.
                raise backend.refusal("a layer") from error
            raise


def probe(name, *runs, shapes=None, values=None, ulps=0):
    """A run is the array X, or arrays by slot. Stack the decorator for another engine of the same layers."""

    def register(define):
        inputs = [run if isinstance(run, dict) else {"X": run} for run in runs]
        PROBES[name] = Probe(name, define, inputs, shapes or {}, values or {}, ulps)
        return define

    return register


def f32(*rows):
    return np.array(rows, np.float32)


def f16(*rows):
    return np.array(rows, np.float16)


def i32(*rows):
    return np.array(rows, np.int32)


def counting(*shape, dtype=np.float32):
    return np.arange(1, np.prod(shape) + 1).astype(dtype).reshape(shape)


def firsts(**layers):
    return {name: layer.get_output(0) for name, layer in layers.items()}


SPECIAL_32 = f32(NAN, INF, -INF, -0.0, 0.0, 1e-40, -1e-45, 1.5e-38, 3.4e38, -1.1, 7.3, 16777216)
SPECIAL_16 = f16(NAN, INF, -INF, -0.0, 0.0, 6e-6, -6e-8, 7e-5, 65504, -1.1, 7.3, 2049)
SPECIAL_INT = i32(2**31 - 1, -(2**31), 2**24 + 1, -(2**24) - 1, 0, -1, 1, 2, 3, 4, 5, 6)


# TopK


def ranked_rows(dtype, tiny):
    rows = [
        [1, NAN, 3, -INF, INF, 2],
        [2, 1, 2, 1, 2, 1],
        [-INF, 5, -INF, INF, INF, -INF],
        [NAN] * 6,
        [tiny, -tiny, 3 * tiny, 0, 2 * tiny, -2 * tiny],
        [np.finfo(dtype).min, np.finfo(dtype).max, -INF, INF, 0, 1],
    ]
    return np.array(rows, dtype)


def top_k(ctx, x, operation, k, axis):
    layer = ctx.network.add_topk(x, getattr(ctx.trt.TopKOperation, operation), k, 1 << axis)
    return {f"{operation}_{k}": layer.get_output(0), f"{operation}_{k}_at": layer.get_output(1)}


@probe("top_k_fp32", ranked_rows(np.float32, 1e-40), np.tile(f32(-0.0, 0.0, -1, 0.0, -0.0, 1), (6, 1)))
@probe("top_k_fp16", ranked_rows(np.float16, 6e-7))
def top_k_whole_and_part(ctx, inputs):
    x = inputs["X"]
    return top_k(ctx, x, "MAX", 6, 1) | top_k(ctx, x, "MIN", 6, 1) | top_k(ctx, x, "MAX", 2, 1)


@probe("top_k_axis_1_of_rank_5", counting(2, 3, 2, 1, 2) * 7 % 5)
def top_k_axis_1(ctx, inputs):
    return top_k(ctx, inputs["X"], "MIN", 2, 1)


@probe("top_k_rank_1", counting(4))
@probe("top_k_axis_0_of_rank_4", counting(3, 2, 1, 2) * 7 % 5)
@probe("top_k_axis_0_of_rank_5", counting(3, 2, 1, 1, 2))
def top_k_axis_0(ctx, inputs):
    return top_k(ctx, inputs["X"], "MAX", 2, 0)


@probe("top_k_3841", counting(1, 4))
def top_k_too_many(ctx, inputs):
    wide = ctx.slice(inputs["X"], [0, 0], [1, 4000])
    wide.mode = ctx.trt.SampleMode.WRAP
    return top_k(ctx, wide.get_output(0), "MAX", 3841, 1)


@probe(
    "top_k_runtime_k",
    *({"X": counting(2, length) * 7 % 11, "K": i32(k)} for length, k in [(4, 2), (6, 6), (2, 5), (6, 7)]),
    shapes={"X": [(2, 2), (2, 4), (2, 6)]},
    values={"K": [(1,), (2,), (6,)]},
)
def top_k_runtime_k(ctx, inputs):
    if not ctx.features.runtime_k:
        raise Unsupported("TopK takes K as a tensor from TensorRT 8.6 on")
    layer = ctx.network.add_topk(inputs["X"], ctx.trt.TopKOperation.MAX, 1, 1 << 1)
    layer.set_input(1, ctx.reshape(inputs["K"], []))
    return {"values": layer.get_output(0), "indices": layer.get_output(1)}


# Slice, Padding and Gather


def sliced(ctx, x, mode, start, size, stride=(1, 1), fill=None):
    layer = ctx.network.add_slice(x, start, size, stride)
    layer.mode = getattr(ctx.trt.SampleMode, mode)
    if fill is not None:
        layer.set_input(4, fill)
    return layer


@probe("slice_fp32", SPECIAL_32.reshape(3, 4))
@probe("slice_fp16", SPECIAL_16.reshape(3, 4))
@probe("slice_int32", SPECIAL_INT.reshape(3, 4))
def slice_modes(ctx, inputs):
    x, dtype = inputs["X"], ctx.dtype(inputs["X"])
    fill = ctx.constant(2**24 + 1 if dtype == "int32" else NAN, dtype)
    return firsts(
        **{mode: sliced(ctx, x, mode, [-1, -9], [4, 20]) for mode in ("WRAP", "CLAMP", "REFLECT", "FILL")},
        filled=sliced(ctx, x, "FILL", [1, -1], [3, 4], [1, 2], fill),
        backward=sliced(ctx, x, "STRICT_BOUNDS", [2, 3], [3, 2], [-1, -2]),
    )


@probe("slice_one_element", f32([5]))
def slice_reflects(ctx, inputs):
    return firsts(Out=sliced(ctx, inputs["X"], "REFLECT", [0, -2], [1, 5]))


@probe("slice_fills_empty", counting(2, 0))
def slice_fills(ctx, inputs):
    return firsts(Out=sliced(ctx, inputs["X"], "FILL", [0, -1], [2, 2], fill=ctx.constant(1.5, "float32")))


@probe("slice_clamps_empty", counting(2, 0))
def slice_clamps(ctx, inputs):
    return firsts(Out=sliced(ctx, inputs["X"], "CLAMP", [0, -1], [2, 2]))


@probe("slice_float_fill_for_int32", counting(1, 2, dtype=np.int32))
def slice_float_fill(ctx, inputs):
    return firsts(Out=sliced(ctx, inputs["X"], "FILL", [0, -1], [1, 4], fill=ctx.constant(1, "float32")))


@probe(
    "slice_runtime_start",
    *({"X": counting(size), "S": i32(start)} for size, start in [(6, 2), (4, 3), (8, 5), (9, 0), (8, 4)]),
    shapes={"X": [(4,), (6,), (8,)]},
    values={"S": [(0,), (2,), (4,)]},
)
def slice_runtime_start(ctx, inputs):
    return firsts(Out=ctx.slice(inputs["X"], ctx.unpack(inputs["S"]), [4]))


@probe("padding_rank_4", SPECIAL_32.reshape(1, 1, 3, 4))
@probe("padding_rank_3", counting(1, 3, 4))
def padding(ctx, inputs):
    return firsts(Out=ctx.network.add_padding_nd(inputs["X"], (1, -1), (0, 2)))


@probe(
    "gather",
    *(
        {"X": SPECIAL_32.reshape(3, 4), "I": indices}
        for indices in [
            i32([2, 0], [1, 3], [0, 1]),
            i32([1, 4], [100, 0], [2, 2]),
            i32([-1, 0], [1, -3], [0, 2]),
        ]
    ),
)
def gather(ctx, inputs):
    layers = {}
    for mode in ("DEFAULT", "ELEMENT", "ND"):
        layers[mode] = ctx.network.add_gather_v2(inputs["X"], inputs["I"], getattr(ctx.trt.GatherMode, mode))
        if mode != "ND":
            layers[mode].axis = 1
    return firsts(**layers)


# Shapes and types


@probe("shuffle_fp32", SPECIAL_32.reshape(2, 3, 2))
@probe("shuffle_fp16", SPECIAL_16.reshape(2, 3, 2))
def shuffle(ctx, inputs):
    x = inputs["X"]
    layer = ctx.network.add_shuffle(x)
    layer.first_transpose, layer.reshape_dims, layer.second_transpose = (1, 2, 0), (0, -1), (1, 0)
    joined = ctx.network.add_concatenation([x, ctx.constant(np.full((2, 1, 2), -0.0), ctx.dtype(x))])
    joined.axis = 1
    scalar = ctx.reshape(ctx.slice(x, [1, 2, 0], [1, 1, 1]).get_output(0), [])
    return firsts(shuffled=layer, joined=joined, same=ctx.network.add_identity(x)) | {"scalar": scalar}


@probe("shuffle_runtime_volume", counting(4), counting(3), counting(6), shapes={"X": [(2,), (4,), (6,)]})
def shuffle_in_two(ctx, inputs):
    return {"Out": ctx.reshape(inputs["X"], [2, -1])}


@probe("assertion_at_build", counting(3))
@probe("assertion_at_run", counting(4), counting(3), counting(5), shapes={"X": [(2,), (4,), (6,)]})
def assert_not_three(ctx, inputs):
    (size,) = ctx.unpack(ctx.network.add_shape(inputs["X"]).get_output(0))
    offset = ctx.compute("SUB", size, 3)
    ctx.require(ctx.compute("LESS", 0, ctx.compute("PROD", offset, offset)), "the size must not be 3")
    return firsts(Out=ctx.network.add_identity(inputs["X"]))


@probe("fill", counting(2, 3), counting(1, 4), shapes={"X": [(1, 1), (2, 3), (4, 4)]})
def fill(ctx, inputs):
    output_type = [ctx.trt.float32] if ctx.features.strong_typing else []
    static = ctx.network.add_fill((4,), ctx.trt.FillOperation.LINSPACE, *output_type)
    static.alpha, static.beta = 0.5, -2.0
    shaped = ctx.network.add_fill((1, 1), ctx.trt.FillOperation.LINSPACE, *output_type)
    shaped.set_input(0, ctx.network.add_shape(inputs["X"]).get_output(0))
    shaped.set_input(1, ctx.constant(1, "float32"))
    shaped.set_input(2, ctx.constant([10, 0.25], "float32"))
    return firsts(static=static, shaped=shaped)


@probe(
    "cast_fp32", f32(2.7, -2.7, 0.5, 2049, 2051, 65520, 1e-7, -0.0), f32(NAN, INF, -INF, 3e9, -3e9, 0, 1, 2)
)
def cast_fp32(ctx, inputs):
    return {dtype: ctx.cast(inputs["X"], dtype) for dtype in ("int32", "float16")}


@probe("cast_int32", SPECIAL_INT)
def cast_to_fp32(ctx, inputs):
    return {"Out": ctx.cast(inputs["X"], "float32")}


# Arithmetic


def scaled(ctx, x, mode, scale, shift=(), power=()):
    dtype = ctx.dtype(x)
    unset = ctx.trt.Weights(ctx.data_type(dtype))
    weights = [ctx.weights(each, dtype) if len(each) else unset for each in (shift, scale, power)]
    return ctx.network.add_scale(x, getattr(ctx.trt.ScaleMode, mode), *weights)


@probe("scale_fp32", SPECIAL_32.reshape(1, 2, 2, 3))
@probe("scale_fp16", SPECIAL_16.reshape(1, 2, 2, 3), counting(1, 2, 2, 3, dtype=np.float16) / 7)
@probe("scale_rank_3", counting(2, 2, 3))
@probe("scale_rank_2", counting(2, 3))
@probe("scale_rank_1", counting(3))
def scale_uniform(ctx, inputs):
    return firsts(Out=scaled(ctx, inputs["X"], "UNIFORM", [0.7]))


@probe("scale_modes", counting(2, 2, 1, 3) / 4)
def scale_modes(ctx, inputs):
    x = inputs["X"]
    return firsts(
        channel=scaled(ctx, x, "CHANNEL", [2, -3], shift=[0.5, 1]),
        elementwise=scaled(ctx, x, "ELEMENTWISE", [1, 2, 3, 4, 5, 6]),
    )


@probe("scale_power", counting(1, 2, 1, 3) / 4, ulps=4)
def scale_power(ctx, inputs):
    return firsts(Out=scaled(ctx, inputs["X"], "UNIFORM", [2], shift=[1], power=[2]))


def binary(ctx, inputs, *operations):
    return {each: ctx.elementwise(each, inputs["X"], inputs["Y"]) for each in operations}


@probe("elementwise_fp32", {"X": SPECIAL_32.reshape(1, 12), "Y": f32([NAN], [INF], [-0.7], [2e-40])})
def elementwise_fp32(ctx, inputs):
    return binary(ctx, inputs, "MIN", "MAX", "SUB", "PROD")


@probe("elementwise_fp16", {"X": SPECIAL_16.reshape(1, 12), "Y": f16([NAN], [INF], [-0.7])})
def elementwise_fp16(ctx, inputs):
    return binary(ctx, inputs, "MIN", "PROD")


@probe("elementwise_int32", {"X": i32([7, -7, 2**24 + 1, -(2**24) - 3, 0]), "Y": i32([2], [-3], [1])})
def elementwise_int32(ctx, inputs):
    return binary(ctx, inputs, "PROD", "DIV", "FLOOR_DIV")


@probe("select", {"X": SPECIAL_32.reshape(1, 12), "Y": f32([NAN], [0.0], [7.3])})
def select(ctx, inputs):
    less, equal = binary(ctx, inputs, "LESS", "EQUAL").values()
    return firsts(Out=ctx.network.add_select(ctx.elementwise("OR", less, equal), inputs["X"], inputs["Y"]))


@probe("activation", SPECIAL_32.reshape(1, 12), ulps=128)  # The GPU approximates tanh.
def activation(ctx, inputs):
    kinds = ctx.trt.ActivationType
    layers = {
        each: ctx.network.add_activation(inputs["X"], getattr(kinds, each))
        for each in ("TANH", "RELU", "CLIP")
    }
    layers["CLIP"].alpha, layers["CLIP"].beta = -1.0, 6.0
    return firsts(**layers)


def unary(ctx, x, *operations):
    kinds = ctx.trt.UnaryOperation
    return firsts(**{each: ctx.network.add_unary(x, getattr(kinds, each)) for each in operations})


@probe("unary_fp32", f32([0.5, 1.5, 2.5, -2.5, -1.1, NAN, INF, -INF, 0.0]))
def unary_fp32(ctx, inputs):
    return unary(ctx, inputs["X"], "ROUND", "SIGN")


@probe("unary_int32", i32([-3, 2**24 + 1]))
def unary_int32(ctx, inputs):
    return unary(ctx, inputs["X"], "ABS")


@probe("reduce", f32([1, 2, 4, -8], [3, NAN, 1, 2], [NAN, 1, 2, 3], [INF, -INF, 1, 2]))
def reduce(ctx, inputs):
    kinds = ctx.trt.ReduceOperation
    return firsts(
        **{
            each: ctx.network.add_reduce(inputs["X"], getattr(kinds, each), 1 << 1, each == "MAX")
            for each in ("SUM", "PROD", "AVG", "MAX", "MIN")
        }
    )
