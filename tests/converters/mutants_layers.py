"""Mistakes in the converters of convolutions, pooling, normalisation, products, softmax and resizing."""

from tests.converters.mutants import ACCEPTED, SHAPE, VALUES, Mutant

OUTPUT = r"fail: Output\[.*\] is .*, expected"
Y = r"fail: Y\[.*\] is .*, expected"
_FILTERS = "ctx.weights(filters, dtype)"

MUTANTS = [
    Mutant(
        "conv2d-filter_mirrored",
        {_FILTERS: "ctx.weights(filters[..., ::-1], dtype)"},
        "conv2d-explicit fp16 static model",
        OUTPUT,
    ),
    Mutant(
        "conv2d-weights_in_fp16",
        {_FILTERS: 'ctx.weights(filters.astype("f2"), dtype)'},
        "conv2d-grouped",
        OUTPUT,
    ),
    Mutant(
        "conv2d-one_weight_lost",
        {_FILTERS: "ctx.weights(filters * (filters != filters.flat[7]), dtype)"},
        "conv2d-explicit mixed static model",
        OUTPUT,
    ),
    Mutant(
        "conv2d-pads_swapped",
        {"if known:": "if known := known[::-1]:"},
        "conv2d-uneven dynamic",
        OUTPUT,
    ),
    Mutant(
        "conv2d-same_keeps_dilations",
        {'algorithm == "SAME"': "False"},
        "conv2d-same- static",
        "fail: Output has shape",
    ),
    Mutant(
        "conv2d-output_padding_before",
        {"(0), top_left, bottom_right": "(0), bottom_right, top_left"},
        "conv2d_transpose-output_padding dynamic",
        OUTPUT,
    ),
    Mutant(
        "pool2d-ceil_mode_unread",
        {"x, layout = inputs": 'attrs["ceil_mode"] = False; x, layout = inputs'},
        "pool2d-max_ceil",
        SHAPE,
    ),
    Mutant(
        "pool2d-exclusive_unread", {'not attrs["exclusive"]': "False"}, "pool2d-avg_counted- static", VALUES
    ),
    Mutant(
        "pool2d-all_padding_counted",
        {"list(map(min, before, after))": "after"},
        "pool2d-avg_counted_uneven",
        VALUES,
    ),
    Mutant(
        "pool2d-bins_rounded_down", {"+ (count - 1)": "+ (count - 2)"}, "pool2d-avg_adaptive dynamic", VALUES
    ),
    Mutant("pool2d-same_lower", {"SAME_UPPER": "SAME_LOWER"}, "pool2d-max_same", VALUES),
    Mutant(
        "normalization-epsilon_unread",
        {'["Variance"] + _epsilon(ctx, attrs))': '["Variance"] + 0 * _epsilon(ctx, attrs))'},
        "batch_norm-frozen",
        Y,
    ),
    Mutant(
        "normalization-training_accepted",
        {'not attrs["is_test"]': "False"},
        "batch_norm-training odd",
        "fail: it ran",
    ),
    Mutant(
        "normalization-variance_in_one_pass",
        {"mean(centred * centred)": "mean(wide * wide) - mean(wide) * mean(wide)"},
        "layer_norm-scale_only",
        Y,
    ),
    Mutant(
        "normalization-squares_in_fp16",
        {"mean(centred * centred)": 'mean((centred * centred).cast("float16").cast("float32"))'},
        "layer_norm-last_axis fp16 static model",
        Y,
    ),
    Mutant(
        "normalization-unbiased_variance",
        {"mean(centred * centred)": "mean(centred * centred) * (768 / 767)"},
        "layer_norm-last_axis fp32 static model",
        Y,
    ),
    Mutant(
        "normalization-last_axis_only",
        {"range(begin, len(x.shape))": "[len(x.shape) - 1]"},
        "layer_norm-two_axes static",
        Y,
    ),
    Mutant(
        "normalization-axis_zero_accepted",
        {'0 < attrs["begin': '0 <= attrs["begin'},
        "layer_norm-invalid axis_zero",
        ACCEPTED,
    ),
    Mutant("matmul-trans_x_unread", {'rank, attrs["trans_x"]': "rank, False"}, "matmul_v2-trans_x", VALUES),
    Mutant("matmul-vector_axis_kept", {"if added:": "if False:"}, "matmul_v2-vector_y", SHAPE),
    Mutant(
        "matmul-weights_in_fp16",
        {"ctx.constant(y,": 'ctx.constant(y.astype("f2"),'},
        "matmul_v2-plain fp32 static model",
        VALUES,
    ),
    Mutant(
        "softmax-always_last_axis",
        {"_along(ctx, x, axis)}": "_along(ctx, x, len(x.shape) - 1)}"},
        "softmax-channels fp16",
        VALUES,
    ),
    Mutant(
        "softmax-logits_in_fp16",
        {"add_softmax(x)": 'add_softmax(ctx.cast(ctx.cast(x, "float16"), "float32"))'},
        "softmax-last_axis fp32 static model",
        VALUES,
    ),
    Mutant(
        "interpolate-corners_rounded_down",
        {"0.5 if axes[0].align_corners else 0": "0"},
        "nearest_interp_v2-corners dynamic",
        VALUES,
    ),
    Mutant(
        "interpolate-positions_in_fp64",
        {"(step * numbers).astype(np.float64)": "numbers.astype(np.float64) * old / len(numbers)"},
        "nearest_interp_v2-border",
        VALUES,
    ),
    Mutant(
        "interpolate-align_mode_unread",
        {'attrs["align_mode"] == 0': "True"},
        "bilinear_interp_v2-asymmetric_scale",
        VALUES,
    ),
    Mutant(
        "interpolate-step_from_sizes",
        {"_resized if spans_the_input else _blended": "_resized"},
        "bilinear_interp_v2-fractional_scale static",
        VALUES,
    ),
    Mutant(
        "interpolate-lone_sample_centred",
        {"ResizeSelector.UPPER": "ResizeSelector.FORMULA"},
        "bilinear_interp_v2-plain fp32 ones",
        VALUES,
    ),
]
