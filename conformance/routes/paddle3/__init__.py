"""Paddle 3's Python converters and their driver, unmodified."""

import hashlib
import logging
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from conformance.backends.base import CannotTell, Refused
from conformance.backends.network import NetworkBackend
from conformance.backends.recorder import unwrapped
from conformance.cases.case import EngineSpec
from conformance.routes import paddle3_source
from conformance.routes.base import Definition, LeftToPaddle
from conformance.routes.paddle3 import marker, stand_ins
from conformance.routes.program import ProgramRoute, fetched, wants_fp16
from reference.dtypes import Array
from reference.errors import Lacking
from reports.errors import UsageError

_INPUTS = ("pd_op.data", "pd_op.feed")
_OUTSIDE = (*_INPUTS, "builtin.parameter", "pd_op.fetch")


class Paddle3Route(ProgramRoute):
    def __init__(self, backend: NetworkBackend) -> None:
        super().__init__(backend)
        found = paddle3_source.find(backend.target.route_source)
        self.imported("Install it with: pip install paddlepaddle")
        try:
            self._converter = stand_ins.load(self.paddle, found, backend.trt)
        except Exception as error:
            raise UsageError(f"{found.folder} does not import: {_described(error)}") from error
        logging.disable(logging.WARNING)
        self.version, self.versions = found.version, {"paddlepaddle": self.paddle.__version__}
        if stand_ins.is_rtx(backend.trt):
            self.settings = {"posing_as": f"TensorRT {stand_ins.POSED_VERSION}"}
        sources = [*found.files(), Path(__file__), Path(stand_ins.__file__)]
        self._digest = hashlib.sha256(b"".join(each.read_bytes() for each in sources))
        self._digest.update(self.paddle.__version__.encode())

    @property
    def dtypes(self) -> set[str]:
        return super().dtypes - {"bfloat16"}

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        if any(0 in each.shapes.low for each in spec.inputs.values() if not each.weights):
            return "Paddle's engine op takes no empty input"
        return super().lacks(spec, dtypes)

    def define(self, spec: EngineSpec, builder: Any) -> Definition:
        digest = self._digest.copy()
        with self.saved(spec) as saved:
            for file in sorted(saved.path.parent.iterdir()):
                digest.update(file.read_bytes())
            network = self._converted(spec, saved.program, unwrapped(builder))
        # The driver's names hold addresses, which a cached plan would not know.
        ops = saved.program.global_block().ops
        slots = {f"input_{op.result(0).id}": op.attrs()["name"] for op in ops if op.name() in _INPUTS}
        for index in range(network.num_outputs):
            if not network.get_output(index).is_network_input:
                network.get_output(index).name = f"output_{index}"
        for tensor in map(network.get_input, range(network.num_inputs)):
            tensor.name = slots[tensor.name]
        return self.definition(spec, saved, network, digest.hexdigest())

    def restored(self, output: Array, dtype: str, rank: int) -> Array:
        """The driver holds a 0-D value as [1], and an fp16 one as fp32.

        Paddle's engine op would drop other trailing 1s too, but the next op of a group would meet those.
        """
        if not rank and output.shape == (1,):
            output = output.reshape(())
        if (output.dtype.name, dtype) == ("float32", "float16"):
            with np.errstate(over="ignore"):
                return output.astype(dtype)
        return super().restored(output, dtype, rank)

    def _converted(self, spec: EngineSpec, program: Any, builder: Any) -> Any:
        converter, trt, api = self._converter, self.backend.trt, self.paddle.tensorrt
        ops = program.global_block().ops
        inside = [op for op in ops if op.name() not in _OUTSIDE]
        if any(op.name().rstrip("_").endswith("quantize_linear") for op in inside):
            raise Lacking(
                "Paddle turns Q/DQ into dynamic ranges in its INT8 mode, which this route does not run"
            )
        for op in (each for each in inside if each.name().startswith("pd_op.")):
            if not converter.converter_registry._registry.get(op.name()):
                raise LeftToPaddle(f"Paddle has no converter for {op.name()}")
            if why := marker.why_declined(op):
                raise LeftToPaddle(why)
        outputs = fetched(program)
        if any(each.get_defining_op().name() in _OUTSIDE for each in outputs):
            raise Lacking("Paddle makes no op of this call")
        network = builder.create_network(self.network_flags)
        weak = stand_ins.WeaklyTyped(trt, network) if stand_ins.is_rtx(trt) else network
        converter.trt.Builder = stand_ins.builder_of(weak)
        config = api.TensorRTConfig(
            [], precision_mode=api.PrecisionMode["FP16" if wants_fp16(spec) else "FP32"]
        )
        driver = converter.PaddleToTensorRTConverter(program, self.paddle.static.global_scope(), config)
        group = stand_ins.group_of(inside)
        inputs, _ = driver.find_graph_inputs_outputs(group)
        driver.find_graph_inputs_outputs = lambda _: (inputs, outputs)
        try:
            driver.convert_subgraph_to_trt(program, group)
        except stand_ins.Defined:
            return network
        except (Lacking, CannotTell, MemoryError):
            raise
        except Exception as error:
            logged = f". TensorRT had logged: {self.backend.errors[0]}" if self.backend.errors else ""
            raise Refused("Paddle", f"Paddle's converter raised {_described(error)}{logged}") from error
        raise RuntimeError("Paddle's driver returned without configuring a builder")


def _described(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    last = next((each for each in frames[::-1] if "/tensorrt/" in each.filename), frames[-1])
    message = " ".join(str(error).split())[:300]
    return f"{type(error).__name__} in {last.name} ({Path(last.filename).name}:{last.lineno}): {message}"


ROUTE = Paddle3Route
