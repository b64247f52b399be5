"""The converters with no GPU: TensorRT-RTX builds the real network, and NumPy evaluates its layers."""

import re

from conformance.backends.base import Engine, Refused, missing
from conformance.backends.keys import keyed
from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import unwrapped
from conformance.backends.sim import graph, limits, loops
from conformance.backends.sim.engine import SimulatedEngine
from conformance.backends.sim.layers import NotModelled
from conformance.cases.case import EngineSpec
from conformance.execution import store
from conformance.routes.base import Definition
from conformance.runs.environment import nvidia_smi
from conformance.runs.options import Target
from reports.results import Environment

_NOT_IN_RTX = {
    "Strided & Dilated Deconv": "a strided and dilated Deconvolution",
    "given the first two dimensions must be > 1": "a Normalization of fewer than two elements",
}
"""What it cannot build and another TensorRT may, by words of its refusal."""
CACHE_BYTES = 256 << 20
"""Room for 65,536 builds, which is the matrix on every route."""


class SimBackend(NetworkBackend):
    emulates_fp16 = True

    def __init__(self, target: Target) -> None:
        try:
            import tensorrt_rtx
        except (ImportError, OSError) as error:
            raise missing("sim", error, "Install it with: pip install tensorrt-rtx") from error
        super().__init__(target, tensorrt_rtx)
        # The plan is never run, so all that is kept of a build is that it succeeded.
        self._accepted = store.Store(store.default_folder() / "sim", CACHE_BYTES)
        self._platform = f"{self.trt.__version__} {self.trt.__file__} {nvidia_smi('name,driver_version')}"

    def environment(self) -> Environment:
        return self.described("sim", "simulated")

    def build(self, spec: EngineSpec) -> Engine:
        definition, key = keyed(self, spec)
        key = key and f"{self._platform} {key}"
        if not key or self._accepted.get(key) is None:
            self._require_built(definition)
            if key and not self.errors:  # A result may quote what was logged.
                self._accepted.put(key, b"")
        network = loops.folded(graph.read(self.trt, unwrapped(definition.network)))
        limits.enforce(network)
        return definition.bound(
            SimulatedEngine(
                network,
                definition.spec.inputs,
                fp16_inside=definition.allows_fp16,
                in_fp32=definition.in_fp32,
            )
        )

    def _require_built(self, definition: Definition) -> None:
        try:
            self.plan(definition, self.configure(definition))
        except Refused as refusal:
            for words, what in _NOT_IN_RTX.items():
                if words in str(refusal):
                    raise NotModelled(f"{what}, which TensorRT-RTX lacks") from refusal
            if not _lacks_only_a_kernel(refusal):
                raise


def _lacks_only_a_kernel(refusal: Refused) -> bool:
    """TensorRT-RTX checks a network with NMS or NonZero, and then cannot build it. The others can."""
    return bool(re.search(r"(NMS|NonZero|NonMaxSuppression)\S* has no runners", str(refusal)))


BACKEND = SimBackend
