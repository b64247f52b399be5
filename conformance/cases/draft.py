"""A case with everything spelled out, in a form that is easy to vary."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from conformance.cases import profiles
from conformance.cases.case import Case, EngineSpec, ShapeMode
from reference.catalogue import catalogue
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Unsupported
from reference.slots import slot_of

Place = tuple[str, int]
"""An input and one of its axes."""


@dataclass(frozen=True, eq=False)
class Draft:
    """Its op has a reference."""

    op: str
    attrs: Mapping[str, Any]
    inputs: Tensors
    shape_mode: ShapeMode = "static"
    fp16_inside: bool = False
    profile: profiles.Profile = field(default_factory=dict)

    @classmethod
    def of(cls, case: Case, seed: int) -> "Draft":
        spec, inputs = case.engine, case.inputs(seed)
        return cls(spec.op, spec.attrs, inputs, spec.shape_mode, spec.fp16_inside, profiles.of(spec, inputs))

    def case(self, case_id: str) -> Case:
        spec = EngineSpec.fitting(self.op, self.attrs, self.inputs, self.shape_mode, self.fp16_inside)
        return Case(case_id, profiles.widened(spec, self.profile), self.inputs)

    def feeds_shape(self, slot: str) -> bool:
        return slot_of(slot) in catalogue()[self.op].shape_inputs

    def is_weight(self, slot: str) -> bool:
        return slot_of(slot) in catalogue()[self.op].weight_inputs

    def tied_to(self, slot: str, axis: int) -> list[list[Place]]:
        """Guesses at the axes that must keep the size of this one, itself included. Each may be wrong.

        They are those that broadcast with it, those in the same place, all of its size, and itself alone.
        """
        shapes = {name: array.shape for name, array in self.inputs.items() if not self.feeds_shape(name)}
        size, from_end = shapes[slot][axis], len(shapes[slot]) - axis
        alike = [
            (name, at) for name, shape in shapes.items() for at, each in enumerate(shape) if each == size
        ]
        guesses = [
            [(name, at) for name, at in alike if len(shapes[name]) - at == from_end],
            [(name, at) for name, at in alike if at == axis],
            [(name, at) for name, at in alike if name != slot or at == axis],
            [(slot, axis)],
        ]
        return [guess for turn, guess in enumerate(guesses) if guess not in guesses[:turn]]

    def point(self, slot: str) -> tuple[int, ...]:
        """Where an input lies in its profile."""
        array = self.inputs[slot]
        return tuple(array.ravel().tolist()) if self.feeds_shape(slot) else array.shape

    @functools.cached_property
    def objection(self) -> InvalidInput | Unsupported | None:
        """Why the reference gives no outputs."""
        try:
            catalogue()[self.op](self.inputs, self.attrs)
        except (InvalidInput, Unsupported) as objection:
            return objection
        return None

    @functools.cached_property
    def invalid_corners(self) -> int:
        """At how many of the profile's min, opt and max the reference objects. TensorRT checks all three."""
        corners = (self._at(corner) for corner in range(3)) if self.profile else [self] * 3
        return sum(each.objection is not None for each in corners)

    def _at(self, corner: int) -> "Draft":
        inputs = dict(self.inputs)
        for slot, span in self.profile.items():
            array = inputs[slot]
            if self.feeds_shape(slot):
                inputs[slot] = np.array(span[corner], array.dtype).reshape(array.shape)
            else:
                inputs[slot] = np.zeros(span[corner], array.dtype)
        return replace(self, inputs=inputs, profile={})
