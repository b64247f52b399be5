"""Converters that are wrong only at one value, by a coincidence, or with or without a tensor."""

from tests.converters.mutants import REJECTED, SHAPE, VALUES, Mutant


def short_cut(before, condition, result, depth=1):
    """The edit that returns early, ahead of the statement that starts with `before`."""
    indent = "    " * depth
    return {before: f"if {condition}:\n{indent}    return {result}\n{indent}{before}"}


AT_ONE_VALUE = [
    Mutant(
        "p_norm-order_4_rooted_once",
        short_cut("if order == 2:", "order == 4", 'folded(x * x * x * x).unary("SQRT")', depth=2),
        "p_norm-p4- distinct",
        VALUES,
    ),
    Mutant(
        "power-fifth_loses_its_sign",
        short_cut("if y % 1:", "y == 5", 'abs(x).binary("POW", y)'),
        "pow-factor5- distinct",
        VALUES,
    ),
    Mutant(
        "reshaping-heads_moved_the_other_way",
        {"transpose(x, order)": "transpose(x, [1, 3, 0, 2, 4] if order == [2, 0, 3, 1, 4] else order)"},
        "transpose2-order20314- distinct",
        SHAPE,
    ),
]
WITH_NO_TENSOR = [
    Mutant(
        "scale_clip-unit_scale_drops_a_negative_bias",
        short_cut("return x * factor", "len(inputs) == factor == 1 and -1 < bias < 0", "x", depth=2),
        "scale-scale1_lowered_bias_after- distinct",
        VALUES,
    ),
    Mutant(
        "rearranging-a_scalar_is_not_doubled",
        short_cut(
            "x, own = _led_by_ones(ctx, x, len(repeats))",
            'len(inputs) == 1 and not ctx.rank(x) and attrs["repeat_times"] == [2]',
            '{"Out": x}',
        ),
        "tile-last- rank0 distinct",
        SHAPE,
    ),
]
BESIDE_A_TENSOR = [
    Mutant(
        "slicing-starts_counted_in_the_attribute",
        {"len(axes) == len(starts)": 'len(axes) == len(attrs["starts"])'},
        "slice-axis1_starts_tensor_alone distinct",
        REJECTED,
    ),
    Mutant(
        "reshaping-marks_taken_for_inferred_sizes",
        {"may_be_empty = 0": 'ctx.require(attrs["shape"].count(-1) < 2, "two of -1")\n    may_be_empty = 0'},
        "reshape2-rows_shape_list_marked- distinct",
        REJECTED,
    ),
]
_AFFINE = 'return {"Out": scaled_and_shifted(Term(ctx, x), axis, inputs["Scale"], inputs["Bias"]).tensor}'
_IS_NEW = 'not given["Mean"].any() and (given["Variance"] == 1).all()'
BY_COINCIDENCE = [
    Mutant(
        "normalization-unit_scale_drops_the_bias",
        short_cut(_AFFINE, '(inputs["Scale"] == 1).all()', '{"Out": x}'),
        "affine_channel-scale_ones- distinct",
        VALUES,
    ),
    Mutant(
        "normalization-new_statistics_drop_the_scale",
        {'given.get("Scale", 1) /': f'(1 if {_IS_NEW} else given["Scale"]) /'},
        "batch_norm-mean_zeros_variance_ones- distinct",
        r"fail: Y\[",
    ),
    Mutant(
        "softmax-one_row_taken_for_one_pixel",
        {"_along(ctx, x, axis)}": "_along(ctx, x, 3 if (axis, *tuple(x.shape)[2:-1]) == (1, 1) else axis)}"},
        "softmax-axis1-fp32-static-ones_rank4-distinct",
        VALUES,
    ),
]
MUTANTS = AT_ONE_VALUE + WITH_NO_TENSOR + BESIDE_A_TENSOR + BY_COINCIDENCE
