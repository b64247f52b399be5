"""The known faults of Paddle2ONNX 2.1.0 at its default opset, on models of Paddle 3.3.1."""

import math

from conformance.routes.faults import REFUSAL, SHAPE, VALUES, Fault, Seen, shared

_REDUCTIONS = "reduce_sum reduce_mean reduce_prod reduce_max reduce_min"
_RESIZES = "nearest_interp_v2 bilinear_interp_v2"
_LATER_OPSET = "Export with `opset_version=17`."
_ANYTHING = ""


def _reduces_all(c: Seen) -> bool:
    axes = {axis % max(len(c.x), 1) for axis in c.a.dim}
    return bool(c.a.reduce_all or not axes or len(axes) >= len(c.x))


def _pads_fill_a_window(c: Seen) -> bool:
    return not c.a.adaptive and (max(c.a.paddings) >= min(c.a.ksize) or c.a.ceil_mode)


def _laps(c: Seen) -> bool:
    sizes = [c.x[axis] for axis in c.a.axis] or [math.prod(c.x)]
    return any(abs(shift) > size for shift, size in zip(c.a.shifts, sizes, strict=False))


PADDLE2ONNX = [
    Fault(
        "wrong",
        "leaky_relu loses its slope",
        "leaky_relu",
        lambda c: True,
        VALUES,
        "Paddle 3.3 saves the slope as a double, and the file gets another number, as a rule about 0.",
        "For a slope up to 1, write it as `maximum(x, slope * x)`.",
    ),
    Fault(
        "wrong",
        "pad of rank 5 loses its value",
        "pad3d",
        lambda c: c.a.mode == "constant",
        f"{VALUES}|{REFUSAL}",
        "The file pads with 0, or with a number that changes between exports, even for a value of 0.",
    ),
    Fault(
        "wrong",
        "equal compares floats as integers",
        "equal",
        lambda c: not c.is_integer or c.is_special,
        "is True, expected False",
        "At the default opset both operands are cast to int32, so 0.2 equals 0.7.",
        _LATER_OPSET,
    ),
    Fault(
        "wrong",
        "clip ignores a bound that is an input",
        "clip",
        lambda c: c.has("Min", "Max"),
        VALUES,
        "The file has a constant in its place, which differs from one export to the next.",
    ),
    Fault(
        "wrong",
        "gelu ignores `approximate`",
        "gelu",
        lambda c: c.a.approximate,
        VALUES,
        "The file has the form with erf.",
    ),
    Fault(
        "wrong",
        "roll does nothing for a shift beyond the axis",
        "roll",
        lambda c: not c.has("ShiftsTensor") and _laps(c),
        VALUES,
        "It becomes two slices, which are clamped.",
        "Take the shift modulo the size.",
    ),
    Fault(
        "wrong",
        "A 0-D result gets the shape [1]",
        f"{_REDUCTIONS} scale",
        lambda c: not c.x if c.op == "scale" else _reduces_all(c),
        SHAPE,
        "The file reshapes it so.",
    ),
    Fault(
        "wrong",
        "Several axes are inserted or removed all at once",
        "unsqueeze2 squeeze2",
        lambda c: len(c.a.axes) > 1,
        f"{SHAPE}|duplicate index",
        "Paddle takes them one after another, and allows one twice.",
        "Use one call for each axis.",
    ),
    Fault(
        "wrong",
        "An index of shape [n, 1] adds an axis",
        "gather index_select",
        lambda c: c.shapes["Index"][1:] == [1],
        SHAPE,
        "Paddle reads it as [n].",
        "Flatten the index.",
    ),
    Fault(
        "wrong",
        "stack of one-element vectors drops their axis",
        "stack",
        lambda c: c.x == [1],
        f"{SHAPE}|{REFUSAL}|Unsqueeze",
        "They are taken for 0-D.",
    ),
    Fault(
        "wrong",
        "Pooling reads the padding as zeros",
        "pool2d",
        _pads_fill_a_window,
        f"{VALUES}|padding size is larger",
        "Where a padding is as wide as the window, the file pads first.",
    ),
    Fault(
        "wrong",
        "conv2d_transpose loses `output_padding` under VALID",
        "conv2d_transpose",
        lambda c: c.a.padding_algorithm == "VALID" and any(c.a.output_padding),
        SHAPE,
        "TensorRT-RTX's parser drops it there. 8.6.0's has not been tried.",
        "Give a padding of 0.",
    ),
    Fault(
        "wrong",
        "Nearest resizing takes the next pixel at an exact border",
        "nearest_interp_v2",
        lambda c: "border" in c.mode,
        VALUES,
        "Paddle rounds the ratio to fp32 first.",
    ),
    Fault(
        "wrong",
        "In FP16, layer_norm and sum round each step",
        "layer_norm reduce_sum",
        lambda c: (
            c.dtype == "mixed" if c.op == "layer_norm" else c.a.out_dtype == 5 and (c.is_half or c.is_special)
        ),
        VALUES,
        "Below opset 17 layer_norm is a chain of layers. A sum with `dtype='float32'` is cast afterwards.",
    ),
    Fault(
        "refused",
        "interpolate with `scale_factor` is not exported",
        _RESIZES,
        lambda c: c.a.scale,
        "FloatAttribute|isInFlight",
        "Paddle 3.3 saves the scales as doubles.",
        "Give `size`.",
    ),
    Fault(
        "refused",
        "mean of all axes aborts",
        "reduce_mean",
        _reduces_all,
        "Can not get input",
        "The export looks for a list of axes.",
        "List the axes.",
    ),
    Fault(
        "refused",
        "NHWC aborts",
        f"conv2d depthwise_conv2d conv2d_transpose pool2d {_RESIZES}",
        lambda c: "NHWC" in vars(c.a).values(),
        "NHWC",
        "The export says that it has no such form.",
        "Use NCHW.",
    ),
    Fault(
        "refused",
        "A dynamic axis stops flip, split and adaptive pooling",
        "flip split pool2d",
        lambda c: c.is_dynamic or 0 in c.x,
        "must be fixed|cannot be infered|only support static|negative length",
        "The export needs its size.",
    ),
    Fault(
        "refused",
        "An attribute that is an input aborts, or gives a broken file",
        "gather concat split slice unsqueeze2 squeeze2 roll",
        lambda c: c.has(
            "Axis",
            "AxisTensor",
            "SectionsTensorList",
            "AxesTensor",
            "AxesTensorList",
            "ShiftsTensor",
            "StartsTensor",
            "StartsTensorList",
            "EndsTensor",
            "EndsTensorList",
        ),
        _ANYTHING,
        "The export needs a constant. For concat and roll it goes on with a number that it did not get.",
    ),
    Fault(
        "refused",
        "A 0-D input or index, or no axes, aborts or is refused",
        f"{_REDUCTIONS} gather tile flip unsqueeze2",
        lambda c: [] in c.shapes.values() or [] in (getattr(c.a, "axes", None), getattr(c.a, "axis", None)),
        f"{REFUSAL}|SIGABRT",
        "The export takes at least one axis for granted.",
    ),
    Fault(
        "refused",
        "SAME with dilations aborts",
        "conv2d depthwise_conv2d",
        lambda c: c.a.padding_algorithm == "SAME" and max(c.a.dilations) > 1,
        "cannot support padding",
        "Paddle ignores the dilations there.",
        "Drop them.",
    ),
    Fault(
        "refused",
        "Constants of fp16 or bf16 abort",
        "dropout lookup_table_v2 pad3d matmul_v2",
        lambda c: c.dtype in ("fp16", "bf16"),
        "in Constant function|same input types",
        "The export writes none of those dtypes.",
        "Export in fp32, and build with the FP16 flag.",
    ),
    Fault(
        "refused",
        "tile with more repeats than axes is refused",
        "tile",
        lambda c: len(c.a.repeat_times) > len(c.x),
        REFUSAL,
        "The file does not add the leading axes.",
        "Unsqueeze first.",
    ),
    Fault(
        "refused",
        "split with a section of 0 aborts",
        "split",
        lambda c: 0 in c.a.sections,
        "more than 1 -1",
        "It is taken for -1.",
    ),
    Fault(
        "refused",
        "squeeze of an axis that is not 1 is refused",
        "squeeze2",
        lambda c: c.is_dynamic or any(c.x[axis] != 1 for axis in c.a.axes if c.x),
        REFUSAL,
        "Paddle leaves such an axis alone.",
    ),
    Fault(
        "refused",
        "mean of bools is refused",
        "reduce_mean",
        lambda c: c.dtype == "bool",
        REFUSAL,
        "ReduceMean takes none.",
    ),
    Fault(
        "refused",
        "Folding fixes the size of an axis that is broadcast",
        "elementwise_floordiv",
        lambda c: c.is_dynamic,
        "Dimension mismatch",
        "The file's input then has another shape than the model's.",
    ),
    *shared.FAULTS,
    Fault(
        "special",
        "Integers above 2^24 are rounded as floats",
        "less_than greater_than arg_max arg_min elementwise_floordiv",
        lambda c: c.is_integer and c.is_special,
        VALUES,
        "The file casts them to fp32. For a search it casts int64 to int32 instead.",
    ),
    Fault(
        "special",
        "embedding multiplies the padding row by 0",
        "lookup_table_v2",
        lambda c: c.a.padding_idx >= 0,
        VALUES,
        "An infinity there gives NaN, and a negative number -0.",
    ),
    Fault(
        "special",
        "An empty axis is read as a size to copy",
        "reshape2 flatten_contiguous_range roll layer_norm",
        lambda c: 0 in c.x,
        f"{SHAPE}|{REFUSAL}",
        "That is what 0 means to ONNX's Reshape.",
    ),
    Fault(
        "special",
        "clip with an infinite bound turns an infinity into the largest float",
        "clip",
        lambda c: c.is_special,
        r"is -?3.40\d+e\+38, expected -?inf",
        "TensorRT's parser makes the bound finite.",
    ),
]
