"""The references, against the outputs in a case file."""

from dataclasses import dataclass

from conformance.backends.base import Backend, Engine
from conformance.cases.case import EngineSpec
from conformance.runs.options import Target
from reference.catalogue import catalogue
from reference.dtypes import Tensors
from reference.errors import InvalidInput, Undefined, Unsupported
from reports.errors import UsageError
from reports.results import Environment


@dataclass
class ReferenceEngine(Engine):
    spec: EngineSpec

    def run(self, inputs: Tensors) -> Tensors:
        try:
            return catalogue()[self.spec.op](inputs, self.spec.attrs)
        except Undefined as undefined:  # Paddle's CPU kernels reject most of these.
            raise InvalidInput(str(undefined)) from undefined


class ReferenceBackend(Backend):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if not target.cases:
            raise UsageError("the reference backend needs --cases: against itself, a reference cannot fail")

    def environment(self) -> Environment:
        from conformance.runs.environment import VERSION

        return Environment("reference", "measured", VERSION)

    def build(self, spec: EngineSpec) -> Engine:
        if spec.op not in catalogue():
            raise Unsupported(f"there is no reference for {spec.op}")
        return ReferenceEngine(spec)


BACKEND = ReferenceBackend
