"""The known faults of both routes in 3-D, depthwise transposed and fused layers, and in normalisations."""

from conformance.routes.faults import REFUSAL, SHAPE, VALUES, Fault, Seen

_TRANSPOSED = "depthwise_conv2d_transpose conv3d_transpose"
_FUSED_NORM = "fused_bias_dropout_residual_layer_norm"
_WRONG = f"{VALUES}|{SHAPE}"


def _is_channels_last(c: Seen) -> bool:
    return bool(c.a.data_format.endswith("C"))


def _is_same(c: Seen) -> bool:
    return bool(c.a.padding_algorithm == "SAME")


def _is_same_and_dilated(c: Seen) -> bool:
    return _is_same(c) and max(c.a.dilations) > 1


def _exceeds_the_image(c: Seen) -> bool:
    return any(size < width for size, width in zip(c.x[2:], c.a.ksize, strict=True))


def _pads_fill_a_window(c: Seen) -> bool:
    """`ceil_mode` adds less than a stride to the far ones."""
    overhang = (max(c.a.strides) - 1) * c.a.ceil_mode
    return not c.a.adaptive and max(c.a.paddings) + overhang >= min(c.a.ksize)


def _has_uneven_bins(c: Seen) -> bool:
    return c.a.adaptive and any(size % bins for size, bins in zip(c.x[2:], c.a.ksize, strict=True))


_OUTPUT_SIZE = Fault(
    "wrong",
    "3-D and depthwise transposed convolutions ignore `output_size`",
    _TRANSPOSED,
    lambda c: c.a.output_size,
    f"{SHAPE}|negative length",
    "The output has the smallest size that the strides allow.",
    "Give `output_padding`.",
)
_TRANSPOSED_SAME = Fault(
    "wrong",
    "SAME gives another size in 3-D and depthwise transposed convolutions",
    _TRANSPOSED,
    _is_same,
    _WRONG,
    "The layer's own SAME_UPPER stands for Paddle's paddings and dilations, which differ there.",
    "Give the paddings as numbers.",
)
_WIDE_WINDOW = Fault(
    "refused",
    "pool3d refuses or changes a window that is wider than the volume",
    "pool3d",
    _exceeds_the_image,
    f"a window of|{_WRONG}",
    "Paddle's size formula truncates toward zero, and so gives one window or none.",
)

PADDLE3 = [
    Fault(
        "wrong",
        "3-D, depthwise transposed and fused layers ignore that channels come last",
        f"conv3d pool3d fused_conv2d_add_act {_TRANSPOSED}",
        _is_channels_last,
        f"{_WRONG}|{REFUSAL}|Channel dim",
        "Their converters never read `data_format`.",
        "Put the channels first.",
    ),
    Fault(
        "wrong",
        "fused_conv2d_add_act loses its activation and its residual",
        "fused_conv2d_add_act",
        lambda c: c.a.activation != "identity" or c.has("ResidualData"),
        VALUES,
        "`convert_conv2d` makes the convolution and its bias, and reads neither.",
        "Convert the model before any pass fuses more than a bias.",
    ),
    Fault(
        "wrong",
        "group_norm with one group normalises each channel apart",
        "group_norm",
        lambda c: c.a.groups == 1,
        VALUES,
        "The layer's axes leave out the channels, and only a `num_groups` above 1 makes up for that.",
        "Use layer_norm, and then scale each channel.",
    ),
    Fault(
        "wrong",
        "conv3d keeps its dilations under SAME",
        "conv3d",
        _is_same_and_dilated,
        VALUES,
        "Paddle ignores them there, and so does the converter of conv2d.",
        "Drop them.",
    ),
    Fault(
        "wrong",
        "pool3d ignores SAME, and misreads six paddings",
        "pool3d",
        lambda c: _is_same(c) or len(c.a.paddings) == 6,
        f"{_WRONG}|a window of|padding size is larger",
        "It takes SAME for VALID, and the first three paddings for those of both sides.",
        "Give three paddings.",
    ),
    _OUTPUT_SIZE,
    _TRANSPOSED_SAME,
    _WIDE_WINDOW,
    Fault(
        "refused",
        "An exclusive mean in 3-D is refused where a padding is as wide as the window",
        "pool3d",
        _pads_fill_a_window,
        "padding size is larger",
        "The layer takes no such padding, and nothing keeps the op from it, as the marker does for pool2d.",
    ),
    Fault(
        "refused",
        "3-D and depthwise transposed convolutions raise on an `output_padding` above their padding",
        _TRANSPOSED,
        lambda c: any(c.a.output_padding),
        "PostPadding",
        "It is taken off the far padding, which may not be negative.",
    ),
    Fault(
        "refused",
        "3-D, depthwise transposed and fused convolutions refuse a dynamic channel axis",
        f"conv3d fused_conv2d_add_act {_TRANSPOSED}",
        lambda c: c.is_dynamic,
        "Channel dim can't be dynamic|channels at build time",
        "The weights fix its size, but the network is not told.",
        "Give that axis a size in the input spec.",
    ),
    Fault(
        "refused",
        "group_norm of a matrix is refused",
        "group_norm",
        lambda c: len(c.x) == 2,
        "no dimensions specified",
        "The layer is given the axes after the channels, and there are none.",
    ),
    Fault(
        "refused",
        "affine_channel takes channels last only as NHWC at rank 4",
        "affine_channel",
        lambda c: c.a.data_layout == "AnyLayout" or (c.a.data_layout == "NHWC" and len(c.x) != 4),
        "Unsupported layout|first_transpose",
        "The converter transposes four axes, and raises on the default layout.",
    ),
    Fault(
        "refused",
        f"{_FUSED_NORM} raises in FP16, and with no scale or shift",
        _FUSED_NORM,
        lambda c: c.is_half or not (c.has("LnScale") and c.has("LnBias")),
        "will support FP16|no attribute 'size'",
        "The marker pass lets both through.",
    ),
]

PADDLE2ONNX = [
    Fault(
        "wrong",
        "group_norm loses its epsilon",
        "group_norm",
        lambda c: len(c.x) == 4 and c.a.data_layout == "NCHW",
        VALUES,
        "Paddle 3.3 saves it as a double, and the file gets another number, which changes from run to run.",
        "Set the attribute of InstanceNormalization in the file.",
    ),
    Fault(
        "wrong",
        "group_norm ignores NHWC",
        "group_norm",
        lambda c: c.a.data_layout == "NHWC",
        f"{VALUES}|{REFUSAL}",
        "The file splits and scales axis 1.",
        "Use NCHW.",
    ),
    _OUTPUT_SIZE,
    _TRANSPOSED_SAME,
    Fault(
        "wrong",
        "3-D and depthwise transposed convolutions lose `output_padding` under VALID",
        _TRANSPOSED,
        lambda c: c.a.padding_algorithm == "VALID" and any(c.a.output_padding),
        SHAPE,
        "TensorRT-RTX's parser drops it there. 8.6.0's has not been tried.",
        "Give a padding of 0.",
    ),
    Fault(
        "wrong",
        "Adaptive pool3d takes other windows",
        "pool3d",
        _has_uneven_bins,
        f"{VALUES}|non-positive|SIGFPE",
        "One window and one stride stand for bins that differ.",
        "Make each side a multiple of the output's.",
    ),
    Fault(
        "wrong",
        "pool3d gives another size under SAME with `ceil_mode`",
        "pool3d",
        lambda c: _is_same(c) and c.a.ceil_mode,
        _WRONG,
        "Paddle rounds up after it has padded, which may add a window.",
        "Give the paddings as numbers.",
    ),
    Fault(
        "wrong",
        "pool3d with `exclusive=False` has another divisor at the far edge",
        "pool3d",
        lambda c: (
            c.a.pooling_type == "avg"
            and not (c.a.exclusive or c.a.adaptive)
            and (c.a.ceil_mode or _is_same(c) or len(c.a.paddings) == 6)
        ),
        VALUES,
        "Paddle leaves out what hangs over the first padding's width, and the layer counts the whole window.",
        "Pad evenly, with no `ceil_mode`.",
    ),
    _WIDE_WINDOW,
    Fault(
        "wrong",
        "pool3d reads the padding as zeros, or is refused",
        "pool3d",
        _pads_fill_a_window,
        f"{VALUES}|padding size is larger",
        "Where a padding is as wide as the window, the file pads first, or leaves the layer to refuse it.",
    ),
    Fault(
        "refused",
        "Channels last abort in conv3d, pool3d and depthwise_conv2d_transpose",
        "conv3d pool3d depthwise_conv2d_transpose",
        _is_channels_last,
        "ND?HWC",
        "The export says that it has no such form.",
        "Put the channels first.",
    ),
    Fault(
        "refused",
        "conv3d aborts under SAME with dilations",
        "conv3d",
        _is_same_and_dilated,
        "cannot support padding",
        "Paddle ignores the dilations there.",
        "Drop them.",
    ),
    Fault(
        "refused",
        "A dynamic axis stops adaptive pooling in 3-D or with indices",
        "pool3d max_pool2d_with_index",
        lambda c: c.is_dynamic and c.a.adaptive,
        "only support static",
        "The export needs its size.",
    ),
    Fault(
        "refused",
        "Adaptive pooling with indices dies on more bins than pixels",
        "max_pool2d_with_index",
        _has_uneven_bins,
        "SIGFPE",
        "Its stride is then 0.",
    ),
    Fault(
        "refused",
        "Max pooling's mask is left out of the file",
        "max_pool2d_with_index",
        lambda c: True,
        "null tensor",
        "The graph lists it as an output, and no node writes it.",
    ),
    Fault(
        "refused",
        "group_norm aborts unless its rank is 4",
        "group_norm",
        lambda c: len(c.x) != 4,
        "Only support 4D",
        "The export says that it has no such form.",
        "Reshape to rank 4 first.",
    ),
    Fault(
        "refused",
        "instance_norm takes no matrix, and no dynamic channel axis",
        "instance_norm",
        lambda c: len(c.x) == 2 or (c.is_dynamic and not (c.has("Scale") and c.has("Bias"))),
        "at least 3D|must be known",
        "InstanceNormalization needs a spatial axis, and a scale and a bias of known size.",
    ),
    Fault(
        "special",
        "group_norm reads an empty axis as a size to copy",
        "group_norm",
        lambda c: 0 in c.x,
        f"{SHAPE}|{REFUSAL}",
        "That is what 0 means to ONNX's Reshape.",
    ),
]
