"""Runs the references through a model, for the values that each op really gets."""

import functools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from conformance.cases.data import Draw, Recipe
from conformance.execution.worker import deadline
from conformance.models.drawing import maker_of, repeating
from conformance.models.graph import Value
from conformance.models.inference import REJECTIONS
from conformance.models.quantized import DEQUANTIZE, QUANTIZE
from conformance.models.trace import SECONDS_AN_OP, Instance, Trace
from reference.catalogue import catalogue
from reference.dtypes import DTYPES, FLOATS, Array, Tensors, is_float
from reference.sizes import TooLarge
from reports.errors import UsageError
from reports.wording import one_line

IN_RANGE = (0.3, 3.0)
"""Of the root mean square of an activation, where the weights are drawn."""


@dataclass(frozen=True)
class Stored(Mapping[str, Array]):
    """Tensors on disk, so that a case can go to its worker without them."""

    files: Mapping[str, tuple[Path, str]]
    """Each one's file, and the dtype to give it."""

    def __getitem__(self, name: str) -> Array:
        path, dtype = self.files[name]
        with np.errstate(over="ignore"):
            return np.asarray(_loaded(path).astype(DTYPES[dtype], copy=False))

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def at_any_seed(self, name: str, seed: int) -> Array:
        return np.array(self[name])


def _loaded(path: Path) -> Array:
    """A .npy file knows bfloat16 only as two bytes."""
    array: Array = np.load(path, mmap_mode="r")
    return array.view(DTYPES["bfloat16"]) if array.dtype.kind == "V" else array


class Activations:
    """What is not given is drawn: weights, inputs, and the outputs of ops that have no reference."""

    def __init__(self, trace: Trace, point: str, given: Tensors, folder: Path, seed: int) -> None:
        self._place, self._folder, self._seed = trace.points.index(point), folder, seed
        self._held: set[str] = set()
        uses = [(each, name) for each in trace.instances if not each.declined for name in each.inputs]
        uses.sort(key=lambda use: bool(maker_of(use[0].node.op, use[1])))
        self._uses = {instance.inputs[name].name: (instance, name) for instance, name in uses}
        """Of each tensor, one that says how to draw it, if any does."""
        for name, array in given.items():
            self._keep(name, array)
        for instance in (each for each in trace.instances if not each.declined):
            print(one_line(instance.node.label), flush=True)
            with deadline(SECONDS_AN_OP):
                self._run(instance)

    def __getitem__(self, value: Value) -> Array:
        if value.name not in self._held:
            self._keep(value.name, self._drawn(value))
        return np.asarray(_loaded(self._path(value.name)))

    def __contains__(self, name: str) -> bool:
        return name in self._held

    def stored(self, values: Mapping[str, Value], dtypes: Mapping[str, str]) -> Stored:
        for each in values.values():
            self[each]
        return Stored({name: (self._path(each.name), dtypes[name]) for name, each in values.items()})

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.npy"

    def _keep(self, name: str, array: Array) -> None:
        self._path(name).unlink(missing_ok=True)  # An array may still map it.
        np.save(self._path(name), array)
        self._held.add(name)

    def _run(self, instance: Instance) -> None:
        op, values = catalogue()[instance.node.op], instance.inputs
        fresh = [name for name, each in values.items() if each.is_constant and each.name not in self._held]
        if op.name in (QUANTIZE, DEQUANTIZE) and "Scale" in fresh:
            self._calibrate(values, are_weights="X" in fresh and op.name == DEQUANTIZE)
            fresh = []
        inputs = {name: self[each] for name, each in values.items()}
        try:
            outputs = op(inputs, instance.attrs)
            spread = _spread(next(iter(outputs.values())))
            if fresh and not instance.is_constant and 0 < spread < math.inf and not _is_in_range(spread):
                weights = inputs[fresh[0]]
                scaled = {
                    **inputs,
                    fresh[0]: (weights * 2.0 ** -round(math.log2(spread))).astype(weights.dtype),
                }
                if _is_in_range(_spread(next(iter((tamed := op(scaled, instance.attrs)).values())))):
                    outputs = tamed
                    self._keep(values[fresh[0]].name, scaled[fresh[0]])
        except (*REJECTIONS, TooLarge) as fault:
            raise UsageError(
                one_line(f"{instance.node.label} does not take the values that reach it: {fault}")
            ) from fault
        for name, value in instance.outputs.items():
            self._keep(value.name, outputs[name].reshape(outputs[name].shape or value.shapes[0]))

    def _calibrate(self, values: Mapping[str, Value], are_weights: bool) -> None:
        """A drawn scale covers its tensor. Drawn weights are levels, whose scale keeps a sum near 1."""
        x, scale = values["X"], values["Scale"]
        if are_weights:
            levels = Recipe("int32", _levels).drawn("", x.shapes[0], f"{self._seed} {x.name}", {})
            self._keep(x.name, levels.astype(DTYPES[x.type.dtype]))
        terms = math.prod(x.shapes[0]) / math.prod(scale.shapes[0])
        reach = 2 / math.sqrt(terms) if are_weights else float(abs(self[x]).max(initial=2**-10))
        self._keep(scale.name, np.full(scale.shapes[0], reach, DTYPES[scale.type.dtype]))

    def _drawn(self, value: Value) -> Array:
        shape, dtype = value.shapes[self._place], value.type.dtype
        if value.data:
            return value.data[self._place]
        instance, name = self._uses[value.name]
        make, key = maker_of(instance.node.op, name), f"{self._seed} {value.name}"
        shapes = {"": shape, **{slot: each.shapes[self._place] for slot, each in instance.inputs.items()}}
        suited = Recipe(dtype, make or _few, catalogue()[instance.node.op].with_defaults(instance.attrs))
        if dtype not in FLOATS:
            return suited.drawn("distinct", shape, key, shapes)
        # A record's data shows whether the tensor has to be positive, as a variance has, or zero.
        sample = suited.drawn("distinct", (64,), key, shapes)
        is_positive = (sample > 0).all() if make else not value.is_constant and len(shape) < 3
        ordinary = Recipe("float32", functools.partial(repeating, _near_one)).drawn("", shape, key, {})
        if is_positive or not value.is_constant:
            return np.asarray(abs(ordinary) if is_positive else ordinary, DTYPES[dtype])
        terms = 64 if len(shape) < 2 else shape[0] if len(shape) == 2 else math.prod(shape[1:])
        return np.asarray(ordinary * np.float32(sample.any() / math.sqrt(terms or 1)), DTYPES[dtype])


def _few(draw: Draw) -> Array:
    return draw.below(2)


def _levels(draw: Draw) -> Array:
    return draw.below(255) - 127


def _near_one(draw: Draw) -> Array:
    return draw.within(0.5, 2)


def _spread(array: Array) -> float:
    return (
        float(np.sqrt(np.mean(np.square(array, dtype=np.float64))))
        if is_float(array.dtype) and array.size
        else 0
    )


def _is_in_range(spread: float) -> bool:
    return IN_RANGE[0] <= spread <= IN_RANGE[1]
