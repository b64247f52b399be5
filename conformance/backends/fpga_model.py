"""A software model of Paddle-Lite's FPGA dropout. docs/fpga.md says what it rests on."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from conformance.backends.base import Backend, Engine
from conformance.cases.case import EngineSpec
from conformance.runs.environment import VERSION
from reference.accuracy import Close, Outcome, Rule, arithmetic
from reference.catalogue import Op
from reference.dtypes import Array, Tensors
from reference.errors import Lacking
from reports.results import Environment

ALIGNMENT = 16
BOUND_ULPS = 3
"""The truncated scale lies at most one step, a part in 2^10, below the rounded one. That moves a product by
under 2 ULPs. The reference's rounding adds at most 1/2 and the device's, which is unknown, under 1. The sum
is under 3.5, and a distance between two floats is whole. A subnormal scale is a multiple of 2^-24: exact."""


def truncated(value: np.float32) -> np.float16:
    """To fp16, toward zero."""
    nearest = np.float16(value)
    return np.nextafter(nearest, np.float16(0)) if abs(nearest) > abs(value) else nearest


def to_rows(x: Array) -> Array:
    """NHWC as the device holds it: each row of W * C elements is padded to the alignment."""
    batch, height, width, channels = x.shape
    return np.pad(x.reshape(batch * height, width * channels), [(0, 0), (0, -width * channels % ALIGNMENT)])


def kernel(x: Array, dropout_prob: float) -> Array:
    """The last axis is the channels, and missing axes count as 1."""
    nhwc = x.reshape((1,) * (4 - x.ndim) + x.shape)
    width, channels = nhwc.shape[2:]
    rows = to_rows(nhwc)
    with np.errstate(all="ignore"):
        per_channel = np.full(channels, truncated(np.float32(1) - np.float32(dropout_prob)))
        scale = np.tile(per_channel, math.lcm(channels, ALIGNMENT) // channels)
        bias = np.zeros_like(scale)
        lanes = np.arange(rows.shape[1]) % scale.size
        out: Array = rows * scale[lanes] + bias[lanes]
    return out[:, : width * channels].reshape(x.shape)


def _rule(outcome: Outcome) -> Iterator[Close]:
    # A right upscale_in_train would multiply by 1, which neither truncation nor rounding can move.
    is_identity = outcome.attrs["dropout_implementation"] == "upscale_in_train"
    return arithmetic(outcome, 0 if is_identity else BOUND_ULPS)


@dataclass
class ModelEngine(Engine):
    dropout_prob: float

    def run(self, inputs: Tensors) -> Tensors:
        if not inputs["X"].size:
            raise Lacking("the FPGA kernel has no layout for an empty tensor")
        return {"Out": kernel(inputs["X"], self.dropout_prob)}


class ModelBackend(Backend):
    def environment(self) -> Environment:
        return Environment("fpga-model", "modelled", VERSION)

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        if spec.op != "dropout":
            return f"the FPGA model covers dropout alone, not {spec.op}"
        if spec.dtype != "float16":
            return f"the FPGA kernel takes float16, not {spec.dtype}"
        if (rank := len(spec.inputs["X"].dims)) > 4:
            return f"the FPGA kernel takes NHWC, so no rank {rank}"
        return "" if spec.full_attrs["is_test"] else "Paddle-Lite has no training mode (is_test=false)"

    def build(self, spec: EngineSpec) -> Engine:
        return ModelEngine(spec.full_attrs["dropout_prob"])

    def rule(self, op: Op) -> Rule:
        return _rule


BACKEND = ModelBackend
