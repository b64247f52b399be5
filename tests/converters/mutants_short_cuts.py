"""Converters that are wrong only at one value, or only where an attribute is or is not a tensor."""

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
MUTANTS = AT_ONE_VALUE + WITH_NO_TENSOR + BESIDE_A_TENSOR
