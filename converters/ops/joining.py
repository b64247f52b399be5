from collections.abc import Sequence

from converters.context import Context
from converters.extents import Extent, fixed_axis, overridden, shape_of, total
from converters.moving import joined, reshaped, window
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor


@converter("concat")
def concat(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    parts = inputs["X"]
    axis = _own_axis(ctx, inputs, attrs, parts[0])
    _require_alike(ctx, parts, free_axis=axis)
    ctx.require_visible(axis)
    return {"Out": joined(ctx, parts, axis)}


@converter("stack")
def stack(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    parts, rank = inputs["X"], ctx.rank(inputs["X"][0]) + 1
    ctx.require(-rank <= attrs["axis"] < rank, f"axis {attrs['axis']} is out of range for rank {rank}")
    _require_alike(ctx, parts)
    axis = attrs["axis"] % rank - ctx.implicit_batch
    ctx.require_visible(axis)
    shape = shape_of(ctx, parts[0])
    shape.insert(axis, Extent(ctx, 1))
    return {"Y": joined(ctx, [ctx.unrounded(reshaped(ctx, part, shape)) for part in parts], axis)}


def _require_alike(ctx: Context, parts: Sequence[Tensor], free_axis: int | None = None) -> None:
    first = shape_of(ctx, parts[0])
    for part in parts[1:]:
        ctx.require_dtype(part, ctx.dtype(parts[0]))
        ctx.require(len(part.shape) == len(first), "the inputs must have one rank")
        for axis, size in enumerate(shape_of(ctx, part)):
            if axis != free_axis:
                size.require_equal(first[axis], f"the inputs differ on axis {axis + ctx.implicit_batch}")


@converter("split")
def split(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x = inputs["X"]
    axis = _own_axis(ctx, inputs, attrs, x)
    ctx.require_visible(axis)
    shape = shape_of(ctx, x)
    sections = overridden(ctx, inputs, ["SectionsTensorList"], attrs["sections"])
    ctx.require(len(sections) == len(attrs["sections"]), "each section needs one tensor")
    if sections:
        sections = _with_rest(ctx, sections, shape[axis])
    else:
        ctx.require(attrs["num"] > 0, "there must be sections, or a num above 0")
        (shape[axis] // attrs["num"] * attrs["num"]).require_equal(shape[axis], "num must divide the axis")
        sections = [shape[axis] // attrs["num"]] * attrs["num"]
    start, pieces = Extent(ctx, 0), []
    for size in sections:
        pieces.append(window(ctx, x, [*shape[:axis], size, *shape[axis + 1 :]], {axis: start}))
        start += size
    return {"Out": list(map(ctx.unrounded, pieces))}


def _with_rest(ctx: Context, sections: list[Extent], length: Extent) -> list[Extent]:
    for size in sections:
        size.require_above(-2, "a section must be -1 or more")
    rest = length - total(ctx, (size.at_least(0) for size in sections))
    open_count = total(ctx, (size.is_negative() for size in sections))
    rest.at_most(1).require_equal(open_count, "the sections must fill the axis, or leave some for one -1")
    return [size.at_least(0) + size.is_negative() * rest for size in sections]


def _own_axis(ctx: Context, inputs: Inputs, attrs: Attrs, x: Tensor) -> int:
    ctx.require(ctx.rank(x) > 0, "a 0-D tensor has no axis to join or cut")
    return ctx.axis(fixed_axis(ctx, inputs, attrs["axis"]), x)
