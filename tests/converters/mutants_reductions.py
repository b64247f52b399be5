"""Mistakes in the converters of the reductions and cumsum."""

from tests.converters.mutants import ACCEPTED, SHAPE, VALUES, Mutant

_WIDE = 'return ctx.cast(x, "float32")'
_MEAN = 'return {"Out": _accumulated(ctx, x, "AVG", axes, attrs)}'
_THROUGH_FP16 = {_WIDE: 'return ctx.cast(ctx.cast(x, "float16"), "float32")'}
MUTANTS = [
    Mutant(
        "reductions-reduce_all_unread",
        {'attrs["reduce_all"] or not axes': "not axes"},
        "reduce_sum-minus1_all-bf16-static-odd-distinct",
        SHAPE,
    ),
    Mutant(
        "reductions-empty_dim_is_axis_0",
        {'in attrs["dim"]]': 'in attrs["dim"] or [0]]'},
        "reduce_min-unlisted-mixed-static-long-distinct",
        SHAPE,
    ),
    Mutant("reductions-terms_in_fp16", _THROUGH_FP16, "reduce_sum-ends-bf16-static-odd-bits", VALUES),
    Mutant(
        "reductions-factors_in_fp16", _THROUGH_FP16, "reduce_prod-last_two-fp32-static-model-distinct", VALUES
    ),
    Mutant(
        "reductions-mean_by_a_reciprocal_in_fp16",
        {
            _MEAN: 'total = _accumulated(ctx, x, "SUM", axes, attrs)\n'
            "        factor = ctx.scalar_like(np.float16(1 / _count(ctx, x, axes)), total)\n"
            '        return {"Out": ctx.elementwise("PROD", total, factor)}'
        },
        "reduce_mean-last_two-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "reductions-partial_sums_in_fp16",
        {
            'reduce(ctx, accumulator(ctx, x), operation, axes, attrs["keep_dim"])': "reduce("
            "ctx, reduce(ctx, x, operation, axes[:1], True), operation, axes, attrs['keep_dim'])"
        },
        "reduce_sum-last_two-fp16-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "reductions-nan_dropped",
        {"dtype not in FLOATS or not len(x.shape)": "True"},
        "reduce_max-ends-bf16-static-odd-nan",
        VALUES + " -?nan",
    ),
    Mutant(
        "reductions-infinities_taken_for_nan",
        {"Term(ctx, wide).nan_or_zero().tensor": 'ctx.elementwise("SUB", wide, wide)'},
        "reduce_min-every-bf16-static-odd-neginf",
        VALUES,
    ),
    Mutant(
        "reductions-int32_sum_not_widened",
        {'in FLOATS else "int64")': 'in FLOATS else "int32")'},
        "reduce_sum-minus1-int32-static-odd-distinct",
        "fail: Out has dtype int32",
    ),
    Mutant(
        "reductions-integer_mean_floored",
        {'"DIV"': '"FLOOR_DIV"'},
        "reduce_mean-every-int32-static-odd-negative",
        VALUES,
    ),
    Mutant(
        "reductions-axis_twice_unchecked",
        {"len(set(axes)) == len(axes)": "True"},
        "reduce_prod-invalid-fp32-static-axis_twice-distinct",
        ACCEPTED,
    ),
    Mutant(
        "reductions-factors_padded_with_zero",
        {"Extent(ctx, 0)}, 1)": "Extent(ctx, 0)}, 0)"},
        "reduce_prod-ends-int32-static-empty-distinct",
        VALUES,
    ),
    Mutant(
        "cumsum-exclusive_unread",
        {'attrs["exclusive"]': "False"},
        "cumsum-axis2_exclusive-mixed-static-rank6-distinct",
        VALUES,
    ),
    Mutant(
        "cumsum-reverse_unread",
        {'attrs["reverse"]': "False"},
        "cumsum-axis2_reverse-fp32-static-long_rank4-distinct",
        VALUES,
    ),
    Mutant(
        "cumsum-steps_for_the_smallest_shape",
        {'["X"][1]': '["X"][0]'},
        "cumsum-axis0_reverse_flatten-int32-dynamic-odd.opt-distinct",
        VALUES,
    ),
    Mutant(
        "cumsum-sums_in_fp16",
        {"= accumulator(ctx, x),": "= x,"},
        "cumsum-axis0-fp16-static-model-distinct",
        VALUES,
    ),
]
