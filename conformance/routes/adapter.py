"""An engine whose tensors differ from its case's in name, dtype or rank."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from conformance.backends.base import Difference, Engine
from reference.dtypes import Tensors
from reports.results import Latency


@dataclass
class Adapter(Engine):
    engine: Engine
    fed: Callable[[Tensors], Tensors]
    fetched: Callable[[Tensors], Tensors] = dict

    def run(self, inputs: Tensors) -> Tensors:
        return self.fetched(self.engine.run(self.fed(inputs)))

    def elsewhere(self, inputs: Tensors) -> Iterator[tuple[Difference, Tensors]]:
        for difference, got in self.engine.elsewhere(self.fed(inputs)):
            yield difference, self.fetched(got)

    def measure(self, moves_data: bool) -> Latency:
        return self.engine.measure(moves_data)
