"""From a case to a built TensorRT network: the part that `tensorrt` and `sim` share."""

import functools
from collections.abc import Iterable
from typing import Any

from conformance.backends.base import Backend, DeviceLost, Engine, Refused
from conformance.backends.recorder import unwrapped
from conformance.backends.rejections import is_set_up_fault
from conformance.cases.case import EngineSpec
from conformance.routes import base as routes
from conformance.routes.base import Definition
from conformance.runs.options import Target
from converters.versions import detect, permit_quantized_types
from reference.errors import Unsupported
from reports.errors import UsageError
from reports.results import Environment, Evidence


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
        self.sets_fp16_flag = self.features.fp16_flag and not self.emulates_fp16
        self.has_int64 = "int64" in self.features.dtypes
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
        self.route = routes.create(self)

    def refusal(self, what: str) -> Refused | DeviceLost:
        """TensorRT reports errors as None or False, and a line in the log."""
        message = f"{what}: {' '.join(self.errors) or 'it logged no error'}"
        if is_set_up_fault(message):
            return DeviceLost(f"TensorRT failed {message}")
        return Refused(
            "assertion" if "IAssertionLayer" in message else "TensorRT", f"TensorRT refused {message}"
        )

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        if spec.fp16_inside and not (self.features.fp16_flag or self.emulates_fp16):
            return "this TensorRT is strongly typed: it has no flag that allows fp16 inside"
        return self.route.lacks(spec, dtypes)

    def witness(self, spec: EngineSpec) -> Engine | None:
        return self.route.witness(spec)

    def described(self, backend: str, evidence: Evidence) -> Environment:
        route = self.route
        return Environment(
            backend,
            evidence,
            self.trt.__version__,
            versions=dict(route.versions),
            settings={**self.settings, **route.settings},
            converters=dict(route.users_converters),
            route=self.target.route,
            route_version=route.version,
        )

    def optimization_level(self, spec: EngineSpec) -> int | None:
        level = self.target.optimization_level
        return spec.optimization_level if level is None and self.features.optimization_level else level

    def define(self, spec: EngineSpec, builder: Any = None) -> Definition:
        self.errors.clear()
        return self.route.define(spec, builder or self.builder)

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

    def configure(self, definition: Definition, builder: Any = None) -> Any:
        """The builder's flags and profile for a defined network."""
        builder, spec, network = builder or self.builder, definition.spec, definition.network
        config = self._config(builder)
        if (level := self.optimization_level(spec)) is not None:
            config.builder_optimization_level = level
        definition.set_precision(config)
        permit_quantized_types(self.trt, unwrapped(network), config)
        fed = {slot: each for slot, each in spec.inputs.items() if not each.weights}
        if spec.shape_mode == "implicit":
            builder.max_batch_size = max(each.shapes.high[0] for each in fed.values())
            return config
        if self.features.implicit_batch:
            builder.max_batch_size = 1
        profile = builder.create_optimization_profile()
        is_needed = _has_shapes_from_data(self.trt, unwrapped(network))
        for index, (slot, each) in enumerate(fed.items()):
            if each.values and network.get_input(index).is_shape_tensor:
                profile.set_shape_input(slot, *(list(point) for point in each.values))
                is_needed = True
            elif -1 in each.dims:
                profile.set_shape(slot, *each.shapes)
                is_needed = True
        if is_needed:
            config.add_optimization_profile(profile)
        return config

    def plan(self, definition: Definition, config: Any) -> Any:
        plan = self.builder.build_serialized_network(unwrapped(definition.network), config)
        if plan is None:
            raise self.refusal("to build the engine")
        return plan


def _has_shapes_from_data(trt: Any, network: Any) -> bool:
    """Then TensorRT 8 needs a profile, even if every input is static."""
    layers = map(network.get_layer, range(network.num_layers))
    return any(trt.ILayer.type.fget(each).name in ("NMS", "NON_ZERO") for each in layers)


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
