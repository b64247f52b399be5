"""Mistakes in the pointwise converters. Some are small on purpose, to show how tight the bounds are."""

from tests.converters.mutants import ACCEPTED, VALUES, Mutant

MUTANTS = [
    Mutant(
        "activations-relu6_drops_nan",
        {" + x.nan_or_zero())": ")"},
        "relu6-default-fp32-dynamic-free.min-bits",
        VALUES,
    ),
    Mutant(
        "activations-gelu_always_exact",
        {'attrs["approximate"]': "False"},
        "gelu-approximate-fp32-static-rank0-distinct",
        VALUES,
    ),
    Mutant(
        "activations-gelu_always_approximate",
        {'attrs["approximate"]': "True"},
        "gelu-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "activations-a_sixth_to_five_digits",
        {"(1 / 6)": "0.166667"},
        "hard_swish-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "activations-hard_swish_overflows",
        {"x * (_clipped(x + 3, 6) * (1 / 6))": "x * _clipped(x + 3, 6) / 6"},
        "hard_swish-default-fp32-static-model-extremes",
        VALUES,
    ),
    Mutant(
        "activations-sigmoid_by_tanh_in_fp32",
        {"attrs: _sigmoid(x)": 'attrs: x.activation("SIGMOID")'},
        "sigmoid-default-fp32-static-model-distinct",
        "fail: .* wrong where SIGMOID loses small results",
    ),
    Mutant(
        "activations-exp_in_fp16",
        {'_as_float(x).unary("EXP")': 'x.unary("EXP").cast("float16").cast("float32")'},
        "exp-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "scale_clip-bias_always_after",
        {'attrs["bias_after_scale"]': "True"},
        "scale-lowered_bias_before-fp16-static-long_axis3_rank6-distinct",
        VALUES,
    ),
    Mutant(
        "scale_clip-max_tensor_unread",
        {'inputs.get("Max")': "None"},
        "clip-no_min_max_largest_max_tensor-fp32-static-ones_rank4-distinct",
        VALUES,
    ),
    Mutant(
        "scale_clip-order_unchecked",
        {"not least <= most": "False"},
        "clip-invalid-fp32-static-out_of_order-distinct",
        ACCEPTED,
    ),
    Mutant(
        "elementwise-max_drops_nan",
        {"chosen + x.nan_or_zero() +": "chosen +"},
        "elementwise_max-default-fp32-static-model-bits",
        VALUES,
    ),
    Mutant(
        "elementwise-integers_floored",
        {'_layer, "DIV"': '_layer, "FLOOR_DIV"'},
        "elementwise_div-axis0-int32-dynamic-vector_ones.max-distinct",
        VALUES,
    ),
    Mutant(
        "comparisons-axis_unread",
        {"inputs, axis,": "inputs, -1,"},
        "less_than-axis1-fp32-static-vector_swapped_square_rank4-distinct",
        VALUES,
    ),
    Mutant("comparisons-no_tolerance", {"1e-15": "0.0"}, "equal-default-fp32-static-model-bits", VALUES),
    Mutant(
        "remainders-rounded_product",
        {"digits[-1] * high - digits[-1] * low": "digits[-1] * finite"},
        "elementwise_mod-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "remainders-floor_of_rounded_quotient",
        {"rounded + correction +": "rounded +"},
        "elementwise_floordiv-default-fp32-static-model-bits",
        VALUES,
    ),
    Mutant(
        "power-integers_through_floats",
        {"else _integer_power(x, y)": 'else x.cast("float32").binary("POW", y.cast("float32"))'},
        "elementwise_pow-axis2-int32-dynamic-swapped_rank1.opt-distinct",
        VALUES,
    ),
]
