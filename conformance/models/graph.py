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
    """What is known of a tensor at each point of the model's profile."""

    name: str
    """Its own in the whole model, where a file may write to one variable twice."""
    type: Type
    shapes: tuple[Shape, ...]
    data: tuple[Array, ...] | None = None
    """The elements of a constant, or of a vector that follows from shapes."""
    is_constant: bool = False
    """Whether it is independent of the model's inputs, as a parameter is."""
    tensor: str = ""
    """Its name in the graph."""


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
    in_body: bool = False
    """Whether it is inside a branch or a loop."""
    fused: tuple[str, ...] = ()
    """Where it is several ops in one kernel, the labels of the others."""


@dataclass
class Graph:
    types: dict[str, Type] = field(default_factory=dict)
    feeds: dict[str, str] = field(default_factory=dict)
    """The tensor of each input of the model."""
    fetches: list[str] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    """In order of execution, with the bodies of branches and loops."""
    parameters: dict[str, str] = field(default_factory=dict)
    """The name that each has in the file of weights."""
    carried: dict[str, str] = field(default_factory=dict)
    """For a loop's variables and results, their first values. For a branch's results, its first side's."""

    def used(self) -> set[str]:
        """The tensors that an op reads or the model returns."""
        return {
            *self.fetches,
            *self.carried.values(),
            *(name for node in self.nodes for name in names_in(node.inputs)),
        }


def names_in(slots: dict[str, list[str]]) -> list[str]:
    return [name for names in slots.values() for name in names]


def position_in(label: str) -> int:
    return int(label.split()[0].removeprefix("#"))


def name_in(label: str) -> str:
    """The op's, as the file has it."""
    return label.partition(" ")[2].partition(" ")[0]


def spelled(shape: Shape) -> str:
    return "x".join("?" if size < 0 else str(size) for size in shape) or "scalar"
