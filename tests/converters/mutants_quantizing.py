"""Mistakes in the converters of the quantised ops, einsum, bmm and p_norm."""

from tests.converters.mutants import ACCEPTED, Mutant

VALUES = r"fail: \w+\[.*\] is .*, expected"
_QUANTIZER = "Quantizer(ctx, scale, axis,"
_LEFT = 'first.snapped(ctx.cast(x, "float32"), fusible)'
MUTANTS = [
    Mutant(
        "quantize-ties_always_even",
        {'attrs["round_type"] == 1': "False"},
        "quantize_linear-ties_away exact",
        VALUES,
    ),
    Mutant("quantize-always_8_bits", {'attrs["qmax"]': "127"}, "dequantize_linear-int4", VALUES),
    Mutant(
        "quantize-scales_reversed",
        {_QUANTIZER: "Quantizer(ctx, scale[::-1], axis,"},
        "quantize_linear-axis1-",
        VALUES,
    ),
    Mutant(
        "quantize-input_through_fp16",
        {'each.cast("float32")': 'each.cast("float16").cast("float32")'},
        "quantize_linear fp32 exact adjacent",
        VALUES,
    ),
    Mutant(
        "quantized_products-input_left_in_floats",
        {_LEFT: 'ctx.cast(x, "float32")'},
        "quantized_conv2d fp16 round",
        VALUES,
    ),
    Mutant(
        "quantized_products-ties_always_even",
        {'attrs["round_type"] == 1': "False"},
        "quantized_matmul-ties_away exact",
        VALUES,
    ),
    Mutant(
        "quantized_products-output_left_in_floats",
        {"if last else": "if False else"},
        "quantized_depthwise_conv2d requantized fp16",
        VALUES,
    ),
    Mutant(
        "quantized_products-one_scale_for_all",
        {"each if place == 1 else each[:1]": "each[:1]"},
        "quantized_conv2d-default",
        VALUES,
    ),
    Mutant("einsum-output_as_written", {"sorted(left)": "left"}, "einsum-no_arrow square", VALUES),
    Mutant("einsum-first_row_as_diagonal", {": side + 1": ": side"}, "einsum-diagonal fp32", VALUES),
    Mutant("bmm-broadcasts", {"not ctx.implicit_batch": "False"}, "bmm-invalid", ACCEPTED),
    Mutant("p_norm-signs_kept", {"folded(abs(x))": "folded(x)"}, "p_norm-p1 fp32", VALUES),
    Mutant("p_norm-squares_in_fp16", {"accumulator(ctx, x))": "x)"}, "p_norm fp16 hundreds", VALUES),
]
