"""The known faults of Paddle 3.3.1's Python converters."""

import numpy as np

from conformance.routes.faults import DTYPE, REFUSAL, SHAPE, VALUES, Fault, Seen, shared

_CONVOLUTIONS = "conv2d depthwise_conv2d conv2d_transpose"
_REDUCTIONS = "reduce_sum reduce_mean reduce_max reduce_min"


def _has_plain_bounds(c: Seen) -> bool:
    """Constant, rising, and inside an axis at every point of the profile."""
    if c.is_dynamic or len(c.shapes) > 1 or min(getattr(c.a, "strides", None) or [1]) < 0:
        return False
    bounds = zip(c.a.axes, c.a.starts, c.a.ends, strict=True)
    return all(0 <= start < end <= c.x[axis] for axis, start, end in bounds)


PADDLE3 = [
    Fault(
        "special",
        "int64 is cut to 32 bits",
        "",
        lambda c: (
            (c.is_special and (c.dtype == "int64" or "int64" in c.mode))
            or (c.op == "roll" and max(map(abs, c.a.shifts)) >= 2**31)
        ),
        f"{VALUES}|OverflowError",
        "TensorRT 8 has no int64, so the driver declares int32.",
    ),
    Fault(
        "wrong",
        "Convolutions ignore NHWC",
        _CONVOLUTIONS,
        lambda c: c.a.data_format == "NHWC",
        f"{VALUES}|{SHAPE}|{REFUSAL}|Channel dim",
        "`convert_conv2d` never reads `data_format`. That is silent where H equals C, and refused elsewhere.",
        "Use NCHW.",
    ),
    Fault(
        "wrong",
        "embedding ignores `padding_idx`",
        "lookup_table_v2",
        lambda c: c.a.padding_idx >= 0,
        VALUES,
        "The converter is a plain Gather.",
        "Zero that row of the table.",
    ),
    Fault(
        "wrong",
        "matmul with a vector keeps an axis of 1",
        "matmul_v2",
        lambda c: 1 in map(len, c.shapes.values()),
        SHAPE,
        "The vector becomes a matrix, and stays one. Paddle's engine op hides a trailing 1 at the end "
        "of a group, but inside one `matmul(x[3, 4], v[4]) + b[3]` has the shape [3, 3].",
        "Multiply by a matrix, and reshape.",
    ),
    Fault(
        "wrong",
        "A 0-D index, or a 0-D input of unsqueeze, adds an axis",
        "gather lookup_table_v2 unsqueeze2",
        lambda c: [] in c.shapes.values(),
        SHAPE,
        "The driver holds each 0-D value as [1].",
    ),
    Fault(
        "wrong",
        "remainder of integers takes the wrong sign",
        "elementwise_mod",
        lambda c: c.is_integer,
        VALUES,
        "The converter truncates the quotient of integers, and Paddle rounds it down.",
        "Keep both operands positive.",
    ),
    Fault(
        "wrong",
        "cumsum ignores `axis=None`",
        "cumsum",
        lambda c: c.a.flatten,
        SHAPE,
        "The converter never reads `flatten`.",
        "Flatten first.",
    ),
    Fault(
        "wrong",
        "exp and sum of integers give integers",
        "exp reduce_sum",
        lambda c: c.is_integer,
        DTYPE,
        "The result keeps the input's dtype, where Paddle's is a float or the one that was asked for.",
        "Cast first.",
    ),
    Fault(
        "refused",
        "slice and strided_slice do not clamp their bounds",
        "slice strided_slice",
        lambda c: not _has_plain_bounds(c),
        f"{REFUSAL}|OverflowError",
        "Run-time bounds are used as they are. Constant ones may give a negative size, as in `x[:, ::-1]`.",
        "Give constant bounds inside the axis, and reverse with flip.",
    ),
    Fault(
        "refused",
        "split does not resolve a section of -1",
        "split",
        lambda c: -1 in c.a.sections or "rest" in c.mode,
        "negative",
        "It becomes a Slice of that size.",
        "Give every size.",
    ),
    Fault(
        "refused",
        "A negative axis stops gather, index_select and roll",
        "gather index_select roll",
        lambda c: min(np.ravel(c.a.dim if c.op == "index_select" else c.a.axis), default=0) < 0,
        "`axis` must be|Parameter check|index should be greater",
        "It goes to TensorRT as it is.",
        "Count from the first axis.",
    ),
    Fault(
        "refused",
        "roll with no axis raises",
        "roll",
        lambda c: not c.a.axis,
        "UnboundLocalError",
        "The converter's loop over the axes makes no layer.",
        "Flatten, roll and reshape.",
    ),
    Fault(
        "refused",
        "conv2d_transpose raises on an `output_padding` above its padding",
        "conv2d_transpose",
        lambda c: any(c.a.output_padding),
        "PostPadding",
        "It is taken off the far padding, which may not be negative.",
    ),
    Fault(
        "refused",
        "Normalisation with no weight or no bias raises",
        "batch_norm layer_norm",
        lambda c: not (c.has("Scale") and c.has("Bias")),
        "AttributeError|get dims is nullptr",
        "The converters take both for granted.",
        "Give ones and zeros.",
    ),
    Fault(
        "refused",
        "Two dynamic axes stop arg_min, and batch_norm below rank 4",
        "arg_min batch_norm",
        lambda c: c.is_dynamic,
        "more than one (-1 wildcard|dynamic dims)",
        "Both reshape to sizes that were known at build time.",
    ),
    Fault(
        "refused",
        "Nearest resizing of a dynamic image to a fixed size is refused",
        "nearest_interp_v2",
        lambda c: c.is_dynamic and c.a.out_h > 0,
        REFUSAL,
        "The scale is the size over -1.",
        "Give the size as a list of tensors.",
    ),
    Fault(
        "refused",
        "A run-time axis or padding raises in concat and pad3d",
        "concat pad3d",
        lambda c: c.has("AxisTensor", "Paddings"),
        "not subscriptable|Unsupported attribute type",
        "The marker pass lets it through, and the converter needs a constant.",
    ),
    Fault(
        "refused",
        "dropout and pad are refused at low ranks",
        "dropout pad",
        lambda c: len(c.x) < 4,
        "Scale needs rank|4 dimensions|rank 4",
        "Scale needs rank 3, and Padding rank 4.",
    ),
    Fault(
        "refused",
        "A 0-D input or result, or no axes, raises",
        f"{_REDUCTIONS} tile squeeze2 unsqueeze2",
        lambda c: set(c.x) <= {1} or [] in (getattr(c.a, "axes", None), getattr(c.a, "repeat_times", None)),
        "negative shift count|no dimensions to be reduced|set_layer_name|axes size should be",
        "The converters build an empty list of axes or sizes.",
    ),
    Fault(
        "refused",
        "add of bools is refused",
        "elementwise_add",
        lambda c: c.dtype == "bool",
        REFUSAL,
        "The marker pass lets it through, and SUM takes no bools.",
        "Use logical_or.",
    ),
    *shared.FAULTS,
    Fault(
        "special",
        "Integers above 2^24 are rounded as floats",
        "abs floor top_k_v2 argsort",
        lambda c: c.is_integer and c.is_special,
        VALUES,
        "The converters cast them to fp32 and back.",
    ),
    Fault(
        "special",
        "A non-finite first slice makes every running sum NaN",
        "cumsum",
        lambda c: c.is_special,
        "is nan, expected",
        "The sum starts from that slice times 0.",
    ),
    Fault(
        "special",
        "equal has no tolerance",
        "equal",
        lambda c: c.is_special and not c.is_integer,
        "is False, expected True",
        "Paddle calls floats equal that differ by less than 1e-15.",
    ),
    Fault(
        "special",
        "leaky_relu leaves a negative subnormal unscaled",
        "leaky_relu",
        lambda c: c.is_special,
        r"is -[\d.]+e-(3[89]|4\d), expected",
        "The kernel takes it for zero when it compares.",
    ),
]
