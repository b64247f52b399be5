"""Mistakes in the converters of arg_max, arg_min and argsort."""

from tests.converters.mutants import SHAPE, VALUES, Mutant

_TOP_1 = "_, indices = bare_top_k(ctx, keys.tensor, 1, largest)"
_SORT = "ranked(ctx, operands, whole_axis, for_integers)"
MUTANTS = [
    Mutant(
        "search-last_of_the_ties",
        {
            _TOP_1: "length = rows.shape[1]\n"
            "    backward = ctx.network.add_slice(keys.tensor, [0, length - 1], rows.shape, [1, -1])\n"
            "    keys = Term(ctx, backward.get_output(0))\n"
            f"    {_TOP_1}\n"
            '    indices = ctx.elementwise("SUB", ctx.scalar_like(length - 1, indices), indices)'
        },
        "arg_max-axis0-fp32-static-rank0-neginf",
        VALUES,
    ),
    Mutant(
        "search-index_minus_1_kept",
        {'ctx.elementwise("MAX", indices, ctx.scalar_like(0, indices))': "indices"},
        "arg_max-axis0-fp32-static-ones-neginf",
        r"fail: Out\[.*\] is -1",
    ),
    Mutant(
        "search-integers_as_floats",
        {"ctx.dtype(x) not in FLOATS": "False"},
        "arg_min-axis0-int32-static-odd-topmost",
        VALUES,
    ),
    Mutant(
        "search-keys_in_fp16",
        {'Term(ctx, rows).cast("float32")': 'Term(ctx, rows).cast("float16")'},
        "arg_max-axis1-fp32-static-square-bits",
        VALUES,
    ),
    Mutant(
        "search-keepdims_unread",
        {'attrs["keepdims"]': "False"},
        "arg_min-axis2_kept-fp32-static-ones_rank6-distinct",
        SHAPE,
    ),
    Mutant(
        "search-dtype_unread",
        {'attrs["dtype"] == 2': "False"},
        "arg_max-axis1_index32-mixed-dynamic-rank4.opt-distinct",
        "fail: Out has dtype int64",
    ),
    Mutant(
        "search-descending_unread",
        {'attrs["descending"]': "False"},
        "argsort-axis1_descending-int32-static-ones_rank2-distinct",
        VALUES,
    ),
    Mutant(
        "search-descending_by_reversal",
        {
            _SORT: "{slot: ctx.network.add_gather(each, ctx.constant(range(longest)[::-1], 'int32'), axis)"
            ".get_output(0) for slot, each in ranked(ctx, operands, "
            "{'k': longest, 'axis': attrs['axis'], 'largest': not attrs['descending']}, "
            "for_integers).items()}"
        },
        "argsort-axis1_descending_stable-bf16-dynamic-odd.opt-ties",
        "fail: Indices.* above that of the tie",
    ),
]
