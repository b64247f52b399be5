"""A case as the model that a Paddle 3 user would save, and what the routes that start from one share."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from conformance.backends.base import Difference, Engine
from conformance.backends.paddle.api import call_of, evaluated
from conformance.cases.case import EngineSpec, Range
from conformance.routes.base import Definition, Route
from conformance.routes.fusion import fuse, fusion_of
from reference.dtypes import DTYPES, Array, Tensors
from reference.errors import Lacking
from reports.errors import UsageError
from reports.results import Latency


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
        return "" if _call(spec) else "Paddle 3's public API cannot express this"

    @property
    def dtypes(self) -> set[str]:
        """TensorRT 8 is given int64 as int32."""
        return {*self.backend.features.dtypes, "int64"}

    @contextlib.contextmanager
    def saved(self, spec: EngineSpec) -> Iterator[Saved]:
        """The scope holds its weights meanwhile."""
        static, place = self.paddle.static, self.paddle.CPUPlace()
        zeros = self.paddle.nn.initializer.Constant()  # The default one takes few dtypes.
        with (
            tempfile.TemporaryDirectory(prefix="trtconform-") as folder,
            static.scope_guard(scope := static.Scope()),
        ):
            operands = {}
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
                    scope.var(name).get_tensor().set(stored, place)
                outputs = evaluated(self.paddle, _call(spec) or "", dict(operands), Lacking)
            fed = [operands[name] for name, each in spec.inputs.items() if not each.weights]
            path, executor = Path(folder, "model"), static.Executor(place)
            static.save_inference_model(str(path), fed, outputs, executor, program=program)
            if fusion := fusion_of(spec):
                fuse(str(path), **fusion)
            try:
                loaded = static.load_inference_model(str(path), executor)[0]
            except RuntimeError as error:  # As with an attribute that is NaN.
                raise Lacking(f"Paddle cannot load the model that it saved: {error}") from error
            yield Saved(path, loaded)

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
            network.get_output(index).name: _Output(slot, value.dtype.name.lower(), len(value.shape))
            for index, (slot, value) in enumerate(zip(slots, fetched(saved.program), strict=True))
        }
        bound, is_half = replace(spec, inputs=inputs), wants_fp16(spec)

        def set_precision(config: Any, kept_alive: Any = owner) -> None:
            if is_half and self.backend.sets_fp16_flag:
                config.set_flag(self.backend.trt.BuilderFlag.FP16)

        wrap = functools.partial(_BoundEngine, bound, outputs, self.restored)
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


class _Output(NamedTuple):
    slot: str
    dtype: str
    rank: int


@dataclass
class _BoundEngine(Engine):
    """Feeds an engine as its user would, and names its outputs as the op does."""

    _spec: EngineSpec
    _outputs: Mapping[str, _Output]
    _restored: Callable[[Array, str, int], Array]
    _engine: Engine

    def run(self, inputs: Tensors) -> Tensors:
        return self._fetched(self._engine.run(self._fed(inputs)))

    def elsewhere(self, inputs: Tensors) -> Iterator[tuple[Difference, Tensors]]:
        for difference, got in self._engine.elsewhere(self._fed(inputs)):
            # These routes are held to TensorRT 8, so another version's kernels are only noted.
            yield difference._replace(was_seen=False), self._fetched(got)

    def measure(self, moves_data: bool) -> Latency:
        return self._engine.measure(moves_data)

    def _fed(self, inputs: Tensors) -> Tensors:
        return {
            name: np.array(inputs[name], DTYPES[each.dtype], ndmin=len(each.dims))
            for name, each in self._spec.inputs.items()
        }

    def _fetched(self, got: Tensors) -> Tensors:
        return {
            each.slot: self._restored(got[name], each.dtype, each.rank)
            for name, each in self._outputs.items()
        }
