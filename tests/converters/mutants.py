"""Mistakes that a converter could make, each as small edits of a built-in converter's source."""

import re
from dataclasses import dataclass
from pathlib import Path

import converters.ops


@dataclass(frozen=True)
class Mutant:
    name: str
    edits: dict
    """Old source to new. White space in the old source matches any, so that formatting may change."""
    caught_by: str
    """Words that pick cases from the default matrix, as `-k` does with `and` between them."""
    symptom: str
    """A regular expression for "status: reason" of the result that catches it."""

    @property
    def module(self):
        return self.name.partition("-")[0]

    def original(self):
        return (Path(converters.ops.__file__).parent / f"{self.module}.py").read_text()

    def mutated(self):
        source = self.original()
        for old, new in self.edits.items():
            places = list(re.finditer(r"\s+".join(map(re.escape, old.split())), source))
            assert len(places) == 1, f"{self.module}.py holds {old!r} {len(places)} times, not once"
            source = source[: places[0].start()] + new + source[places[0].end() :]
        return source


VALUES = r"fail: Out\[.*\] is .*, expected"
SHAPE = "fail: Out has shape"
ACCEPTED = "fail: an invalid input was accepted"
REJECTED = "fail: a valid input was rejected"

_FACTOR = "np.float32(1) - probability"
_SHUFFLE = "ctx.network.add_shuffle(x).get_output(0)"
DROPOUT = [
    Mutant(
        "dropout-scale_at_any_rank",
        {"4 - ctx.rank(x)": "0"},
        "dropout-downgrade_p99-fp32-dynamic-long_rank2.opt-distinct",
        "error: .*Scale needs rank 3",
    ),
    Mutant(
        "dropout-is_test_unread",
        {'not attrs["is_test"]': "False"},
        "dropout-training-fp32-static-odd-distinct",
        "fail: it ran, but must be declined",
    ),
    Mutant(
        "dropout-implementation_unread",
        {'implementation == "upscale_in_train"': "False"},
        "dropout-upscale_p30-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-scaled_by_p",
        {_FACTOR: "probability"},
        "dropout-downgrade_p30-fp32-static-rank0-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-factor_in_fp16",
        {_FACTOR: f"np.float16({_FACTOR})"},
        "dropout-downgrade_p30-fp32-static-rank0-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-subtraction_in_fp16",
        {_FACTOR: "np.float16(1) - np.float16(probability)"},
        "dropout-downgrade_p99-fp16-static-ones_rank4-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-factor_truncated_to_fp16",
        {"ctx.weights(factor,": 'ctx.weights((np.float32(factor).view("i4") & np.int32(-8192)).view("f4"),'},
        "dropout-downgrade_p30-fp16-static-long_axis1-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-subtraction_in_fp64",
        {_FACTOR: 'np.float32(1 - attrs["dropout_prob"])'},
        "dropout-downgrade_p99-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "dropout-identity_by_scale",
        {_SHUFFLE: "scale(ctx, x, np.float32(1))"},
        "dropout-upscale_p30-fp32-static-model-subnormal",
        VALUES,
    ),
    Mutant(
        "dropout-bf16_through_fp16",
        {'ctx.cast(x, "float32")': 'ctx.cast(x, "float16")'},
        "dropout-downgrade_p30-bf16-static-rank0-bits",
        VALUES,
    ),
    Mutant(
        "dropout-p_1_gives_zeros",
        {
            "return applied(ctx, Term.nan_unless_finite, x)": "outside = ctx.slice(x, *[ctx.sizes(x)] * 2)\n"
            "        outside.mode = ctx.trt.SampleMode.FILL\n"
            "        return {'Out': outside.get_output(0)}"
        },
        "dropout-downgrade_p100-fp32-dynamic-square_rank1.max-nan",
        VALUES + " -?nan",
    ),
    Mutant(
        "dropout-p_unchecked",
        {"not 0 <= probability <= 1": "False"},
        "dropout-invalid-fp32-static-p_above_1-distinct",
        ACCEPTED,
    ),
]

_AXIS = 'attrs.get("axis", -1)'
_CHOICE = "(for_integers if is_integer else repaired_top_k)(ctx, rows, most or k, largest)"
_FIRST_MATCH = """
    same = ctx.elementwise(
        "EQUAL", ctx.reshape(rows, [rows.shape[0], 1, length]), ctx.reshape(values, [rows.shape[0], k, 1])
    )
    first = ctx.network.add_topk(ctx.cast(same, "float32"), ctx.trt.TopKOperation.MAX, 1, 1 << 2)
    indices = ctx.reshape(first.get_output(1), [rows.shape[0], k])"""


def _ranked_by(keys):
    return {_CHOICE: f"bare_top_k(ctx, {keys}, k, largest)\n    values = _take_from_rows(ctx, rows, indices)"}


TOP_K = [
    Mutant(
        "top_k-default_axis_1", {_AXIS: 'attrs.get("axis", 1)'}, "top_k-k2-fp32-static-odd-distinct", SHAPE
    ),
    Mutant(
        "top_k-negative_axes_are_last",
        {_AXIS: f"max({_AXIS}, -1)"},
        "top_k_v2-k1_largest_minus2-fp32-static-odd-distinct",
        f"{SHAPE}|{REJECTED}",
    ),
    Mutant(
        "top_k-transposed_back_wrongly",
        {"np.argsort(axis_last).tolist()": "axis_last"},
        "top_k_v2-largest_axis1-int64-static-rank5-distinct",
        SHAPE,
    ),
    Mutant(
        "top_k-largest_unread",
        {'attrs.get("largest", True)': "True"},
        "top_k_v2-smallest_unsorted_axis1-fp32-static-ones-distinct",
        VALUES,
    ),
    # Sorted values are right for sorted=false too, so ignoring it is no mistake. These two are.
    Mutant(
        "top_k-unsorted_declined",
        {
            "others = ctx": 'if not attrs.get("sorted", True):\n'
            '        raise Unsupported("unsorted")\n'
            "    others = ctx"
        },
        "top_k_v2-k1_largest_unsorted_minus1-fp16-static-rank0-distinct",
        "unsupported: unsorted",
    ),
    Mutant(
        "top_k-never_sorted",
        {
            "tensor = ctx.reshape(tensor,": "backward = ctx.slice(tensor, [0, k - 1], list(tensor.shape))\n"
            "            backward.stride = (1, -1)\n"
            "            tensor = ctx.reshape(backward.get_output(0),"
        },
        "top_k_v2-largest_minus1-fp32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "top_k-k_tensor_unread",
        {'if "K" in inputs:': "if False:"},
        "top_k-k_tensor_scalar-fp32-static-odd-distinct",
        SHAPE,
    ),
    Mutant(
        "top_k-int32_indices",
        {"restore(indices), ctx.features.index_dtype": 'restore(indices), "int32"'},
        "top_k-default-fp32-static-rank4-distinct",
        "fail: Indices has dtype int32",
    ),
    Mutant(
        "top_k-k_cut_to_3840",
        {'raise Unsupported(f"TopK takes no k above {MAX_K}")': "k = MAX_K"},
        "top_k-k_above_max-fp32-static-odd-distinct",
        SHAPE,
    ),
    Mutant(
        "top_k-k_tensor_may_pass_3840",
        {
            '(ctx.value_ranges["K"][1][0] if "K" in inputs else k)': '(1 if "K" in inputs else k)',
            "isinstance(length, int)": "False",
        },
        "top_k-k_above_max_tensor-fp32-static-odd.max-distinct",
        "error: TensorRT .*(TopK|3840)",
    ),
    Mutant(
        "top_k-k_tensor_may_be_zero",
        {'ctx.compute("LESS", 0, k)': 'ctx.compute("LESS", 0, k) is not False'},
        "top_k-invalid-fp32-static-k_tensor_zero.min-distinct",
        ACCEPTED,
    ),
    Mutant(
        "top_k-k_tensor_baked_at_max",
        {'ctx.cast(ctx.reshape(inputs["K"], [1]), ctx.features.index_dtype)': 'ctx.value_ranges["K"][1][0]'},
        "top_k-k_tensor-fp16-static-odd.opt-distinct",
        SHAPE,
    ),
    Mutant(
        "top_k-smallest_by_negation",
        {
            _CHOICE: 'bare_top_k(ctx, ctx.elementwise("SUB", ctx.scalar_like(0, rows), rows), k, True)\n'
            '    values = ctx.elementwise("SUB", ctx.scalar_like(0, values), values)'
        },
        "top_k_v2-k2_smallest_minus1_k_tensor-int32-dynamic-rank1.opt-extremes",
        VALUES,
    ),
    Mutant(
        "top_k-fp16_allowed_in_repair",
        {"ctx.needs_fp32 = True # In fp16": "# In fp16"},
        "top_k-default-mixed-static-model-bits",
        VALUES,
    ),
    Mutant(
        "top_k-k_tensor_forgets_the_axis",
        {_AXIS: f'-1 if "K" in inputs else {_AXIS}'},
        "top_k_v2-k1_largest_axis2_k_tensor-int32-static-rank5-distinct",
        SHAPE,
    ),
    Mutant(
        "top_k-k_3840_declined",
        {"> MAX_K": ">= MAX_K"},
        "top_k-k_max-fp32-static-odd-distinct",
        "unsupported: .*3840",
    ),
    Mutant(
        "top_k-k_of_whole_axis_rejected",
        {'ctx.compute("SUB", k, 1)': "k"},
        "top_k-k1-fp16-static-rank0-distinct",
        REJECTED,
    ),
    Mutant(
        "top_k-rank_1_left_as_it_is",
        {
            "largest = attrs": "if len(x.shape) == 1:\n"
            "        layer = ctx.network.add_topk(x, ctx.trt.TopKOperation.MAX, k, 1)\n"
            '        return {"Out": layer.get_output(0), "Indices": layer.get_output(1)}\n'
            "    largest = attrs"
        },
        "top_k-k1-fp32-static-rank1-distinct",
        "error: TensorRT .*(at least 2 dimensions|rank 2 or more)",
    ),
    Mutant(
        "top_k-integers_through_float",
        {
            _CHOICE: 'repaired_top_k(ctx, ctx.cast(rows, "float32"), k, largest)\n'
            "    values = ctx.cast(values, ctx.dtype(x))"
        },
        "top_k-k1-int32-static-rank0-large",
        VALUES,
    ),
    Mutant(
        "top_k-ranked_in_fp16",
        _ranked_by('ctx.cast(rows, "float16")'),
        "top_k-k2-fp32-static-odd-bits",
        VALUES,
    ),
    Mutant(
        "top_k-bare_with_infinities",
        {_CHOICE: "bare_top_k(ctx, rows, k, largest)"},
        "top_k-k_all-mixed-static-ones_rank5-bits",
        r"fail: Indices\[.*\] is -1",
    ),
    Mutant(
        "top_k-bare_with_nan",
        {_CHOICE: "bare_top_k(ctx, rows, k, largest)"},
        "top_k-k2-fp32-static-odd-nan",
        VALUES + " -?nan",
    ),
    Mutant(
        "top_k-nan_ties_with_infinity",
        _ranked_by('ctx.elementwise("MIN", rows, ctx.scalar_like(np.inf, rows))'),
        "top_k-default-mixed-static-model-bits",
        VALUES + " -?nan",
    ),
    Mutant(
        "top_k-nan_ties_with_the_largest_float",
        {
            "= bare_top_k(ctx, keys, k": '= bare_top_k(ctx, ctx.elementwise("MIN", keys, '
            "ctx.scalar_like(3.4028235e38, keys)), k"
        },
        "top_k-k2-fp32-static-odd-extremes",
        VALUES,
    ),
    Mutant(
        "top_k-indices_valid_but_repeated",
        {_CHOICE: _CHOICE + _FIRST_MATCH},
        "top_k-k2-fp32-static-odd-ties",
        r"fail: Indices\[",
    ),
]

_PADDED_AXIS = "axis = ctx.axis(layout.index(name), x)"
_SIZES = "sizes = ctx.sizes(x)"
_FILL = 'ctx.constant(fill_value(attrs["value"], dtype), dtype)'
_REFLECT_CHECK = 'ctx.compute("LESS", widest, sizes[axis])'
PAD3D = [
    Mutant(
        "pad3d-data_format_unread",
        {_PADDED_AXIS: 'axis = ctx.axis("NCDHW".index(name), x)'},
        "pad3d-constant_ndhwc_fill_tenth-fp32-static-odd-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-no_circular",
        {', "circular": "WRAP"': ""},
        "pad3d-circular_ncdhw-fp32-static-height_only_single-distinct",
        REJECTED + ".*circular",
    ),
    Mutant(
        "pad3d-circular_as_replicate",
        {'"WRAP"': '"CLAMP"'},
        "pad3d-circular_ncdhw_fill_large-bf16-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-w_pads_swapped",
        {_SIZES: f"pads[:2] = pads[1], pads[0]\n    {_SIZES}"},
        "pad3d-replicate_ncdhw_fill0-fp32-static-crop_long-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-pads_start_at_d",
        {'zip("WHD"': 'zip("DHW"'},
        "pad3d-constant_ncdhw-fp32-static-wide-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-reflect_off_by_one",
        {'"SUB", 0, before': '"SUB", int(mode == "reflect" and before != 0), before'},
        "pad3d-reflect_ncdhw_fill_nan-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-reflect_pads_unchecked",
        {_REFLECT_CHECK: "True"},
        "pad3d-invalid-fp32-static-reflect_w-distinct",
        ACCEPTED,
    ),
    Mutant(
        "pad3d-reflect_pad_may_equal_size",
        {_REFLECT_CHECK: 'ctx.compute("LESS", ctx.compute("SUB", widest, 1), sizes[axis])'},
        "pad3d-invalid-fp32-static-reflect_h-distinct",
        ACCEPTED,
    ),
    Mutant(
        "pad3d-reflect_checked_only_at_build",
        {_REFLECT_CHECK: f"{_REFLECT_CHECK} is not False"},
        "pad3d-invalid-fp32-dynamic-reflect_shrunk.min-distinct",
        ACCEPTED,
    ),
    Mutant(
        "pad3d-negative_pads_ignored",
        {'list(attrs["paddings"])': '[max(pad, 0) for pad in attrs["paddings"]]'},
        "pad3d-constant_ncdhw-fp32-static-crop_long-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-paddings_tensor_unread",
        {'"Paddings" not in inputs': "True"},
        "pad3d-constant_ncdhw_fill0_paddings_tensor-fp32-static-square.opt-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-zero_fill_left_out",
        {'if mode == "constant":': 'if mode == "constant" and attrs["value"] != 0:'},
        "pad3d-constant_ncdhw_fill_negzero-bf16-static-odd-distinct",
        VALUES + " -0",
    ),
    Mutant(
        "pad3d-reflect_checks_one_side",
        {'ctx.compute("MAX", before, after)': "before"},
        "pad3d-invalid-fp32-static-reflect_h-distinct",
        ACCEPTED,
    ),
    Mutant(
        "pad3d-fill_a_float32",
        {"int(value)": "int(np.float32(value))"},
        "pad3d-constant_ncdhw_fill_large-int32-static-crop_square-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-attribute_beats_tensor",
        {'"Paddings" not in inputs': 'any(attrs["paddings"]) or "Paddings" not in inputs'},
        "pad3d-constant_ncdhw_fill0_paddings_tensor-fp32-static-square.opt-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-value_unread",
        {_FILL: "ctx.constant(0, dtype)"},
        "pad3d-constant_ncdhw_fill_large-bf16-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-integer_fill_rounded",
        {"int(value)": "round(value)"},
        "pad3d-constant_ncdhw-int32-static-model-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-fill_in_fp16",
        {"np.float32(value)": "np.float16(value)"},
        "pad3d-constant_ncdhw_fill_above_int32-fp32-static-crop_long-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-float_fill_for_integers",
        {_FILL: 'ctx.constant(attrs["value"], "float32")'},
        "pad3d-constant_ncdhw-int32-static-model-distinct",
        "error: TensorRT .*Slice",
    ),
    Mutant(
        "pad3d-int32_fill_for_int64",
        {_FILL: f'ctx.cast(ctx.cast({_FILL}, "int32"), dtype)'},
        "pad3d-constant_ncdhw_fill_above_int32-bf16-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "pad3d-shape_baked_at_opt",
        # A context holds only the ends of the profile, so this reads opt from the caller.
        {_SIZES: 'import sys\n    sizes = list(sys._getframe(1).f_locals["spec"].inputs["X"].shapes.opt)'},
        "pad3d-replicate_ncdhw_fill_nan_paddings_tensor-int32-dynamic-odd.min-distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-shape_baked_at_max",
        {_SIZES: 'sizes = list(ctx.shape_ranges["X"][1])'},
        "pad3d-replicate_ncdhw_fill_nan_paddings_tensor-int32-dynamic-odd.opt-distinct",
        SHAPE,
    ),
]

_AXES = 'attrs["axes"] or range(ctx.rank(x))'
SQUEEZE2 = [
    Mutant(
        "squeeze2-empty_axes_rejected",
        {"listed = {": 'ctx.require(len(attrs["axes"]), "no axes")\n    listed = {'},
        "squeeze2-all-fp32-static-every_ones_rank1-distinct",
        REJECTED,
    ),
    Mutant(
        "squeeze2-empty_axes_keep_all",
        {_AXES: 'attrs["axes"]'},
        "squeeze2-all-fp32-static-every_ones_rank1-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-axis_0_is_falsy",
        {_AXES: '(attrs["axes"] if any(attrs["axes"]) else range(5))'},
        "squeeze2-all-fp16-static-long_axis2_rank6-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-axes_unread",
        {_AXES: "range(ctx.rank(x))"},
        "squeeze2-listed-fp32-static-ones-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-drops_axes_of_any_size",
        {" or not smallest[axis] <= 1 <= largest[axis]": " "},
        "squeeze2-all-bf16-static-more-distinct",
        "error: TensorRT .*Shuffle",
    ),
    Mutant(
        "squeeze2-negative_axes_ignored",
        {"ctx.axis(axis, x)": "axis", "min(listed, default=0)": "0"},
        "squeeze2-negative-fp32-static-square-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-axes_wrap_around",
        {"ctx.axis(axis, x)": "axis % 5"},
        "squeeze2-invalid-fp32-static-axis_above-distinct",
        ACCEPTED,
    ),
    Mutant(
        "squeeze2-repeated_axes_cancel",
        {"axis not in listed": 'not sum(ctx.axis(each, x) == axis for each in attrs["axes"]) % 2'},
        "squeeze2-several-fp32-static-rank2-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-integers_through_float",
        {"ctx.reshape(x, kept)": 'ctx.cast(ctx.reshape(ctx.cast(x, "float32"), kept), ctx.dtype(x))'},
        "squeeze2-listed-int32-static-rank5-bits",
        VALUES,
    ),
    Mutant(
        "squeeze2-never_rank_0",
        {"(x, kept)": "(x, kept or [1])"},
        "squeeze2-all-fp32-static-every_ones_rank1-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-dynamic_axes_always_kept",
        {"not smallest[axis] <= 1 <= largest[axis]": "size != 1"},
        "squeeze2-sometimes_one-fp32-dynamic-odd.min-distinct",
        SHAPE,
    ),
    Mutant(
        "squeeze2-zero_copies_an_axis",
        {
            'return {"Out": ctx.reshape(x, kept)}': "layer = ctx.network.add_shuffle(x)\n"
            "    layer.set_input(1, ctx.pack(kept))\n"
            '    return {"Out": layer.get_output(0)}'
        },
        "squeeze2-listed-fp32-dynamic-empty_axis.min-distinct",
        SHAPE + "|error: TensorRT .*Shuffle",
    ),
]

MUTANTS = DROPOUT + TOP_K + PAD3D + SQUEEZE2

IMPLICIT_BATCH_MUTANTS = [
    Mutant(
        "top_k-batch_axis_taken_for_axis_1",
        {"ctx.require_visible(axis)": "axis = max(axis, 0)"},
        "top_k_v2-largest_axis0-fp32-implicit-odd_batch_axis",
        SHAPE,
    ),
    Mutant(
        "top_k-axis_not_shifted",
        {"ctx.require_visible(axis)": "axis = min(axis + 1, len(x.shape) - 1)"},
        "top_k_v2 fp32 implicit axis1 distinct",
        f"{SHAPE}|{REJECTED}",
    ),
    Mutant(
        "squeeze2-batch_axis_kept",
        {"ctx.require_visible(min(listed, default=0))": "pass"},
        "-first- fp32 implicit",
        SHAPE,
    ),
    Mutant(
        "squeeze2-axes_not_shifted",
        {"ctx.axis(axis, x)": "axis % ctx.rank(x)"},
        "-falling-fp32-implicit distinct",
        SHAPE,
    ),
    Mutant(
        "pad3d-axes_not_shifted",
        {_PADDED_AXIS: "axis = layout.index(name)"},
        "replicate implicit distinct",
        SHAPE,
    ),
]
