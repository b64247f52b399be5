"""What an excerpt's ops read from outside it, in either format."""

import numpy as np

from conformance.cases.case import EngineSpec
from conformance.cases.source import Source
from conformance.models.graph import Type
from reference.dtypes import DTYPES, Array


class Edges:
    """Both mappings fill as the ops ask for their operands."""

    def __init__(self, spec: EngineSpec, source: Source, seed: int) -> None:
        self._spec, self._source, self._seed = spec, source, seed
        self.feeds: dict[str, Type] = {}
        self.parameters: dict[str, Array] = {}
        self._names: dict[str, list[str]] = {}
        for name, tensor in source.inputs.items():
            self._names.setdefault(tensor, []).append(name)

    def name_of(self, tensor: str, recorded: Type) -> str:
        """Where an op reads one tensor twice, its case has an input for each."""
        names = self._names.setdefault(tensor, [f"parameter_{len(self._names)}"])
        name = names.pop(0) if len(names) > 1 else names[0]
        given = self._spec.inputs.get(name)
        if given and not given.weights:
            self.feeds[name] = Type(recorded.dtype, given.dims)
        elif weights := given.weights if given else self._source.parameters.get(tensor):
            self.parameters[name] = np.array(weights(self._seed), DTYPES[recorded.dtype], order="C")
        else:  # No reference reads its elements: it gives a shape or a zero point, or is overwritten.
            self.parameters[name] = np.zeros([abs(each) for each in recorded.dims], DTYPES[recorded.dtype])
        return name

    def dims_of(self, name: str) -> list[int]:
        return list(self.feeds[name].dims if name in self.feeds else self.parameters[name].shape)
