"""Mistakes in the converters of convolutions, pooling, normalisation, products, softmax and resizing."""

from tests.converters.mutants import ACCEPTED, SHAPE, VALUES, Mutant

OUTPUT = r"fail: Output\[.*\] is .*, expected"
Y = r"fail: Y\[.*\] is .*, expected"
_FILTERS = "ctx.weights(filters, dtype)"

MUTANTS = [
    Mutant(
        "conv2d-filter_mirrored",
        {_FILTERS: "ctx.weights(filters[..., ::-1], dtype)"},
        "conv2d-default-fp16-static-model-distinct",
        OUTPUT,
    ),
    Mutant(
        "conv2d-weights_in_fp16",
        {_FILTERS: 'ctx.weights(filters.astype("f2"), dtype)'},
        "conv2d-halved_grouped_valid-fp32-static-k3x3-distinct",
        OUTPUT,
    ),
    Mutant(
        "conv2d-one_weight_lost",
        {_FILTERS: "ctx.weights(filters * (filters != filters.flat[7]), dtype)"},
        "conv2d-default-mixed-static-model-distinct",
        OUTPUT,
    ),
    Mutant(
        "conv2d-pads_swapped",
        {"if known:": "if known := known[::-1]:"},
        "conv2d-strided_per_channel_uneven_nhwc-fp32-static-k7x5_long-distinct",
        OUTPUT,
    ),
    Mutant(
        "conv2d-same_keeps_dilations",
        {'algorithm == "SAME"': "False"},
        "conv2d-strided_atrous_same-fp32-static-odd-distinct",
        "fail: Output has shape",
    ),
    Mutant(
        "conv2d-output_padding_before",
        {"(0), top_left, bottom_right": "(0), bottom_right, top_left"},
        "conv2d_transpose-tiled_atrous_output_padding-bf16-dynamic-odd.opt-distinct",
        OUTPUT,
    ),
    Mutant(
        "pool2d-ceil_mode_unread",
        {"x, layout = inputs": 'attrs["ceil_mode"] = False; x, layout = inputs'},
        "pool2d-max_k1x4_centred_ceil_counted-fp32-static-square-distinct",
        SHAPE,
    ),
    Mutant(
        "pool2d-exclusive_unread",
        {'not attrs["exclusive"]': "False"},
        "pool2d-avg_dense_padded_ceil_counted-mixed-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pool2d-all_padding_counted",
        {"list(map(min, before, after))": "after"},
        "pool2d-avg_same_counted-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pool2d-bins_rounded_down",
        {"+ (count - 1)": "+ (count - 2)"},
        "pool2d-avg_dense_same_adaptive-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pool2d-same_lower",
        {"SAME_UPPER": "SAME_LOWER"},
        "pool2d-same_by_size-fp32-dynamic-odd.min-distinct",
        VALUES,
    ),
    Mutant(
        "normalization-epsilon_unread",
        {"_epsilon(ctx, attrs, math.inf)": "0 * _epsilon(ctx, attrs, math.inf)"},
        "batch_norm-nhwc_epsilon_large_frozen-fp16-static-bare-distinct",
        Y,
    ),
    Mutant(
        "normalization-training_accepted",
        {'not attrs["is_test"]': "False"},
        "batch_norm-training-fp32-static-odd-distinct",
        "fail: it ran",
    ),
    Mutant(
        "normalization-variance_in_one_pass",
        {"mean(centred * centred)": "mean(x * x) - mean(x) * mean(x)"},
        "layer_norm-axis1-bf16-static-scale_only_ones_rank4-offset",
        Y,
    ),
    Mutant(
        "normalization-squares_in_fp16",
        {"mean(centred * centred)": 'mean((centred * centred).cast("float16").cast("float32"))'},
        "layer_norm-last_axis-fp16-static-model-hundreds",
        Y,
    ),
    Mutant(
        "normalization-unbiased_variance",
        {"mean(centred * centred)": "mean(centred * centred) * (768 / 767)"},
        "layer_norm-last_axis-fp32-static-model-distinct",
        Y,
    ),
    Mutant(
        "normalization-last_axis_only",
        {"range(begin, len(x.shape))": "[len(x.shape) - 1]"},
        "layer_norm-axis1-fp32-static-long-distinct",
        Y,
    ),
    Mutant(
        "normalization-axis_zero_accepted",
        {'0 < attrs["begin': '0 <= attrs["begin'},
        "layer_norm-invalid-fp32-static-axis_zero-distinct",
        ACCEPTED,
    ),
    Mutant(
        "matmul-trans_x_unread",
        {'rank, attrs["trans_x"]': "rank, False"},
        "matmul_v2-trans_x-mixed-static-lower_wide_square_rank4-distinct",
        VALUES,
    ),
    Mutant(
        "matmul-vector_axis_kept",
        {"if added:": "if False:"},
        "matmul_v2-default-bf16-static-lower_rank1-distinct",
        SHAPE,
    ),
    Mutant(
        "matmul-weights_in_fp16",
        {"ctx.constant(y,": 'ctx.constant(y.astype("f2"),'},
        "matmul_v2-trans_x-fp32-static-shared_wide_weight_ones_rank1-distinct",
        VALUES,
    ),
    Mutant(
        "softmax-always_last_axis",
        {"_along(ctx, x, axis)}": "_along(ctx, x, len(x.shape) - 1)}"},
        "softmax-minus2-fp16-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "softmax-logits_in_fp16",
        {"add_softmax(x)": 'add_softmax(ctx.cast(ctx.cast(x, "float16"), "float32"))'},
        "softmax-minus1-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "interpolate-corners_rounded_down",
        {"0.5 if axes[0].align_corners else 0": "0"},
        "nearest_interp_v2-one_row_corners-int32-dynamic-odd.min-distinct",
        VALUES,
    ),
    Mutant(
        "interpolate-positions_in_fp64",
        {"(step * numbers).astype(np.float64)": "numbers.astype(np.float64) * old / len(numbers)"},
        "nearest_interp_v2-border-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "interpolate-align_mode_unread",
        {'attrs["align_mode"] == 0': "True"},
        "bilinear_interp_v2-slight_scale_nhwc_asymmetric_scale_tensor-fp32-dynamic-odd.max-distinct",
        VALUES,
    ),
    Mutant(
        "interpolate-step_from_sizes",
        {"_resized if spans_the_input else _blended": "_resized"},
        "bilinear_interp_v2-fractional_scale-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "interpolate-lone_sample_centred",
        {"ResizeSelector.UPPER": "ResizeSelector.FORMULA"},
        "bilinear_interp_v2-one_row_nhwc-fp32-dynamic-odd.opt-distinct",
        VALUES,
    ),
]
