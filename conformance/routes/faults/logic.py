"""The known faults of both routes in comparisons, logic, copies and the ops that write by position."""

from conformance.routes.faults import DTYPE, REFUSAL, SHAPE, VALUES, Fault, Seen

_ORDERS = "less_equal greater_equal"
_QUANTIFIERS = "reduce_any reduce_all"
_LATER_OPSET = "Export with `opset_version=17`."


def _bounds(c: Seen) -> list[tuple[int, int, int, int]]:
    """The size, start, end and step of each axis that set_value lists."""
    return list(zip((c.x[axis] for axis in c.a.axes), c.a.starts, c.a.ends, c.a.steps, strict=True))


def _has_run_time_bounds(c: Seen) -> bool:
    return c.has("StartsTensorList", "EndsTensorList", "StepsTensorList")


def _starts_outside(c: Seen) -> bool:
    return any(not -size <= start < size for size, start, _, _ in _bounds(c))


def _is_empty_range(c: Seen) -> bool:
    return any(not range(size)[slice(*bounds)] for size, *bounds in _bounds(c))


def _ends_between_steps(c: Seen) -> bool:
    return any(
        (slice(start, end).indices(size)[1] - 1 - start) % step for size, start, end, step in _bounds(c)
    )


def _value_broadcasts(c: Seen) -> bool:
    sizes = dict(enumerate(c.x))
    for axis, (size, *bounds) in zip(c.a.axes, _bounds(c), strict=True):
        sizes[axis] = len(range(size)[slice(*bounds)])
    kept = [size for axis, size in sizes.items() if axis not in c.a.decrease_axes]
    return c.has("ValueTensor") and c.shapes["ValueTensor"] not in (kept, list(sizes.values()))


def _has_mask(c: Seen) -> bool:
    """Told by its shape, since a result does not hold the dtype of the indices."""
    return c.shapes["indices.0"] == c.x[: len(c.shapes["indices.0"])]


_BOTH = [
    Fault(
        "special",
        "not_equal has no tolerance",
        "not_equal",
        lambda c: c.is_special and not c.is_integer,
        "is True, expected False",
        "Paddle calls floats equal that differ by less than 1e-15.",
    ),
    Fault(
        "refused",
        "temporal_shift takes no dynamic axis but the batch",
        "temporal_shift",
        lambda c: c.is_dynamic,
        "more than one -1",
        "The sizes of an image go into a reshape as they are, beside the -1 for the clips.",
    ),
    Fault(
        "refused",
        "one_hot takes no depth that is an input",
        "one_hot_v2",
        lambda c: c.has("depth_tensor"),
        "build time constant",
        "The OneHot layer needs its depth at build time.",
    ),
]

PADDLE3 = [
    *_BOTH,
    Fault(
        "wrong",
        "one_hot gives int32",
        "one_hot_v2",
        lambda c: True,
        DTYPE,
        "The two values have the dtype of the indices. Paddle's are float32.",
    ),
    Fault(
        "wrong",
        "index_put ignores `accumulate`",
        "index_put",
        lambda c: c.a.accumulate,
        VALUES,
        "The converter is a Scatter, which overwrites.",
        "Write it with `where`.",
    ),
    Fault(
        "refused",
        "unbind of a vector raises",
        "unbind",
        lambda c: len(c.x) == 1,
        "AttributeError",
        "It joins the sizes of the other axes, and there are none.",
    ),
    Fault(
        "refused",
        "set_value takes only floats",
        "set_value",
        lambda c: c.is_integer or c.dtype == "bool",
        REFUSAL,
        "It multiplies the values by a float 0 to shape its indices. A Fill gives no bool either.",
    ),
    Fault(
        "refused",
        "set_value raises for an end or an integer value beyond int32",
        "set_value",
        lambda c: (
            max(c.a.ends, default=0) >= 2**31
            or (c.is_integer and max(map(abs, c.a.values), default=0) > 2**31)
        ),
        "OverflowError",
        "Each becomes a constant of int32.",
    ),
    Fault(
        "refused",
        "set_value raises for a dynamic axis",
        "set_value",
        lambda c: c.is_dynamic,
        "must be greater than 0|Could not get tensor shape",
        "The indices are listed at build time. The other axes may be dynamic.",
    ),
    Fault(
        "refused",
        "set_value raises for a value that broadcasts",
        "set_value",
        _value_broadcasts,
        "AssertionError",
        "The value must have the rank of the input, and the size of the range.",
        "Expand the value first.",
    ),
    Fault(
        "refused",
        "set_value raises unless its range rises from a start of 0 or more, and ends on a step",
        "set_value",
        lambda c: min(c.a.starts) < 0 or min(c.a.steps) < 0 or _is_empty_range(c) or _ends_between_steps(c),
        f"AssertionError|Could not get tensor shape|{REFUSAL}",
        "Its count is `(end - 1 - start) / step + 1`, unrounded, from a start that may be negative.",
        "Give a start of 0 or more, and end just after the last element.",
    ),
]

PADDLE2ONNX = [
    *_BOTH,
    Fault(
        "wrong",
        "any and all of numbers give their maximum and minimum",
        _QUANTIFIERS,
        lambda c: c.dtype != "bool",
        DTYPE,
        "The file has ReduceMax or ReduceMin, and no comparison with zero.",
        "Cast to bool first.",
    ),
    Fault(
        "wrong",
        "any, all and assign give the shape [1] for a 0-D bool",
        f"{_QUANTIFIERS} assign",
        lambda c: c.dtype == "bool",
        r"has shape \[1\], expected \[\]",
        "The file reshapes it so, or adds a constant of that shape.",
    ),
    Fault(
        "wrong",
        "set_value of a whole tensor gives the value as it is",
        "set_value",
        lambda c: not c.a.axes and _value_broadcasts(c),
        SHAPE,
        "With no axes the file has an Identity, which does not broadcast.",
        "Expand the value first.",
    ),
    Fault(
        "wrong",
        "set_value of several axes writes nothing if a step is negative",
        "set_value",
        lambda c: len(c.a.axes) > 1 and min(c.a.steps) < 0,
        VALUES,
        "The file takes a range for empty if its end is not above its start.",
        "Flip the value, and use a positive step.",
    ),
    Fault(
        "wrong",
        "index_put lines a mask up with the last axes",
        "index_put",
        lambda c: _has_mask(c) and len(c.shapes["indices.0"]) < len(c.x),
        f"{VALUES}|{SHAPE}|Where|must be equal",
        "The file has a Where, which broadcasts from the end. That is silent where the sizes agree.",
        "Expand the mask to the input's shape.",
    ),
    Fault(
        "special",
        "less_equal and greater_equal are true of NaN, and round large integers",
        _ORDERS,
        lambda c: c.is_special,
        "is True, expected False",
        "At the default opset they are the negation of the opposite comparison, on floats.",
        _LATER_OPSET,
    ),
    Fault(
        "special",
        "assign loses subnormals and the sign of zero",
        "assign",
        lambda c: c.is_special and c.dtype in ("fp32", "mixed"),
        VALUES,
        "The file adds 0.",
    ),
    Fault(
        "special",
        "In FP16, set_value writes 65,504 for a larger number",
        "set_value",
        lambda c: c.dtype == "mixed" and max(map(abs, c.a.values), default=0) > 65_504,
        VALUES,
        "TensorRT clamps weights when it turns them to fp16.",
    ),
    Fault(
        "special",
        "temporal_shift of no channels gives another shape",
        "temporal_shift",
        lambda c: 0 in c.x,
        SHAPE,
        "To Reshape, a 0 means the size of that axis of its input.",
    ),
    Fault(
        "refused",
        "The bitwise ops take no integers",
        "bitwise_and bitwise_or bitwise_not",
        lambda c: c.is_integer,
        "parser refused",
        "The file has ONNX's bitwise operators, which TensorRT's parser lacks.",
    ),
    Fault(
        "refused",
        "The logical ops of numbers give a broken file",
        "logical_and logical_or logical_xor logical_not",
        lambda c: c.dtype != "bool",
        "parser refused",
        "ONNX's logical operators take only bool, and the file has no cast.",
        "Cast to bool first.",
    ),
    Fault(
        "refused",
        "any and all of a 0-D tensor abort",
        _QUANTIFIERS,
        lambda c: not c.x,
        "end must be greater than start",
        "The export lists its axes, and there are none.",
    ),
    Fault(
        "refused",
        "A constant of 16-bit floats aborts assign, set_value and index_put",
        "assign set_value index_put",
        lambda c: c.dtype in ("fp16", "bf16") or (c.op, c.dtype) == ("index_put", "bool"),
        "Only support data type",
        "assign adds a 0, set_value holds its number, and `accumulate` starts from zeros, never of bool.",
    ),
    Fault(
        "refused",
        "temporal_shift aborts for NHWC",
        "temporal_shift",
        lambda c: c.a.data_format == "NHWC",
        "NHWC",
        "The export says that it has no such form.",
        "Use NCHW.",
    ),
    Fault(
        "refused",
        "expand_as of a dynamic or 0-D shape gives a broken file, or aborts",
        "expand_as_v2",
        lambda c: -1 in c.a.target_shape or not c.a.target_shape,
        "Expand|target_shape",
        "The export reads `target_shape`, with its -1s, and not the other tensor.",
    ),
    Fault(
        "refused",
        "index_put with integers gives a broken file",
        "index_put",
        lambda c: not c.a.accumulate,
        "Invalid Node - Unsqueeze",
        "The file says opset 11, and gives Unsqueeze its axes as an input, as opset 13 does.",
        _LATER_OPSET,
    ),
    Fault(
        "refused",
        "index_put with integers cannot accumulate",
        "index_put",
        lambda c: c.a.accumulate,
        "ScatterND with reduction",
        "TensorRT-RTX's parser has no such ScatterND.",
    ),
    Fault(
        "refused",
        "index_put does not broadcast its indices",
        "index_put",
        lambda c: c.shapes.get("indices.1", c.shapes["indices.0"]) != c.shapes["indices.0"],
        "Invalid Node - Concat",
        "The file joins them as they are.",
        "Broadcast them first.",
    ),
    Fault(
        "refused",
        "set_value aborts for bool, a new axis, or a number with no axes",
        "set_value",
        lambda c: c.dtype == "bool" or c.a.none_axes or not (c.a.axes or c.has("ValueTensor")),
        "boolean is not supported|none_axes is not supported|SIGSEGV",
        "The export says so of the first two, and crashes on the last.",
    ),
    Fault(
        "refused",
        "set_value takes only one axis",
        "set_value",
        lambda c: len(c.a.axes) > 1,
        "parser refused",
        "For more the file uses ONNX's sequences, which TensorRT's parser lacks.",
    ),
    Fault(
        "refused",
        "set_value does not clamp its start",
        "set_value",
        lambda c: _starts_outside(c) or _is_empty_range(c) or _has_run_time_bounds(c),
        "Scatter|Indices dimensions",
        "Its indices are a Range from the start as given. For `x[::-1] = v` that has 2^31 numbers, and the "
        "export asks for 16 GiB to fold them.",
        "Give a start that lies inside the axis.",
    ),
    Fault(
        "refused",
        "set_value takes no value with further leading axes of size 1",
        "set_value",
        lambda c: len(c.shapes.get("ValueTensor", [])) > len(c.x) - len(c.a.decrease_axes),
        "Scatter",
        "The value keeps them, and then does not fit the indices.",
        "Squeeze the value first.",
    ),
]
