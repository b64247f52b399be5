"""The references, against Paddle's CPU kernels in a program that Paddle 3 could save."""

import contextlib
import functools
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from conformance.backends.base import Backend, Engine, Refused, missing
from conformance.backends.paddle.api import call_of, evaluated, quirk_of
from conformance.backends.paddle.program import legacy_ir, one_op_program, op_of, refusals
from conformance.cases.case import EngineSpec, Shape
from conformance.ops import records
from conformance.runs.options import Target
from reference.dtypes import DTYPES, Tensors
from reference.errors import Lacking
from reports.results import Environment

_NO_KERNEL = re.compile(r"Check data type error|The data type of 'x'|kernel output args \(0\)")


class PaddleEngine(Engine):
    def __init__(self, paddle: Any, spec: EngineSpec) -> None:
        self._paddle, self._spec, self._op = paddle, spec, op_of(spec)
        self._executor = paddle.static.Executor(paddle.CPUPlace())
        self._programs: dict[tuple[Shape, ...], tuple[Any, list[Any], Any]] = {}

    def run(self, inputs: Tensors) -> Tensors:
        call = call_of(self._spec, {name: each.shape for name, each in inputs.items()}, as_proof=True)
        if quirk := quirk_of(self._spec, inputs, is_legacy=call is None):
            raise Lacking(quirk)
        try:
            with legacy_ir(self._paddle) if call is None else contextlib.nullcontext():
                return self._fetched(call, inputs)
        except Refused as refusal:
            # The API may check the dtype itself, or call another op than the one that was looked up.
            if (dtype := self._spec.dtype) in self._op.dtypes[1:] and _NO_KERNEL.search(str(refusal)):
                raise Lacking(f"Paddle has no {dtype} CPU kernel for {self._op.name}") from refusal
            raise

    def _fetched(self, call: str | None, inputs: Tensors) -> Tensors:
        names, bfloat16 = self._spec.output_names, DTYPES["bfloat16"]
        dims = {name: array.shape for name, array in inputs.items()}
        if (key := tuple(dims.values())) not in self._programs:
            made = (
                self._called(call, inputs)
                if call
                else (one_op_program(self._paddle, self._spec, dims), list(names))
            )
            self._programs[key] = *made, self._paddle.static.Scope()
        program, outputs, scope = self._programs[key]
        feed = {name: np.array(x.view(np.uint16) if x.dtype == bfloat16 else x) for name, x in inputs.items()}
        with refusals():
            fetched = self._executor.run(program, feed, outputs, scope=scope)
        if any(each is None for each in fetched):
            raise RuntimeError("Paddle left an output unwritten")
        return {
            name: x.view(bfloat16) if x.dtype == np.uint16 else x
            for name, x in zip(names, fetched, strict=True)
        }

    def _called(self, call: str, inputs: Tensors) -> tuple[Any, list[Any]]:
        static = self._paddle.static
        with static.program_guard(program := static.Program()):
            operands = {name: static.data(name, each.shape, each.dtype.name) for name, each in inputs.items()}
            return program, evaluated(self._paddle, call, operands, functools.partial(Refused, "Paddle"))


class PaddleBackend(Backend):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        try:
            import paddle
        except ImportError as error:
            raise missing("paddle", error, "Install it with: pip install paddlepaddle") from error
        self._paddle = paddle
        self._kernels = paddle.base.core._get_registered_phi_kernels()
        paddle.enable_static()

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        """oneDNN's kernels do not count: they need a newer CPU, and ignore some attributes."""
        record = records().get(spec.op)
        if not record or record.is_graph or spec.dtype not in record.reference.dtypes:
            return ""
        name = next(iter(record.paddle3), "topk")  # Only top_k has no name there.
        kernels = self._kernels["layer_norm" if record.fused_results else name]  # Its parts: fp32 and fp64.
        has_one = any(re.fullmatch(rf"\(CPU, (?!ONEDNN).*, {spec.dtype}\)", each) for each in kernels)
        return "" if has_one else f"Paddle has no {spec.dtype} CPU kernel for {spec.op}"

    def environment(self) -> Environment:
        return Environment("paddle", "measured", self._paddle.__version__)

    def build(self, spec: EngineSpec) -> Engine:
        return PaddleEngine(self._paddle, spec)


BACKEND = PaddleBackend
