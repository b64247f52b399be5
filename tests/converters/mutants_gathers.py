"""Mistakes in the converters of the ops that pick elements."""

from tests.converters.mutants import ACCEPTED, SHAPE, VALUES, Mutant

_REVERSED = '_gather(ctx, index, ctx.constant(range(depth)[::-1], "int32"), "DEFAULT", len(index.shape) - 1)'
MUTANTS = [
    Mutant(
        "gathers-dim_unread",
        {'attrs["dim"]': "0"},
        "index_select-axis1_index32-fp32-static-model-distinct",
        SHAPE,
    ),
    Mutant(
        "gathers-axis_tensor_unread",
        {'"Axis" in inputs': "False"},
        "gather-axis0_index32_axis_tensor-int32-static-scalar-distinct",
        SHAPE,
    ),
    Mutant(
        "gathers-column_kept",
        {"index = ctx.reshape(index, [rows])": "pass"},
        "gather-final_index32-fp16-static-column-distinct",
        SHAPE,
    ),
    Mutant(
        "gathers-negative_indices_clamped",
        {'ctx.elementwise("SUB", index, correction)': 'ctx.elementwise("SUB", index, at_most_zero)'},
        "take_along_axis-minus1_index32-fp32-dynamic-empty.opt-distinct",
        VALUES.replace("Out", "Result"),
    ),
    Mutant(
        "gathers-coordinates_reversed",
        {"_from_start(ctx, index, ctx.sizes(x)[:depth])": _REVERSED},
        "gather_nd-index32-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "gathers-padding_unread",
        {"rows[padding] = 0": "pass"},
        "lookup_table_v2-padding_last_index32-fp32-dynamic-odd.opt-distinct",
        VALUES,
    ),
    Mutant(
        "gathers-table_left_to_tensorrt",
        {'ctx.needs_fp32 |= table.dtype.name == "float32"': "pass"},
        "lookup_table_v2-index32-mixed-static-model-bits",
        VALUES,
    ),
    Mutant(
        "gathers-padding_by_a_product",
        {"rows[padding] = 0": "rows[padding] *= 0"},
        "lookup_table_v2-padding8_index32-fp32-dynamic-free_rank3.opt-distinct",
        VALUES,
    ),
    Mutant(
        "gathers-row_0_never_pads",
        {"0 <= padding": "0 < padding"},
        "lookup_table_v2-padding0_index32-mixed-static-tall_ones_rank6-distinct",
        VALUES,
    ),
    Mutant(
        "gathers-no_padding_is_the_last_row",
        {"0 <= padding <": "padding <"},
        "lookup_table_v2-index32-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "gathers-where_by_a_blend",
        {
            "ctx.network.add_select(condition, x, y).get_output(0)": 'ctx.elementwise("SUM", y, '
            'ctx.elementwise("PROD", ctx.cast(condition, ctx.dtype(x)), ctx.elementwise("SUB", x, y)))'
        },
        "where-default-fp32-static-ones_rank1-bits",
        VALUES,
    ),
    Mutant(
        "gathers-where_broadcasts",
        {"in (condition, y):": "in ():"},
        "where-invalid-fp32-dynamic-shrunk.min-distinct",
        ACCEPTED,
    ),
]
