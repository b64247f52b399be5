"""Mistakes in the converters of the detection ops that no change of an attribute stands for."""

from tests.converters.mutants import VALUES, Mutant

_SURVIVES = "fail: Index.* neither suppressed nor cut off"
_LACKS = "fail: label and Index that Out lacks"
_WRAPPED = 'grid - (grid * 0.5).unary("ROUND") * 2'
_FLOORED = 'spans.unary("FLOOR") + 1'
MUTANTS = [
    Mutant(
        "nms-flipped_boxes_turned_round",
        {'high.binary("LESS", low).select(low, high if attrs["normalized"] else high + 1)': "high"},
        "multiclass_nms3-minus2-fp32-static-odd-flipped",
        _LACKS,
    ),
    Mutant(
        "nms-scores_in_fp16",
        {'Term(ctx, inputs["Scores"]),': 'Term(ctx, inputs["Scores"]).cast("float16").cast("float32"),'},
        "multiclass_nms3-minus2-fp32-static-odd-adjacent",
        "fail",
    ),
    Mutant(
        "nms-every_box_a_candidate",
        {'_at_most(count.size, attrs["nms_top_k"])': "min(count.size, 3000)"},
        "multiclass_nms3-best_of_many",
        _SURVIVES,
    ),
    Mutant(
        "grid_sampler-repeated_in_the_place_of_reflected",
        {'abs(grid + 1 - ((grid + 1) * 0.25).unary("ROUND") * 4) - 1': _WRAPPED},
        "grid_sampler- reflection volume far",
        r"fail: Output\[",
    ),
    Mutant(
        "roi_align-one_sample_more_at_a_whole_number",
        {'lengths.binary("GREATER", nearest * bins).select(nearest + 1, nearest)': _FLOORED},
        "roi_align-default-fp32-static-odd-whole",
        VALUES,
    ),
    Mutant(
        "roi_align-no_sample_is_outside",
        {"is_outside.select(weights.like(0), weights)": "weights"},
        "roi_align-default-fp32-static-odd-distinct",
        VALUES,
    ),
    Mutant(
        "roi_align-at_most_two_samples",
        {'divisors = counts.binary("MAX", 1)': "counts = divisors = counts.clamp(1, 2)"},
        "roi_align-default-fp32-static-odd-distinct",
        VALUES,
    ),
]
