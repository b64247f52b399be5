"""What a cache knows a build by."""

from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import Recorder, StandIn
from conformance.cases.case import EngineSpec
from conformance.routes.base import Definition


def keyed(backend: NetworkBackend, spec: EngineSpec) -> tuple[Definition, str | None]:
    """The route always runs, and the key is of the calls that it made, if they can all be read."""
    recorder = Recorder(backend.trt)
    definition = backend.define(spec, recorder.follow(backend.builder, "builder"))
    # Under 8.6 a real config waits for the driver, which a cached plan need not do.
    backend.configure(definition, recorder.follow(StandIn(), "builder"))
    digest = recorder.digest()
    # A shipped route may convert otherwise for fp16, and where that takes no flag, no recorded call shows it.
    return definition, digest and f"{digest} {definition.identity} {definition.allows_fp16}"
