"""What the records of ops that work element by element on one tensor share."""

from collections.abc import Callable
from typing import Any

from conformance.cases.data import USUAL
from conformance.planning.record import Record, example


def unary(op: str, call: Callable[..., Any], **more: Any) -> Record:
    # A pointwise kernel of higher rank takes minutes to tune at the default optimisation level.
    return Record(op, call, data=(*USUAL, "round"), models={"model": example("", [49, 256])}, **more)


def of_floats(function: Any) -> Callable[..., Any]:
    """The function casts an integer before the op sees it."""
    return lambda a, x: function(x) if "float" in x.dtype else None


def also_in_place(name: str) -> dict[str, str]:
    return {name: "X", f"{name}_": "X"}
