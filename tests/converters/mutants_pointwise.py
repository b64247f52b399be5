"""Mistakes in the pointwise converters. Some are small on purpose, to show how tight the bounds are."""

from tests.converters.mutants import ACCEPTED, VALUES, Mutant

MUTANTS = [
    Mutant("activations-relu6_drops_nan", {" + x.nan_or_zero())": ")"}, "relu6- fp32 dynamic odd", VALUES),
    Mutant(
        "activations-gelu_always_exact",
        {'attrs["approximate"]': "False"},
        "gelu-approximate fp32",
        VALUES,
    ),
    Mutant(
        "activations-gelu_always_approximate",
        {'attrs["approximate"]': "True"},
        "gelu-default fp32 model",
        VALUES,
    ),
    Mutant("activations-a_sixth_to_five_digits", {"(1 / 6)": "0.166667"}, "hard_swish- fp32 model", VALUES),
    Mutant(
        "activations-hard_swish_overflows",
        {"x * (_clipped(x + 3, 6) * (1 / 6))": "x * _clipped(x + 3, 6) / 6"},
        "hard_swish- fp32 model",
        VALUES,
    ),
    Mutant(
        "activations-sigmoid_by_tanh_in_fp32",
        {"attrs: _sigmoid(x)": 'attrs: x.activation("SIGMOID")'},
        "sigmoid-default fp32 model",
        VALUES,
    ),
    Mutant(
        "activations-exp_in_fp16",
        {'_as_float(x).unary("EXP")': 'x.unary("EXP").cast("float16").cast("float32")'},
        "exp- fp32 model adjacent",
        VALUES,
    ),
    Mutant(
        "scale_clip-bias_always_after",
        {'attrs["bias_after_scale"]': "True"},
        "scale-bias_before fp16",
        VALUES,
    ),
    Mutant("scale_clip-max_tensor_unread", {'inputs.get("Max")': "None"}, "clip-bounds_tensor fp32", VALUES),
    Mutant("scale_clip-order_unchecked", {"not least <= most": "False"}, "clip- out_of_order", ACCEPTED),
    Mutant(
        "elementwise-max_drops_nan",
        {"chosen + x.nan_or_zero() +": "chosen +"},
        "elementwise_max- fp32 model",
        VALUES,
    ),
    Mutant(
        "elementwise-integers_floored",
        {'_layer, "DIV"': '_layer, "FLOOR_DIV"'},
        "elementwise_div- int32 dynamic",
        VALUES,
    ),
    Mutant("comparisons-axis_unread", {"inputs, axis,": "inputs, -1,"}, "less_than-axis1 fp32", VALUES),
    Mutant("comparisons-no_tolerance", {"1e-15": "0.0"}, "equal- fp32 model", VALUES),
    Mutant(
        "remainders-rounded_product",
        {"digits[-1] * high - digits[-1] * low": "digits[-1] * finite"},
        "elementwise_mod- fp32 model",
        VALUES,
    ),
    Mutant(
        "remainders-floor_of_rounded_quotient",
        {"rounded + correction +": "rounded +"},
        "elementwise_floordiv- fp32 model bits",
        VALUES,
    ),
    Mutant(
        "power-integers_through_floats",
        {"else _integer_power(x, y)": 'else x.cast("float32").binary("POW", y.cast("float32"))'},
        "elementwise_pow- int32 dynamic large",
        VALUES,
    ),
]
