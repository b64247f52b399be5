"""Mistakes in the converters of the shape and movement ops."""

from tests.converters.mutants import ACCEPTED, REJECTED, SHAPE, VALUES, Mutant

MUTANTS = [
    Mutant(
        "reshaping-zero_copies_from_an_empty_input",
        {"if may_be_empty else own": "if False else own"},
        "reshape2-copied-int32-static-empty_axis_rank2-distinct",
        SHAPE,
    ),
    Mutant(
        "reshaping-inverse_permutation",
        {"ctx.transpose(x, order)": "ctx.transpose(x, [order.index(axis) for axis in range(rank)])"},
        "transpose2-rotated-bool-dynamic-square_rank3.opt-even",
        VALUES,
    ),
    Mutant(
        "reshaping-axes_sorted_as_in_onnx",
        {'attrs["axes"]': 'sorted(attrs["axes"])'},
        "unsqueeze2-falling-bf16-static-odd-distinct",
        SHAPE,
    ),
    Mutant(
        "joining-stack_axis_counted_in_the_input",
        {'attrs["axis"] % rank': 'attrs["axis"] % (rank - 1)'},
        "stack-minus1-fp32-static-odd-distinct",
        "fail: Y has shape",
    ),
    Mutant(
        "joining-remainder_dropped",
        {'.require_equal(shape[axis], "num must divide the axis")': ""},
        "split-invalid-fp32-dynamic-indivisible.mid-distinct",
        ACCEPTED,
    ),
    Mutant(
        "joining-sections_evenly_spaced",
        {"start += size": "start += sections[0]"},
        "split-minus2_exact-fp32-static-odd-distinct",
        r"fail: Out\.2\[.*\] is .*, expected",
    ),
    Mutant(
        "slicing-index_minus_one_is_empty",
        {"if axis in dropped and": "if False and"},
        "slice-index_tensor-fp32-static-odd.opt-distinct",
        f"{REJECTED}|error: TensorRT refused",
    ),
    Mutant(
        "slicing-backward_stops_before_the_first",
        {".at_least(-backward)": ".at_least(0)"},
        "strided_slice-either_way-fp32-static-odd.min-distinct",
        SHAPE,
    ),
    Mutant(
        "rearranging-roll_toward_the_start",
        {"starts[axis] -= shift": "starts[axis] += shift"},
        "roll-repeated_laps-fp32-dynamic-odd.opt-distinct",
        VALUES,
    ),
    Mutant(
        "rearranging-expand_tiles",
        {'.require_equal(0, "only an axis of size 1 expands")': ""},
        "expand_v2-invalid-fp32-static-multiple-distinct",
        ACCEPTED,
    ),
    Mutant(
        "rearranging-pad_before_and_after_swapped",
        {"paddings[::2], paddings[1::2]": "paddings[1::2], paddings[::2]"},
        "pad-default-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "cast-bool_by_way_of_an_integer",
        {'ctx.elementwise("EQUAL", x,': 'ctx.elementwise("EQUAL", x := ctx.cast(x, "int32"),'},
        "cast-to_bool-fp32-static-long_rank2-distinct",
        VALUES,
    ),
]
