"""A case as the model that a Paddle 3 user would save, and what the routes that start from one share."""

import contextlib
import functools
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conformance.backends.paddle.api import call_of, evaluated
from conformance.cases.case import EngineSpec, Range
from conformance.routes import excerpts
from conformance.routes.adapter import Adapter
from conformance.routes.base import Definition, Route
from conformance.routes.fusion import fuse, fusion_of
from reference.dtypes import DTYPES, Array, Tensors
from reference.errors import Lacking
from reports.errors import UsageError


class Saved(NamedTuple):
    path: Path
    """Without a suffix."""
    program: Any
    """As Paddle loads it from there."""


class ProgramRoute(Route):
    def imported(self, remedy: str, *modules: str) -> None:
        try:
            self.paddle, *_ = map(__import__, ("paddle", *modules))
        except ImportError as error:
            route = self.backend.target.route
            raise UsageError(f"the {route} route cannot run here: {error}. {remedy}") from error
        self.paddle.enable_static()

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        if spec.shape_mode == "implicit":
            return "this route has no implicit batch"
        if foreign := next((each for each in dtypes if each not in self.dtypes), None):
            return f"this route has no {foreign} tensors on this TensorRT"
        return "" if spec.source or _call(spec) else "Paddle 3's public API cannot express this"

    @property
    def dtypes(self) -> set[str]:
        """TensorRT 8 is given int64 as int32."""
        return {*self.backend.features.dtypes, "int64"}

    @contextlib.contextmanager
    def saved(self, spec: EngineSpec) -> Iterator[Saved]:
        """The scope holds its weights meanwhile."""
        static, seed = self.paddle.static, self.backend.target.seed
        with tempfile.TemporaryDirectory(prefix="trtconform-") as folder, static.scope_guard(static.Scope()):
            path, executor = Path(folder, "model"), static.Executor(self.paddle.CPUPlace())
            if spec.source:
                excerpts.save(str(path), *excerpts.excerpt_of(spec, seed))
            else:
                self._save_call(spec, str(path), executor)
            try:
                loaded = excerpts.load(str(path), executor)
            except (RuntimeError, ValueError) as error:  # As with an attribute that is NaN.
                raise Lacking(f"Paddle cannot load the model that it saved: {error}") from error
            yield Saved(path, loaded)

    def _save_call(self, spec: EngineSpec, path: str, executor: Any) -> None:
        static, operands = self.paddle.static, {}
        zeros = self.paddle.nn.initializer.Constant()  # The default one takes few dtypes.
        with static.program_guard(program := static.Program(), static.Program()):
            for name, each in spec.inputs.items():
                if not each.weights:
                    operands[name] = static.data(name, each.dims, each.dtype)
                    continue
                operands[name] = static.create_parameter(
                    each.dims, each.dtype, name, default_initializer=zeros
                )
                weights = each.weights(self.backend.target.seed)
                stored = weights.view(np.uint16) if each.dtype == "bfloat16" else weights
                static.global_scope().var(name).get_tensor().set(stored, self.paddle.CPUPlace())
            outputs = evaluated(self.paddle, _call(spec) or "", dict(operands), Lacking)
        fed = [operands[name] for name, each in spec.inputs.items() if not each.weights]
        static.save_inference_model(path, fed, outputs, executor, program=program)
        if fusion := fusion_of(spec):
            fuse(path, **fusion)

    @property
    def network_flags(self) -> int:
        """Weakly typed, where TensorRT gives the choice."""
        flags = self.backend.trt.NetworkDefinitionCreationFlag
        return 1 << int(flags.EXPLICIT_BATCH) if self.backend.features.implicit_batch else 0

    def definition(
        self, spec: EngineSpec, saved: Saved, network: Any, identity: str, owner: Any = None
    ) -> Definition:
        """The network's inputs must have the case's names. `owner` holds its weights."""
        dtypes = {kind: name for name, kind in self.backend.features.dtypes.items()}
        inputs = {}
        for tensor in map(network.get_input, range(network.num_inputs)):
            given = spec.inputs[tensor.name]
            if len(tensor.shape) > len(given.dims):
                given = replace(given, dims=(1,), shapes=Range((1,), (1,), (1,)))
            inputs[tensor.name] = replace(given, dtype=dtypes[tensor.dtype])
        slots = spec.output_names
        if network.num_outputs != len(slots):
            if any(0 in value.shape for value in fetched(saved.program)):
                raise Lacking("this route leaves an empty output out of the engine")
            raise self.backend.refusal(f"to mark {len(slots)} outputs")
        outputs = {
            slot: (network.get_output(index).name, value.dtype.name.lower(), len(value.shape))
            for index, (slot, value) in enumerate(zip(slots, fetched(saved.program), strict=True))
        }
        bound, is_half = replace(spec, inputs=inputs), wants_fp16(spec)

        def set_precision(config: Any, kept_alive: Any = owner) -> None:
            if is_half and self.backend.sets_fp16_flag:
                config.set_flag(self.backend.trt.BuilderFlag.FP16)

        def fed(given: Tensors) -> Tensors:
            return {
                name: np.array(given[name], DTYPES[each.dtype], ndmin=len(each.dims))
                for name, each in inputs.items()
            }

        def named(got: Tensors) -> Tensors:
            return {
                slot: self.restored(got[name], dtype, rank) for slot, (name, dtype, rank) in outputs.items()
            }

        wrap = functools.partial(Adapter, fed=fed, fetched=named)
        return Definition(network, bound, set_precision, is_half, identity, wrap)

    def restored(self, output: Array, dtype: str, rank: int) -> Array:
        """An engine's output, as its user reads one that Paddle declares with this dtype and rank."""
        return output.astype(dtype) if (output.dtype.name, dtype) == ("int32", "int64") else output


def wants_fp16(spec: EngineSpec) -> bool:
    return spec.fp16_inside or spec.dtype == "float16"


def fetched(program: Any) -> list[Any]:
    return [op.operand_source(0) for op in program.global_block().ops if op.name() == "pd_op.fetch"]


@functools.lru_cache(1)
def _call(spec: EngineSpec) -> str | None:
    return call_of(spec, {name: each.shapes.opt for name, each in spec.inputs.items()})
