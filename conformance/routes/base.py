"""What a backend asks of a route."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from conformance.backends.base import Engine
from conformance.cases.case import EngineSpec
from reference.errors import Lacking

if TYPE_CHECKING:
    from conformance.backends.network import NetworkBackend


class LeftToPaddle(Lacking):
    """In a deployed model the op still runs, outside the engine."""


@dataclass(frozen=True)
class Definition:
    """A network that is ready to be built."""

    network: Any
    spec: EngineSpec
    """With the inputs as the network has them."""
    set_precision: Callable[[Any], None]
    """Sets a builder config's flags. It also keeps alive whatever holds the weights."""
    allows_fp16: bool
    """Whether the builder may hold fp32 tensors in fp16."""
    identity: str = ""
    """What decides the network, beside the calls that were made on the given builder."""
    bound: Callable[[Engine], Engine] = lambda engine: engine
    """From an engine of the network, one that takes and gives the case's own tensors."""
    in_fp32: Collection[str] = ()
    """The names of the tensors that are pinned, where fp16 is allowed."""


class Route(ABC):
    """Lives in a worker. Its constructor raises UsageError if it cannot work on this machine."""

    version = ""
    versions: Mapping[str, str] = {}
    """Of the other packages that bear on its results."""
    settings: Mapping[str, str] = {}
    users_converters: Mapping[str, str] = {}

    def __init__(self, backend: "NetworkBackend") -> None:
        self.backend = backend

    @abstractmethod
    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str: ...

    @abstractmethod
    def define(self, spec: EngineSpec, builder: Any) -> Definition: ...

    def options_for(self, spec: EngineSpec) -> dict[str, Any]:
        """Those that its own tool is given for this engine."""
        return {}

    def witness(self, spec: EngineSpec) -> Engine | None:
        """Runs what the route gave TensorRT for this engine, on something else."""
        return None


def create(backend: "NetworkBackend") -> Route:
    route: Route = importlib.import_module(f"{__package__}.{backend.target.route}").ROUTE(backend)
    return route
