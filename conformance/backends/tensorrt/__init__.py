"""The converters, as real engines that run through PyCUDA."""

import contextlib
import hashlib
import platform
import time

import msgspec

from conformance.backends.base import Engine, missing
from conformance.backends.keys import keyed
from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import unwrapped
from conformance.backends.tensorrt.device import Device
from conformance.backends.tensorrt.engine import TensorRTEngine
from conformance.backends.tensorrt.locks import compiles_nothing, lock
from conformance.backends.tensorrt.timing_cache import TimingCache
from conformance.cases.case import EngineSpec
from conformance.execution import store
from conformance.routes.base import Definition
from conformance.runs.environment import nvidia_smi
from conformance.runs.options import Target
from reports.results import Environment

REMEDY = (
    "It needs an NVIDIA GPU with its driver and, in a checkout on Python 3.10: pip install '.[trt86]'. "
    "With no GPU, use --backend sim"
)
CUDNN_REMEDY = (
    "TensorRT 8 needs cuDNN 8: pip install 'nvidia-cudnn-cu12<9' for 8.6, or 'nvidia-cudnn-cu11<9' for 8.5"
)
LOAD_PATIENCE_SECONDS = 1.0
_ALONE = "alone "
"""Starts the keys of what was built with the GPU to itself."""


class Plan(msgspec.Struct):
    serialized: bytes
    build_ms: float


class TensorRTBackend(NetworkBackend):
    def __init__(self, target: Target) -> None:
        try:
            import tensorrt

            self.device = Device()
        except Exception as error:
            raise missing(
                "tensorrt", error, CUDNN_REMEDY if "libcudnn.so.8" in str(error) else REMEDY
            ) from error
        super().__init__(target, tensorrt)
        self.runtime = tensorrt.Runtime(self.logger)
        self._driver = nvidia_smi("driver_version")
        self._platform = f"{tensorrt.__version__} {tensorrt.__file__} {self.device.name} {self._driver}"
        self._store = store.Store(store.default_folder())
        self._timings = {
            prefix: TimingCache(
                self._config(), self.logger, self._store, f"{prefix}timings {self._platform} {self.settings}"
            )
            for prefix in ("", _ALONE)
        }

    def environment(self) -> Environment:
        environment = self.described("tensorrt", "measured")
        environment.versions |= self.device.versions
        environment.gpu, environment.driver = self.device.name, self._driver
        return environment

    def build(self, spec: EngineSpec) -> Engine:
        return self._engine(spec)

    def build_to_time(self, spec: EngineSpec) -> Engine:
        """Beside other workers the builder's timings are noisy, and it may pick slow kernels."""
        return self._engine(spec, _ALONE)

    def _engine(self, spec: EngineSpec, prefix: str = "") -> Engine:
        definition, network = keyed(self, spec)
        cache, key = self._store if network else None, f"{prefix}plan {self._platform} {network}"
        with self.device.watched():
            if cache and (stored := cache.get(key)):
                plan = msgspec.msgpack.decode(stored, type=Plan)
            else:
                plan = self._built(definition, self._timings[prefix])
                if cache:
                    cache.put(key, msgspec.msgpack.encode(plan))
            with self._lock("loading", LOAD_PATIENCE_SECONDS):
                engine = TensorRTEngine(
                    self, self.device, self.runtime, plan.serialized, plan.build_ms, definition.spec
                )
        if network:
            built_from = f"{self.trt.__version__} {self._driver} {network}"
            engine.built_from = hashlib.sha256(built_from.encode()).hexdigest()[:16]
        return definition.bound(engine)

    def _built(self, definition: Definition, timings: TimingCache) -> Plan:
        # Later versions compile kernels for far more layers.
        is_serial = self.features.implicit_batch and compiles_nothing(unwrapped(definition.network))
        with (
            timings.shared() as timing_cache,
            self._lock("building", self.target.case_seconds / 10) if is_serial else contextlib.nullcontext(),
        ):
            config = self.configure(definition)
            config.set_timing_cache(timing_cache, ignore_mismatch=False)
            began = time.perf_counter()
            serialized = bytes(self.plan(definition, config))
            return Plan(serialized, 1e3 * (time.perf_counter() - began))

    def _lock(self, at: str, patience_seconds: float) -> contextlib.AbstractContextManager[None]:
        return lock(store.default_folder() / f"{platform.node()} {self.device.bus_id}.{at}", patience_seconds)


BACKEND = TensorRTBackend
