"""A model's int64 tensors as int32, which is how TensorRT 8 is given them."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from conformance.cases.case import EngineSpec
from reference.dtypes import CODE_OF, Array, Tensors


def narrowed(spec: EngineSpec) -> EngineSpec:
    inputs = {
        name: replace(each, dtype="int32", weights=each.weights and functools.partial(_weights, each.weights))
        for name, each in spec.inputs.items()
        if each.dtype == "int64"
    }
    wide = [
        name for name, value in spec.attrs.items() if name.endswith("dtype") and value == CODE_OF["int64"]
    ]
    return replace(
        spec,
        attrs={**spec.attrs, **dict.fromkeys(wide, CODE_OF["int32"])},
        inputs={**spec.inputs, **inputs},
        steps=tuple(step._replace(spec=narrowed(step.spec)) for step in spec.steps),
    )


def _weights(wide: Callable[[int], Array], seed: int) -> Array:
    return wide(seed).astype(np.int32)


def narrowed_inputs(inputs: Tensors) -> Tensors:
    """A value that int32 cannot hold is cut, and so shows in the outputs."""
    return {name: each.astype(np.int32) if each.dtype == np.int64 else each for name, each in inputs.items()}
