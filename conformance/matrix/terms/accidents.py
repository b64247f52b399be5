"""Accidents of Paddle's CPU kernels that several families of ops share."""

from collections.abc import Callable, Mapping
from typing import Any

from reference.dtypes import Tensors

Accident = Callable[[Tensors, Mapping[str, Any]], str | None]


def onednn_only(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if any(each.dtype.name == "bfloat16" for each in inputs.values()):
        return "bf16 goes to oneDNN, which needs a CPU with bf16 instructions, and may answer in fp32"
    return None
