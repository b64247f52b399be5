"""Where a saved model has an engine's ops."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from reference.dtypes import Array


class Source(NamedTuple):
    """Tensors have the names that the model's graph gives them."""

    path: Path
    positions: frozenset[int]
    """Of the ops, and of those that make their constants."""
    inputs: Mapping[str, str]
    """The tensor that each of the engine's inputs takes the place of, in the order of the file's operands."""
    outputs: Mapping[str, str]
    parameters: Mapping[str, Callable[[int], Array]]
    """Gives, from the seed, each other tensor that those ops read."""
    form: str = ""
    """Of one op: what a converter may tell apart in ops that mean the same."""
