"""A profile: the shapes, or a shape input's values, that an engine takes beyond those of one case."""

from collections.abc import Mapping
from dataclasses import replace

from conformance.cases.case import EngineSpec, InputSpec, Range, ShapeMode
from reference.dtypes import Tensors

Profile = Mapping[str, Range]


def of(spec: EngineSpec, inputs: Tensors) -> dict[str, Range]:
    """What `widened` needs to turn an engine that fits these inputs into `spec`."""
    fitting = EngineSpec.fitting(spec.op, spec.attrs, inputs, spec.shape_mode)
    return {
        slot: each.values or each.shapes
        for slot, each in spec.inputs.items()
        if not each.weights and replace(each, recipe=None) != fitting.inputs[slot]
    }


def widened(fitting: EngineSpec, profile: Profile) -> EngineSpec:
    """An axis is dynamic where its min and max differ. Raises ValueError if the inputs lie outside."""
    inputs = dict(fitting.inputs)
    for slot, span in profile.items():
        if slot not in inputs:
            raise ValueError(f"the profile names {slot!r}, which is not an input")
        if inputs[slot].weights:
            raise ValueError(f"the profile names {slot!r}, which is built into the engine")
        inputs[slot] = _widened(slot, inputs[slot], span, fitting.shape_mode)
    return replace(fitting, inputs=inputs)


def _widened(slot: str, spec: InputSpec, span: Range, shape_mode: ShapeMode) -> InputSpec:
    own = (spec.values or spec.shapes).opt
    if any(len(point) != len(own) for point in span):
        raise ValueError(f"each point of the profile of {slot} needs {len(own)} numbers")
    for actual, low, opt, high in zip(own, *span, strict=True):
        if not (low <= actual <= high and low <= opt <= high):
            raise ValueError(f"the profile of {slot} must be [min, opt, max], and hold {list(own)}")
    if spec.values:
        return replace(spec, values=span)
    if not all(0 <= size < 2**31 for size in span.low + span.high):
        raise ValueError(f"the profile of {slot} has a size outside [0, 2^31)")
    varies = [low != high for low, high in zip(span.low, span.high, strict=True)]
    if any(varies[{"static": 0, "implicit": 1, "dynamic": len(own)}[shape_mode] :]):
        raise ValueError(f"the profile of {slot} varies an axis that shape_mode {shape_mode!r} fixes")
    is_dynamic = shape_mode == "dynamic"
    dims = tuple(-1 if free and is_dynamic else size for free, size in zip(varies, span.opt, strict=True))
    return replace(spec, dims=dims, shapes=span)
