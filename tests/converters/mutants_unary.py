"""Mistakes in the converters of activations, powers and rounding."""

from tests.converters.mutants import ACCEPTED, VALUES, Mutant

MUTANTS = [
    Mutant(
        "trigonometry-sinh_by_exponentials",
        {"x.unary(op.upper())": '(x.unary("EXP") - (0 - x).unary("EXP")) / 2'},
        "sinh-near_overflow-fp32",
        VALUES,
    ),
    Mutant(
        "trigonometry-asinh_by_its_logarithm",
        {"x.unary(op.upper())": '(x + (x * x + 1).unary("SQRT")).unary("LOG")'},
        "asinh-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "trigonometry-cos_by_a_short_pi",
        {"x.unary(op.upper())": '(x + 1.5708).unary("SIN") if op == "cos" else x.unary(op.upper())'},
        "cos-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "rounding-ties_go_up",
        {'else x.unary("ROUND")': 'else (x + 0.5).unary("FLOOR")'},
        "round-default-fp16-static-model-round",
        VALUES,
    ),
    Mutant(
        "rounding-ties_go_up_at_a_decimal",
        {'(wide * power).unary("ROUND")': '(wide * power + 0.5).unary("FLOOR")'},
        "round-tenths-fp32 round",
        VALUES,
    ),
    Mutant(
        "exponentials-celu_as_elu",
        {', width=attrs["alpha"]': ""},
        "celu-shallow-fp32 distinct",
        VALUES,
    ),
    Mutant(
        "exponentials-elu_rounds_each_step",
        {'_elu(x, attrs["alpha"]), in_fp32=True': '_elu(x, attrs["alpha"])'},
        "elu-default-fp16-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "exponentials-selu_scale_to_five_digits",
        {'* attrs["scale"]': '* round(attrs["scale"], 4)'},
        "selu-default-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "exponentials-threshold_is_linear_too",
        {"(u - threshold).is_positive()": "1 - (threshold - u).is_positive()"},
        "softplus-low- round",
        VALUES,
    ),
    Mutant(
        "exponentials-threshold_on_x",
        {"(u - threshold)": "(x - threshold)"},
        "softplus-sharp_low- distinct",
        VALUES,
    ),
    Mutant(
        "sigmoids-factors_swapped",
        {'x * attrs["scale_a"]': 'x * attrs["scale_b"]', 'float(attrs["scale_b"])': 'attrs["scale_a"]'},
        "stanh-default-fp16-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "rectifiers-larger_of_the_two",
        {"layer.get_output(0)).flushed()": 'layer.get_output(0)).binary("MAX", x)'},
        "prelu-channel-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "rectifiers-layout_unread",
        {'1 if attrs["data_format"] == "NCHW" else -1': "1"},
        "prelu-cubic distinct",
        VALUES,
    ),
    Mutant(
        "rectifiers-one_slope_for_any_channels",
        {"for axis, count in counts.items():": "for axis, count in {}.items():"},
        "prelu-invalid one_slope_for_channels",
        ACCEPTED,
    ),
    Mutant(
        "power-minus_infinity_unguarded",
        {"(x * (1 - _is_minus_infinity(x) * 2))": "x"},
        "pow-fraction-fp32 neginf",
        VALUES,
    ),
]
