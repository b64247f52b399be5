"""Runs a built engine."""

import math
from typing import Any

import numpy as np

from conformance.backends.base import DeviceLost, Engine
from conformance.backends.network import NetworkBackend
from conformance.backends.tensorrt import latency
from conformance.backends.tensorrt.device import Buffer, Device
from conformance.cases.case import EngineSpec, Shape
from reference.dtypes import DTYPES, Tensors
from reports.results import Latency


class TensorRTEngine(Engine):
    built_from = ""
    """As in `Latency`."""

    def __init__(
        self,
        backend: NetworkBackend,
        device: Device,
        runtime: Any,
        plan: bytes,
        build_ms: float,
        spec: EngineSpec,
    ) -> None:
        self._backend, self._device, self._build_ms = backend, device, build_ms
        self._engine = engine = runtime.deserialize_cuda_engine(plan)
        self._context = engine and engine.create_execution_context()
        if self._context is None:
            raise DeviceLost(str(backend.refusal("to load the engine")))  # No input is to blame for that.
        self._is_implicit = spec.shape_mode == "implicit"
        self._names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        trt, dtypes = backend.trt, {each: DTYPES[name] for name, each in backend.features.dtypes.items()}
        self._on_host = {
            name: engine.get_tensor_location(name) == trt.TensorLocation.HOST for name in self._names
        }
        self._output_dtypes = {
            name: dtypes.get(engine.get_tensor_dtype(name))
            or np.dtype(engine.get_tensor_dtype(name).name.lower())
            for name in self._names
            if engine.get_tensor_mode(name) == trt.TensorIOMode.OUTPUT
        }
        self._input_names = [name for name in self._names if name not in self._output_dtypes]
        for name in self._input_names:
            if engine.get_tensor_dtype(name) != backend.features.dtypes[spec.inputs[name].dtype]:
                raise RuntimeError(f"the engine takes {name} as {engine.get_tensor_dtype(name).name}")
        self._buffers: dict[str, Buffer] = {}
        self._shapes: dict[str, Shape] = {}
        self._batch = 0
        self._allocator = _allocator(trt, device, self._buffers, self._shapes)

    def run(self, inputs: Tensors) -> Tensors:
        self._backend.errors.clear()
        with self._device.watched():
            self._bind_inputs(inputs)
            self._bind_outputs()
            self._check(self._enqueue(), "to run the engine")
            self._device.stream.synchronize()
            for buffer in self._buffers.values():
                buffer.verify()
        return {
            name: self._buffers[name].array(dtype, self._shapes[name])
            for name, dtype in self._output_dtypes.items()
        }

    def _check(self, succeeded: bool, what: str) -> None:
        if not succeeded or self._backend.errors:
            raise self._backend.refusal(what)

    def _bind(self, name: str, buffer: Buffer) -> None:
        self._buffers[name] = buffer
        if not self._is_implicit:
            self._context.set_tensor_address(name, buffer.address)

    def _bind_inputs(self, inputs: Tensors) -> None:
        self._buffers.clear()
        self._batch = len(inputs[self._input_names[0]]) if self._is_implicit else 0
        for name in self._input_names:
            array = inputs[name]
            self._bind(name, Buffer(self._device, name, array.nbytes, self._on_host[name], array))
            if not self._is_implicit:
                self._check(self._context.set_input_shape(name, array.shape), f"to take the shape of {name}")

    def _bind_outputs(self) -> None:
        for name, dtype in self._output_dtypes.items():
            if self._is_implicit:
                shape = (self._batch, *self._engine.get_tensor_shape(name))
            else:
                # Not infer_shapes: on a failure, TensorRT 8's binding raises without the GIL and segfaults.
                dims = self._context.get_tensor_shape(name)
                self._check(dims.__len__() >= 0, "to take these inputs")
                shape = tuple(dims)
            self._shapes[name] = shape
            if -1 in shape:  # It depends on the data, and is known only as the engine runs.
                self._context.set_output_allocator(name, self._allocator)
            else:
                self._bind(
                    name, Buffer(self._device, name, math.prod(shape) * dtype.itemsize, self._on_host[name])
                )

    def _enqueue(self) -> bool:
        stream = self._device.stream.handle
        if self._is_implicit:
            addresses = [self._buffers[name].address for name in self._names]
            return bool(self._context.execute_async(self._batch, addresses, stream))
        return bool(self._context.execute_async_v3(stream))

    def measure(self, moves_data: bool) -> Latency:
        moved = sum(buffer.size for name, buffer in self._buffers.items() if not self._on_host[name])
        with self._device.watched():
            found = latency.measure(
                self._device, self._enqueue, self._build_ms, moved if moves_data else None
            )
        found.built_from = self.built_from
        return found

    def __del__(self) -> None:
        self._context = None  # It has to go before its engine.


def _allocator(trt: Any, device: Device, buffers: dict[str, Buffer], shapes: dict[str, Shape]) -> Any:
    class Allocator(trt.IOutputAllocator):  # type: ignore[misc]
        def reallocate_output(self, name: str, memory: int, size: int, *_: Any) -> int:
            if name not in buffers or buffers[name].size < size:
                buffers[name] = Buffer(device, name, size, on_host=False)
            return buffers[name].address

        reallocate_output_async = reallocate_output

        def notify_shape(self, name: str, shape: Any) -> None:
            shapes[name] = tuple(shape)

    return Allocator()
