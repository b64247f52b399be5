"""The references, against Paddle's CPU kernels."""

import contextlib
import re
from typing import Any

import numpy as np

from conformance.backends.base import Backend, Engine, Refused, missing
from conformance.backends.paddle.program import legacy_ir, one_op_program, op_of, refusals
from conformance.cases import EngineSpec, Shape
from conformance.matrix import paddle_accident
from conformance.options import Target
from reference.accuracy import Outcome
from reference.catalogue import Op
from reference.dtypes import DTYPES, Tensors
from reference.errors import InvalidInput, Unsupported
from reference.judging import decisive_checks, first_fault, misfit
from reports.results import Environment

_NO_KERNEL = re.compile("is not registered|no kernels which are registered")


def _needs_doubles(op: Op, inputs: Tensors, spec: EngineSpec) -> bool:
    with contextlib.suppress(InvalidInput, Unsupported):
        rounded = op.as_legacy(spec.attrs) | ({"fp32_scale": False} if "fp32_scale" in op.attributes else {})
        own, legacy = op(inputs, spec.attrs), op(inputs, rounded)
        outcome = Outcome(legacy, own, inputs, spec.full_attrs)
        return bool(misfit(legacy, own) or first_fault(decisive_checks(op.rule, outcome, None)))
    return False


class PaddleEngine(Engine):
    def __init__(self, paddle: Any, spec: EngineSpec) -> None:
        self._paddle, self._spec, self._op = paddle, spec, op_of(spec)
        self._executor = paddle.static.Executor(paddle.CPUPlace())
        self._programs: dict[tuple[Shape, ...], Any] = {}
        self._no_kernel: Unsupported | None = None

    def run(self, inputs: Tensors) -> Tensors:
        spec, op, bfloat16 = self._spec, self._op, DTYPES["bfloat16"]
        if accident := paddle_accident(op.name, inputs, spec.full_attrs):
            raise Unsupported(f"an accident of Paddle's CPU kernel: {accident}")
        if op.doubles and _needs_doubles(op, inputs, spec):
            raise Unsupported("a legacy program rounds this attribute to float32, and Paddle 3's does not")
        if self._no_kernel:
            raise self._no_kernel
        dims = {slot: array.shape for slot, array in inputs.items()}
        if (key := tuple(dims.values())) not in self._programs:
            self._programs[key] = one_op_program(self._paddle, spec, dims), self._paddle.static.Scope()
        program, scope = self._programs[key]
        feed = {
            slot: np.array(each.view(np.uint16) if each.dtype == bfloat16 else each)
            for slot, each in inputs.items()
        }
        try:
            with refusals():
                fetched = self._executor.run(program, feed, list(op.output_names(spec.attrs)), scope=scope)
        except Refused as refusal:
            dtype = spec.dtype
            if _NO_KERNEL.search(str(refusal)) and dtype in op.dtypes:
                self._no_kernel = Unsupported(f"Paddle has no {dtype} CPU kernel for {op.name}")
                raise self._no_kernel from refusal
            raise
        return {
            slot: array.view(bfloat16) if array.dtype == np.uint16 else array
            for slot, array in zip(op.output_names(spec.attrs), fetched, strict=True)
        }


class PaddleBackend(Backend):
    tests_converters = False

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        try:
            import paddle
        except ImportError as error:
            raise missing("paddle", error, "Install it with: pip install paddlepaddle") from error
        self._paddle = paddle
        paddle.enable_static()
        self._guard = legacy_ir(paddle)
        self._guard.__enter__()  # For the life of the worker.

    def environment(self) -> Environment:
        return Environment("paddle", "measured", self._paddle.__version__)

    def build(self, spec: EngineSpec) -> Engine:
        return PaddleEngine(self._paddle, spec)


BACKEND = PaddleBackend
