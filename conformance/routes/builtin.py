"""This project's converters, with the user's on top."""

import difflib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import unwrapped
from conformance.cases.case import EngineSpec
from conformance.execution import user_converters
from conformance.execution.containment import contained
from conformance.models.synonyms import checked_as
from conformance.routes.adapter import Adapter
from conformance.routes.base import Definition, Route
from conformance.routes.narrowing import narrowed, narrowed_inputs
from conformance.runs.options import Target
from converters.context import Context
from converters.registry import Converter, built_in
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from reference.errors import Unsupported
from reference.slots import flat, grouped, slot_of
from reports.errors import UsageError


class ConverterError(Exception):
    """A converter returned something that is not its op's outputs."""


class BuiltInRoute(Route):
    def __init__(self, backend: NetworkBackend) -> None:
        super().__init__(backend)
        own = user_converters.load(backend.target.converters)
        users = own.converters
        # Its cases would be `unsupported`, which does not fail a run of a case file.
        if idle := sorted(own.references.keys() - {*own.replaced, *users}):
            path = backend.target.converters
            raise UsageError(f'{path} has a reference for {idle[0]}, and no @converter("{idle[0]}")')
        _refuse_misspelt(users, backend.target)
        self.users_converters = {op: user_converters.source_of(each) for op, each in users.items()}
        self.converters = {**built_in(), **users}

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        features, fed = self.backend.features, [each for each in spec.inputs.values() if not each.weights]
        known = {*features.dtypes, *["int64"] * self.backend.narrows_int64}
        if foreign := next((each for each in dtypes if each not in known), None):
            return f"this TensorRT has no plain {foreign} tensors"
        if spec.shape_mode != "implicit":
            return ""
        if not features.implicit_batch:
            return "implicit batch exists only in TensorRT 8"
        if any(each.values for each in fed):
            return "implicit batch has no shape tensors"
        if (
            not all(each.dims and each.shapes.low[0] for each in fed)
            or len({each.shapes.opt[0] for each in fed}) != 1
        ):
            return "implicit batch needs the same batch axis in every input, and not an empty one"
        return ""

    def define(self, spec: EngineSpec, builder: Any) -> Definition:
        if self.backend.narrows_int64:
            bound = functools.partial(Adapter, fed=narrowed_inputs)
            return replace(self._defined(narrowed(spec), builder), bound=bound)
        return self._defined(spec, builder)

    def _defined(self, spec: EngineSpec, builder: Any) -> Definition:
        trt, features = self.backend.trt, self.backend.features
        ops = [step.spec.op for step in spec.steps] or [spec.op]
        if lacking := next((op for op in ops if op not in self.converters), None):
            raise Unsupported(f"there is no converter for {lacking}")
        implicit = spec.shape_mode == "implicit"
        ctx = Context(
            trt,
            features,
            builder,
            implicit_batch=implicit,
            fp16_inside=spec.fp16_inside and self.backend.sets_fp16_flag,
        )
        inputs: dict[str, Any] = {}
        for slot, each in spec.inputs.items():
            dtype = ctx.data_type(each.dtype)
            if each.weights:
                # TensorRT knows a dtype by its identity, which pickling loses.
                inputs[slot] = each.weights(self.backend.target.seed).view(DTYPES[each.dtype]).copy()
                continue
            inputs[slot] = ctx.network.add_input(slot, dtype, each.dims[implicit:])
            if inputs[slot] is None:
                raise self.backend.refusal(f"to add the input {slot}")
        if spec.steps:
            outputs, pinned = self._composed(ctx, spec, inputs)
        else:
            outputs, pinned = self._converted(ctx, spec, inputs), []
        for slot, tensor in outputs.items():
            if tensor.is_network_input or tensor.is_network_output:
                tensor = ctx.network.add_identity(tensor).get_output(0)
            ctx.mark_output(slot, tensor)
        allows_fp16 = spec.fp16_inside and not ctx.needs_fp32
        return Definition(
            ctx.network, spec, ctx.set_precision, allows_fp16, in_fp32=[each.name for each in pinned]
        )

    def _converted(self, ctx: Context, spec: EngineSpec, inputs: Mapping[str, Any]) -> dict[str, Any]:
        fed = {slot: each for slot, each in spec.inputs.items() if not isinstance(inputs[slot], np.ndarray)}
        ctx.shape_ranges = {slot: (each.shapes.low, each.shapes.high) for slot, each in fed.items()}
        ctx.value_ranges = {
            slot: (each.values.low, each.values.high) for slot, each in fed.items() if each.values
        }
        function = self.converters[spec.op]
        with contained():
            returned = function(ctx, grouped(inputs), spec.full_attrs)
        return self._outputs(spec, function, returned)

    def _composed(
        self, ctx: Context, spec: EngineSpec, inputs: Mapping[str, Any]
    ) -> tuple[dict[str, Any], list[Any]]:
        """The outputs, and what stays in fp32: a converter that asks for that pins its own layers."""
        tensors, network, pinned = dict(inputs), ctx.network, []
        for step in spec.steps:
            first, operands = network.num_layers, {}
            for name, tensor in step.inputs.items():
                operands[name] = each = tensors[tensor]
                if isinstance(each, np.ndarray):
                    is_weight = slot_of(name) in catalogue()[step.spec.op].weight_inputs
                    operands[name] = each.copy() if is_weight else ctx.constant(each, each.dtype.name)
            outputs = self._converted(ctx, step.spec, operands)
            tensors |= {tensor: outputs[name] for name, tensor in step.outputs.items()}
            layers = map(network.get_layer, range(first, network.num_layers) if ctx.needs_fp32 else ())
            pinned += [ctx.unrounded(each.get_output(0)) for each in layers if each.num_outputs]
            ctx.needs_fp32 = False
        return {name: tensors[name] for name in spec.results}, pinned

    def _outputs(self, spec: EngineSpec, function: Converter, returned: object) -> dict[str, Any]:
        whose = f"{user_converters.source_of(function)}: the {spec.op} converter"
        if not isinstance(returned, Mapping):
            raise ConverterError(
                f'{whose} returned {type(unwrapped(returned)).__name__}, not {{"Out": tensor, ...}}'
            )
        op = catalogue().get(spec.op)
        named = flat(returned)
        names = spec.output_names if op else tuple(named)
        if set(named) - set(op.training_outputs if op else ()) != set(names):
            raise ConverterError(f"{whose} returned {list(named)}, not {list(names)}")
        for name in names:
            if not isinstance(given := unwrapped(named[name]), self.backend.trt.ITensor):
                raise ConverterError(f"{whose} gave {type(given).__name__} for {name}, not an ITensor")
        return {name: named[name] for name in names}


def _refuse_misspelt(users: Mapping[str, Converter], target: Target) -> None:
    """A converter under the wrong name would leave the built-in one to pass in its place."""
    for op, function in users.items():
        if target.model and op in checked_as():
            raise UsageError(
                f"{user_converters.source_of(function)}: a model's {op} is checked as {checked_as()[op].op}, "
                "so this converter would not run"
            )
        if op in catalogue():
            continue
        near = difflib.get_close_matches(op.lower(), catalogue(), 1, cutoff=0.8)
        if (near and near[0] not in users) or not (target.cases or users.keys() & catalogue().keys()):
            hint = (
                f"did you mean {near[0]!r}?"
                if near
                else "give its cases with --cases, and their outputs or an @operator"
            )
            raise UsageError(
                f"{user_converters.source_of(function)}: there is no reference for {op!r}: {hint}"
            )


ROUTE = BuiltInRoute
