"""From a case to a built TensorRT network: the part that `tensorrt` and `sim` share."""

import difflib
import functools
from collections.abc import Iterable, Mapping
from typing import Any

from conformance.backends.base import Backend, DeviceLost, Refused
from conformance.backends.rejections import is_set_up_fault
from conformance.cases.case import EngineSpec
from conformance.execution import user_converters
from conformance.execution.containment import contained
from conformance.models.synonyms import checked_as
from conformance.runs.options import Target
from converters.context import Context
from converters.registry import Converter, built_in
from converters.versions import detect
from reference.catalogue import catalogue
from reference.dtypes import DTYPES
from reference.errors import Unsupported
from reference.slots import flat, grouped
from reports.errors import UsageError


class ConverterError(Exception):
    """A converter returned something that is not its op's outputs."""


class NetworkBackend(Backend):
    emulates_fp16 = False
    """Whether it needs no FP16 flag to let an engine use fp16 inside."""

    def __init__(self, target: Target, trt: Any) -> None:
        super().__init__(target)
        self.trt = trt
        try:
            self.features = detect(trt)
        except Unsupported as error:
            raise UsageError(str(error)) from error
        self.has_int64 = "int64" in self.features.dtypes
        with contained():
            users = user_converters.load(target.converters) if target.converters else {}
        _refuse_misspelt(users, target)
        self.users_converters = {op: user_converters.source_of(each) for op, each in users.items()}
        self.converters = built_in() | users
        self.logger = _logger(trt)
        self.errors: list[str] = self.logger.errors
        self.builder = trt.Builder(self.logger)
        self.settings = {
            "tactic_sources": target.tactic_sources or "default",
            "tf32": "on" if target.tf32 else "off",
            "optimization_level": str(
                "default" if target.optimization_level is None else target.optimization_level
            ),
        }
        self._config()  # So that a bad setting stops the run, not each case.

    def refusal(self, what: str) -> Refused | DeviceLost:
        """TensorRT reports errors as None or False, and a line in the log."""
        message = f"{what}: {' '.join(self.errors) or 'it logged no error'}"
        if is_set_up_fault(message):
            return DeviceLost(f"TensorRT failed {message}")
        return Refused(
            "assertion" if "IAssertionLayer" in message else "TensorRT", f"TensorRT refused {message}"
        )

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        features, fed = self.features, [each for each in spec.inputs.values() if not each.weights]
        if foreign := next((each for each in dtypes if each not in features.dtypes), None):
            return f"this TensorRT has no plain {foreign} tensors"
        if spec.fp16_inside and not (features.fp16_flag or self.emulates_fp16):
            return "this TensorRT is strongly typed: it has no flag that allows fp16 inside"
        if spec.shape_mode != "implicit":
            return ""
        if not features.implicit_batch:
            return "implicit batch exists only in TensorRT 8"
        if any(each.values for each in fed):
            return "implicit batch has no shape tensors"
        if (
            not all(each.dims and each.shapes.low[0] for each in fed)
            or len({each.shapes.opt[0] for each in fed}) > 1
        ):
            return "implicit batch needs the same batch axis in every input, and not an empty one"
        return ""

    def optimization_level(self, spec: EngineSpec) -> int | None:
        level = self.target.optimization_level
        return spec.optimization_level if level is None and self.features.optimization_level else level

    def define(self, spec: EngineSpec, *, fp16_inside: bool, builder: Any = None) -> Context:
        """Run the op's converter on a new network."""
        self.errors.clear()
        if spec.op not in self.converters:
            raise Unsupported(f"there is no converter for {spec.op}")
        implicit = spec.shape_mode == "implicit"
        ctx = Context(
            self.trt, self.features, builder or self.builder, implicit_batch=implicit, fp16_inside=fp16_inside
        )
        inputs: dict[str, Any] = {}
        for slot, each in spec.inputs.items():
            dtype = ctx.data_type(each.dtype)
            if each.weights:
                # TensorRT knows a dtype by its identity, which pickling loses.
                inputs[slot] = each.weights(self.target.seed).view(DTYPES[each.dtype]).copy()
                continue
            inputs[slot] = ctx.network.add_input(slot, dtype, each.dims[implicit:])
            if inputs[slot] is None:
                raise self.refusal(f"to add the input {slot}")
            ctx.shape_ranges[slot] = each.shapes.low, each.shapes.high
            if each.values:
                ctx.value_ranges[slot] = each.values.low, each.values.high
        function = self.converters[spec.op]
        with contained():
            returned = function(ctx, grouped(inputs), spec.full_attrs)
        for slot, tensor in self._outputs(spec, function, returned).items():
            if tensor.is_network_input or tensor.is_network_output:
                tensor = ctx.network.add_identity(tensor).get_output(0)
            ctx.mark_output(slot, tensor)
        return ctx

    def _outputs(self, spec: EngineSpec, function: Converter, returned: object) -> dict[str, Any]:
        whose = f"{user_converters.source_of(function)}: the {spec.op} converter"
        if not isinstance(returned, Mapping):
            raise ConverterError(f'{whose} returned {type(returned).__name__}, not {{"Out": tensor, ...}}')
        op = catalogue().get(spec.op)
        named = flat(returned)
        names = op.output_names(spec.attrs) if op else tuple(named)
        if set(named) - set(op.training_outputs if op else ()) != set(names):
            raise ConverterError(f"{whose} returned {list(named)}, not {list(names)}")
        for name in names:
            if not isinstance(named[name], self.trt.ITensor):
                raise ConverterError(f"{whose} gave {type(named[name]).__name__} for {name}, not an ITensor")
        return {name: named[name] for name in names}

    def _config(self, builder: Any = None) -> Any:
        trt, target = self.trt, self.target
        config = (builder or self.builder).create_builder_config()
        if not target.tf32:
            config.clear_flag(trt.BuilderFlag.TF32)
        if target.tactic_sources is not None:
            known = trt.TacticSource.__members__
            names = {name.strip() for name in target.tactic_sources.upper().split(",")} - {"NONE"}
            if unknown := sorted(names - set(known)):
                raise UsageError(
                    f"unknown tactic source {unknown[0]!r}: choose from none, {', '.join(known)}"
                )
            config.set_tactic_sources(sum(1 << int(known[name]) for name in names))
        if target.optimization_level is not None and not self.features.optimization_level:
            raise UsageError(f"TensorRT {trt.__version__} has no optimisation level")
        return config

    def configure(self, spec: EngineSpec, ctx: Context, builder: Any = None) -> Any:
        """The builder's flags and profile for a defined network."""
        builder = builder or self.builder
        config = self._config(builder)
        if (level := self.optimization_level(spec)) is not None:
            config.builder_optimization_level = level
        ctx.set_precision(config)
        fed = {slot: each for slot, each in spec.inputs.items() if not each.weights}
        if ctx.implicit_batch:
            builder.max_batch_size = max(each.shapes.high[0] for each in fed.values())
            return config
        if self.features.implicit_batch:
            builder.max_batch_size = 1
        profile, is_needed = builder.create_optimization_profile(), False
        for index, (slot, each) in enumerate(fed.items()):
            if each.values and ctx.network.get_input(index).is_shape_tensor:
                profile.set_shape_input(slot, *(list(point) for point in each.values))
                is_needed = True
            elif -1 in each.dims:
                profile.set_shape(slot, *each.shapes)
                is_needed = True
        if is_needed:
            config.add_optimization_profile(profile)
        return config

    def plan(self, ctx: Context, config: Any) -> Any:
        plan = self.builder.build_serialized_network(ctx.network, config)
        if plan is None:
            raise self.refusal("to build the engine")
        return plan


@functools.cache
def _logger(trt: Any) -> Any:
    """One for each process. TensorRT warns of a second while it holds a lock that ~IBuilder needs too.

    So the process would deadlock if Python collected an old Builder during that warning.
    """

    class Logger(trt.ILogger):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.errors: list[str] = []
            self.is_muted = False

        def log(self, severity: Any, message: str) -> None:
            if int(severity) <= int(trt.ILogger.ERROR) and not self.is_muted:
                self.errors.append(message.strip())
                print("TensorRT:", message, flush=True)

    return Logger()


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
