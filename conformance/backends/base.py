"""What the runner asks of a backend."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Literal, NamedTuple

from conformance.cases.case import EngineSpec
from conformance.runs.options import Target
from reference.accuracy import Rule
from reference.catalogue import Op
from reference.dtypes import Tensors
from reports.errors import UsageError
from reports.results import Environment, Latency


class Refused(Exception):
    """TensorRT, Paddle or an assertion layer turned the case down."""

    def __init__(self, by: Literal["TensorRT", "Paddle", "assertion"], message: str) -> None:
        super().__init__(message)
        self.by = by


class CannotTell(Exception):
    """The backend does not know what TensorRT would do."""


class OutOfBounds(Exception):
    """The engine wrote outside its buffers."""


class DeviceLost(Exception):
    """A fault that poisons the process. The case is an `error`, and the worker is replaced."""


class Difference(NamedTuple):
    """A way in which a TensorRT may differ from the one that is modelled."""

    what: str
    was_seen: bool
    """Whether some version does. If not, NVIDIA merely allows it."""


class Engine(ABC):
    not_judged: tuple[str, ...] = ()
    """Outputs that depend on something broken in the set-up."""
    why_not_judged = ""

    @abstractmethod
    def run(self, inputs: Tensors) -> Tensors:
        """The outputs by slot. The inputs are left as they are."""

    def elsewhere(self, inputs: Tensors) -> Iterable[tuple[Difference, Tensors]]:
        """What the last run would give where TensorRT differs from what was modelled."""
        return ()

    def measure(self, moves_data: bool) -> Latency:
        """Time the engine on the inputs of the last run."""
        raise NotImplementedError


class Backend(ABC):
    """Lives in a worker process. Its constructor raises UsageError if it cannot work on this machine.

    `build` and `Engine.run` raise InvalidInput or Refused to reject a case, and Unsupported to decline it.
    """

    has_int64 = True

    def __init__(self, target: Target) -> None:
        self.target = target

    @property
    def narrows_int64(self) -> bool:
        """Whether int32 stands for any int64 tensor, and not only for indices."""
        return bool(self.target.model) and not self.has_int64

    @abstractmethod
    def environment(self) -> Environment:
        """What is under test. The runner adds the seed, the commit and the common versions."""

    @abstractmethod
    def build(self, spec: EngineSpec) -> Engine: ...

    def build_to_time(self, spec: EngineSpec) -> Engine:
        """Called while no other worker uses the GPU."""
        return self.build(spec)

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        """Why no converter could run this engine here, given the dtypes that it must have."""
        return ""

    def optimization_level(self, spec: EngineSpec) -> int | None:
        """The builder's, where it is not TensorRT's default."""
        return None

    def witness(self, spec: EngineSpec) -> Engine | None:
        """Runs what the route gave TensorRT for this engine, on something else."""
        return None

    def rule(self, op: Op) -> Rule:
        return op.rule


def create(target: Target) -> Backend:
    module = importlib.import_module(f"{__package__}.{target.backend.replace('-', '_')}")
    backend: Backend = module.BACKEND(target)
    return backend


def missing(backend: str, error: Exception, remedy: str) -> UsageError:
    return UsageError(f"the {backend} backend cannot run here: {error}. {remedy}")
