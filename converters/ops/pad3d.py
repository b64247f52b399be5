import numpy as np

from converters.context import Context, Size
from converters.moving import bordered
from converters.registry import Attrs, Inputs, converter
from converters.terms import NUMBERS
from converters.versions import Tensor
from reference.errors import InvalidInput

SAMPLE_MODES = {"constant": "FILL", "reflect": "REFLECT", "replicate": "CLAMP", "circular": "WRAP"}


@converter("pad3d")
def pad3d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    x, mode, layout = inputs["X"], attrs["mode"], attrs["data_format"]
    dtype = ctx.require_dtype(x, *NUMBERS)
    ctx.require(ctx.rank(x) == 5, f"X must have rank 5, not {ctx.rank(x)}")
    ctx.require(mode in SAMPLE_MODES, f"unknown mode {mode!r}")
    ctx.require(layout in ("NCDHW", "NDHWC"), f"unknown data_format {layout!r}")
    pads = _pads(ctx, inputs, attrs)

    sizes = ctx.sizes(x)
    starts: list[Size] = [0] * len(sizes)
    for name, before, after in zip("WHD", pads[::2], pads[1::2], strict=True):
        axis = ctx.axis(layout.index(name), x)
        if mode != "constant":
            ctx.require(ctx.compute("LESS", 0, sizes[axis]), f"{mode} cannot pad an empty {name}")
        if mode == "reflect":
            widest = ctx.compute("MAX", before, after)
            ctx.require(ctx.compute("LESS", widest, sizes[axis]), f"reflect pads must be below {name}")
        starts[axis] = ctx.compute("SUB", 0, before)
        sizes[axis] = ctx.compute("SUM", sizes[axis], ctx.compute("SUM", before, after))
        ctx.require(ctx.compute("LESS", -1, sizes[axis]), f"the pads crop more than all of {name}")

    if mode == "constant" and ctx.implicit_batch:
        # Here Slice takes no fill value. A border of it, replicated, comes to the same.
        for axis in [ctx.axis(layout.index(name), x) for name in "WHD"]:
            x, starts[axis] = bordered(ctx, x, axis, fill_value(attrs["value"], dtype)), starts[axis] + 1
        mode = "replicate"
    layer = ctx.slice(x, starts, sizes)
    layer.mode = getattr(ctx.trt.SampleMode, SAMPLE_MODES[mode])
    if mode == "constant":
        layer.set_input(4, ctx.constant(fill_value(attrs["value"], dtype), dtype))
    return {"Out": layer.get_output(0)}


def _pads(ctx: Context, inputs: Inputs, attrs: Attrs) -> list[Size]:
    if "Paddings" not in inputs:
        ctx.require(len(attrs["paddings"]) == 6, f"paddings must hold 6 numbers: {attrs['paddings']}")
        return list(attrs["paddings"])
    tensor = inputs["Paddings"]
    ctx.require_dtype(tensor, "int32", "int64")
    ctx.require(tuple(tensor.shape) == (6,), f"Paddings must have shape [6], not {tensor.shape}")
    return ctx.unpack(tensor)


def fill_value(value: float, dtype: str) -> float:
    if not dtype.startswith("int"):
        with np.errstate(over="ignore"):
            return float(np.float32(value))
    if not np.iinfo(dtype).min <= value <= np.iinfo(dtype).max:
        raise InvalidInput(f"value {value} is outside {dtype}")
    return int(value)
