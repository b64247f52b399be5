"""Faults that both routes have, most of them from taking one of TensorRT's layers as it is."""

from conformance.routes.faults import REFUSAL, SHAPE, VALUES, Fault, Seen

SEARCHES = "arg_max arg_min argsort top_k_v2"


def _counted_window_is_cut(c: Seen) -> bool:
    is_uneven = c.a.ceil_mode or c.a.padding_algorithm == "SAME" or len(c.a.paddings) == 4
    return c.a.pooling_type == "avg" and not c.a.exclusive and not c.a.adaptive and is_uneven


def image_of(c: Seen) -> list[int]:
    return c.x[1:3] if c.a.data_format == "NHWC" else c.x[2:]


def _resizes_to_one_row(c: Seen) -> bool:
    """Sizes that are given at run time start at one row."""
    is_least = c.has("OutSize", "SizeTensor") and c.point == "min"
    return is_least or "one_row" in c.mode or 1 in (c.a.out_h, c.a.out_w)


FAULTS = [
    Fault(
        "wrong",
        "conv2d_transpose ignores `output_size`",
        "conv2d_transpose",
        lambda c: c.a.output_size,
        SHAPE,
        "The output has the smallest size that the strides allow.",
    ),
    Fault(
        "wrong",
        "Adaptive pooling takes other windows",
        "pool2d",
        lambda c: (
            c.a.adaptive and any(size % bins for size, bins in zip(image_of(c), c.a.ksize, strict=True))
        ),
        f"{VALUES}|non-positive|SIGFPE",
        "One window and one stride stand for bins that differ. With more bins than pixels the stride is 0.",
        "Make each side a multiple of the output's.",
    ),
    Fault(
        "wrong",
        "A mean with `exclusive=False` has another divisor at the far edge",
        "pool2d",
        _counted_window_is_cut,
        VALUES,
        "Paddle leaves out what hangs over the first padding's width, and the layer counts the whole window.",
        "Pad evenly, with no `ceil_mode`.",
    ),
    Fault(
        "wrong",
        "SAME gives another size in conv2d_transpose, and in pooling with `ceil_mode`",
        "conv2d_transpose pool2d",
        lambda c: c.a.padding_algorithm == "SAME" and (c.op != "pool2d" or c.a.ceil_mode),
        f"{SHAPE}|{VALUES}",
        "The layer's own SAME_UPPER stands for Paddle's paddings and dilations, which differ there.",
        "Give the paddings as numbers.",
    ),
    Fault(
        "wrong",
        "batch_norm ignores NHWC",
        "batch_norm",
        lambda c: c.a.data_layout == "NHWC" and len(c.x) > 2,
        f"{VALUES}|{REFUSAL}",
        "It scales axis 1. That is silent where H equals C, and refused elsewhere.",
        "Use NCHW.",
    ),
    Fault(
        "wrong",
        "flip reverses an axis twice if it is named twice",
        "flip",
        lambda c: c.x and len({axis % len(c.x) for axis in c.a.axis}) < len(c.a.axis),
        VALUES,
        "Paddle reverses it once.",
        "Name each axis once.",
    ),
    Fault(
        "wrong",
        "scale of integers rounds otherwise",
        "scale",
        lambda c: c.is_integer and (c.a.scale % 1 or c.a.bias % 1 or c.has("ScaleTensor") or c.is_special),
        f"{VALUES}|{REFUSAL}",
        "Paddle truncates the scale and the bias, and computes in integers.",
        "Cast to a float first.",
    ),
    Fault(
        "wrong",
        "Bilinear resizing to one row samples another place",
        "bilinear_interp_v2",
        _resizes_to_one_row,
        VALUES,
        "Paddle takes the first row, and Resize the middle.",
    ),
    Fault(
        "special",
        "grid_sample takes the other pixel at a reflected tie",
        "grid_sampler",
        lambda c: (c.a.mode, c.a.padding_mode, c.data) == ("nearest", "reflection", "eighths"),
        VALUES,
        "GridSample rounds a position before it reflects it, and Paddle afterwards.",
    ),
    Fault(
        "wrong",
        "remainder and floor_divide go through a rounded quotient",
        "elementwise_mod elementwise_floordiv",
        lambda c: not c.is_integer,
        VALUES,
        "Near a whole quotient they are off by one step. Elsewhere a remainder loses its last digits.",
    ),
    Fault(
        "wrong",
        "In FP16, gelu and cumsum round each step",
        "gelu cumsum",
        lambda c: c.is_half,
        VALUES,
        "Nothing keeps them in fp32, so the builder may choose kernels that lose more than the op's bound.",
    ),
    Fault(
        "refused",
        "TopK's limits stop a search",
        SEARCHES,
        lambda c: len(c.x) not in (2, 3, 4) or max(c.x) > 3840 or getattr(c.a, "flatten", False),
        "TopK|at least 2 dimensions|output extent|Axis must be|SIGSEGV|signal 11|set_layer_name",
        "TopK needs rank 2 or more, works on the last four axes, and takes no k above 3840.",
        "Reshape to rank 2 or 3 first.",
    ),
    Fault(
        "refused",
        "Integers reach a layer that takes none",
        "matmul_v2 nearest_interp_v2 elementwise_pow pad exp log floor",
        lambda c: c.is_integer,
        "has type Int|takes no int|unsupported input type|validUnaryType|type is Int",
        "Nothing casts them to a float and back.",
        "Cast to a float first.",
    ),
    Fault(
        "refused",
        "A window that is wider than the image is refused, or changed",
        "pool2d",
        lambda c: any(size < width for size, width in zip(image_of(c), c.a.ksize, strict=True)),
        f"a window of|{SHAPE}|{VALUES}",
        "Paddle's size formula truncates toward zero, and so gives one window or none.",
    ),
    Fault(
        "refused",
        "A dynamic channel axis is refused",
        "conv2d depthwise_conv2d conv2d_transpose batch_norm",
        lambda c: c.is_dynamic,
        "Channel dim can't be dynamic|channels at build time",
        "The weights fix its size, but the network is not told.",
        "Give that axis a size in the input spec.",
    ),
    Fault(
        "refused",
        "matmul transposes a vector",
        "matmul_v2",
        lambda c: (
            (c.a.trans_x and len(c.x) == 1)
            or (c.a.trans_y and len(c.shapes["Y"]) == 1)
            or (c.a.trans_y and len(c.x) == 1)
        ),
        f"{REFUSAL}|SIGABRT",
        "Paddle ignores the flag for an operand of rank 1.",
        "Drop the flag.",
    ),
    Fault(
        "special",
        "expand to a size of 0 keeps the axis",
        "expand_v2",
        lambda c: 0 in c.a.shape or "emptied" in c.mode,
        SHAPE,
        "The larger of the two sizes is taken.",
    ),
    Fault(
        "special",
        "NaN is lost in maxima, minima and clamps",
        "relu relu6 hard_sigmoid hard_swish clip elementwise_min elementwise_max reduce_min reduce_max",
        lambda c: c.is_special and not c.is_integer,
        "expected nan",
        "Paddle keeps it, and TensorRT's MAX, MIN and CLIP need not.",
    ),
    Fault(
        "special",
        "Searches drop NaN, and give index -1 for the losing infinity",
        SEARCHES,
        lambda c: c.is_special and not c.is_integer,
        VALUES,
        "That is what TopK does. Masked logits meet it.",
        "Mask with a finite number.",
    ),
    Fault(
        "special",
        "In FP16, weights beyond its range are clamped",
        "lookup_table_v2",
        lambda c: c.dtype == "mixed",
        VALUES,
        "TensorRT turns no weight into an infinity or a zero.",
    ),
]
