"""The converters with no GPU: TensorRT-RTX builds the real network, and NumPy evaluates its layers."""

from conformance.backends.base import Engine, missing
from conformance.backends.network import NetworkBackend
from conformance.backends.sim import graph, limits
from conformance.backends.sim.engine import SimulatedEngine
from conformance.cases.case import EngineSpec
from conformance.runs.options import Target
from reports.results import Environment


class SimBackend(NetworkBackend):
    emulates_fp16 = True

    def __init__(self, target: Target) -> None:
        try:
            import tensorrt_rtx
        except (ImportError, OSError) as error:
            raise missing("sim", error, "Install it with: pip install tensorrt-rtx") from error
        super().__init__(target, tensorrt_rtx)

    def environment(self) -> Environment:
        return Environment(
            "sim", "simulated", self.trt.__version__, settings=self.settings, converters=self.users_converters
        )

    def build(self, spec: EngineSpec) -> Engine:
        ctx = self.define(spec, fp16_inside=False)  # TensorRT-RTX has no FP16 flag.
        self.plan(ctx, self.configure(spec, ctx))
        network = graph.read(self.trt, ctx.network)
        limits.enforce(network)
        return SimulatedEngine(network, spec.inputs, fp16_inside=spec.fp16_inside and not ctx.needs_fp32)


BACKEND = SimBackend
