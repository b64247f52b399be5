"""TensorRT 8.5 has no Normalization layer. In fp16 the squares would overflow from 256 on."""

import numpy as np

from converters.context import Context
from converters.extents import Extent, shape_of
from converters.moving import reshaped
from converters.ops.normalization import scaled_and_shifted, standardized
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, Term, widened
from converters.versions import Tensor


@converter("group_norm")
def group_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, groups, layout = inputs["X"], attrs["groups"], attrs["data_layout"]
    ctx.require(ctx.rank(x) >= 2, f"X must have rank 2 or more, not {ctx.rank(x)}")
    ctx.require(layout in ("NCHW", "NHWC"), f"unknown data_layout {layout!r}")
    ctx.require(groups > 0, f"groups must be positive, not {groups}")
    axis = ctx.axis(1 if layout == "NCHW" else -1, x)
    channels = shape_of(ctx, x)[axis]
    channels.require_above(groups - 1, "each group must have a channel")
    (channels % groups).require_equal(0, "groups must divide the channels")
    return _normalized(ctx, inputs, attrs, axis, [Extent(ctx, groups), channels // groups])


@converter("instance_norm")
def instance_norm(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    ctx.require(2 <= ctx.rank(x) <= 5, f"X must have rank 2 to 5, not {ctx.rank(x)}")
    axis = ctx.axis(1, x)
    return _normalized(ctx, inputs, attrs, axis, [shape_of(ctx, x)[axis], Extent(ctx, 1)])


def _normalized(
    ctx: Context, inputs: Inputs, attrs: Attrs, axis: int, split: list[Extent]
) -> dict[str, Tensor]:
    """`split` is the number of groups and their size, which take the place of the channel axis."""
    x, epsilon = inputs["X"], float(np.float32(attrs["epsilon"]))
    ctx.require_dtype(x, *FLOATS)
    shape = shape_of(ctx, x)
    in_groups = [*shape[:axis], *split, *shape[axis + 1 :]]
    within = [each for each in range(ctx.axis(1, x), len(in_groups)) if each != axis]

    def formula(wide: Term) -> Term:
        standard = standardized(Term(ctx, reshaped(ctx, wide.tensor, in_groups)), within, epsilon)
        whole = Term(ctx, reshaped(ctx, standard.tensor, shape))
        return scaled_and_shifted(whole, axis, inputs.get("Scale"), inputs.get("Bias"))

    return {"Y": widened(formula, Term(ctx, x)).tensor}
