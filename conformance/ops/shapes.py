from collections.abc import Callable
from typing import Any

from conformance.planning.calls import paddle
from conformance.planning.record import Record, example


def _measuring(op: str, saved_as: str, call: Callable[..., Any], **examples: Any) -> Record:
    """The output has no batch axis, so no implicit-batch engine could give it."""
    return Record(
        op,
        call,
        saved_as={saved_as: "Input"},
        shape_modes=("static", "dynamic"),
        unread=("Input",),
        data=("distinct",),
        models={"model": example("", [1, 64, 28, 28])},
        examples=examples,
    )


RECORDS = [
    _measuring("shape", "shape", lambda a, x: paddle._C_ops.shape(x)),
    _measuring("shape64", "shape64", lambda a, x: paddle.shape(x)),
    _measuring(
        "size",
        "numel",
        lambda a, x: paddle.numel(x),
        beyond_fp32=example("bool dynamic max", [(1, 2, 4097), (1, 3, 4099)]),
    ),
]
