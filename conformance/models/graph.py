"""A saved model in either format, under Paddle's legacy names for ops, slots and attributes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from conformance.cases.case import Shape
from conformance.cases.casefile import MAX_RANK
from reference.dtypes import Array


class Type(NamedTuple):
    dtype: str
    dims: Shape
    """As Paddle recorded them, with -1 for a dynamic axis."""

    @classmethod
    def recorded(cls, dtype: str, dims: Sequence[int]) -> "Type":
        """Paddle's arithmetic on -1 can leave other negative numbers."""
        if len(dims) > MAX_RANK:
            raise ValueError(f"a tensor has {len(dims)} axes")
        return cls(dtype, tuple(max(dim, -1) for dim in dims))

    def admits(self, shape: Shape) -> bool:
        return len(shape) == len(self.dims) and all(
            dim in (-1, size) for dim, size in zip(self.dims, shape, strict=True)
        )


class Value(NamedTuple):
    """What is known of a tensor, once the model's inputs have sizes."""

    type: Type
    shape: Shape | None = None
    data: Array | None = None
    """The elements of a constant."""


Operands = dict[str, list[Value]]


@dataclass(frozen=True)
class Node:
    op: str
    label: str
    """Where a user finds the op in the file."""
    inputs: dict[str, list[str]]
    """The names of the tensors in each slot that has any."""
    outputs: dict[str, list[str]]
    attrs: dict[str, Any]


@dataclass
class Graph:
    types: dict[str, Type] = field(default_factory=dict)
    feeds: dict[str, str] = field(default_factory=dict)
    """The tensor of each input of the model."""
    fetches: list[str] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    """In order of execution, with the bodies of branches and loops."""

    def used(self) -> set[str]:
        """The tensors that an op reads or the model returns."""
        read = (name for node in self.nodes for names in node.inputs.values() for name in names)
        return {*self.fetches, *read}


def spelled(shape: Shape) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "scalar"
