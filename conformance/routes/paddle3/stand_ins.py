"""All that stands in for what Paddle's driver expects and does not find here. docs/routes.md lists each."""

import functools
import importlib.machinery
import importlib.util
import sys
import types
from collections.abc import Callable, Sequence
from typing import Any
from unittest import mock

import numpy as np

from conformance.backends.sim.layers import NotModelled
from conformance.routes.paddle3_source import Source
from reference.errors import Lacking

POSED_VERSION = "8.6.0"


class Defined(Exception):
    """Stops the driver once its network is whole. The backend then builds that."""


def load(paddle: Any, source: Source, trt: Any) -> Any:
    """Paddle's module `converter`, unmodified, with a `tensorrt` of its own."""
    theirs = types.ModuleType("tensorrt")
    vars(theirs).update({name: each for name, each in vars(trt).items() if not name.startswith("__")})
    vars(theirs).update(__version__=trt.__version__, Logger=mock.Mock(), get_plugin_registry=_no_plugins)
    if is_rtx(trt):
        _pose_as_8(theirs)
    paddle.base.core.register_paddle_plugin = lambda: None
    spec = importlib.machinery.PathFinder.find_spec(
        "paddle.tensorrt", [str(source.folder.parent).rstrip("/")]
    )
    assert spec
    assert spec.loader
    # Some of the modules import TensorRT only when they are called.
    sys.modules["tensorrt"] = theirs
    sys.modules[spec.name] = paddle.tensorrt = importlib.util.module_from_spec(spec)
    with mock.patch.object(sys, "dont_write_bytecode", True):
        spec.loader.exec_module(paddle.tensorrt)
    converter = sys.modules["paddle.tensorrt.converter"]
    vars(converter).update(ctypes=mock.Mock(), get_value_shape_range_info=lambda *_: [])
    return converter


def _no_plugins() -> None:
    raise Lacking("its converter needs one of Paddle's plugins, which only a GPU build of Paddle has")


def builder_of(network: Any) -> Callable[..., Any]:
    def stop() -> None:
        raise Defined

    profile = types.SimpleNamespace(set_shape=lambda *_, **__: None, set_shape_input=lambda *_, **__: None)
    return lambda _: types.SimpleNamespace(
        create_network=lambda _: network,
        create_optimization_profile=lambda: profile,
        create_builder_config=stop,
    )


def group_of(ops: Sequence[Any]) -> Any:
    """What trt_sub_graph_extract_pass would make of these ops."""
    unused = types.SimpleNamespace(use_empty=lambda: True)
    return types.SimpleNamespace(blocks=lambda: [types.SimpleNamespace(ops=ops)], result=lambda _: unused)


def is_rtx(trt: Any) -> bool:
    return bool(trt.__name__.startswith("tensorrt_rtx"))


def _pose_as_8(trt: Any) -> None:
    """Adds what TensorRT 8 has and TensorRT-RTX lacks. Layers keep short names: only 8 takes Paddle's."""

    def declare(tensor: Any, dtype: Any) -> None:
        if dtype != tensor.dtype:
            raise NotModelled(f"ITensor.dtype = {dtype.name} on a {tensor.dtype.name} tensor")

    def set_fill_input(layer: Any, index: int, tensor: Any, plain: Any = trt.IFillLayer.set_input) -> None:
        if index == 1:
            layer.to_type = tensor.dtype
        plain(layer, index, tensor)

    trt.IFillLayer.set_input = set_fill_input
    trt.__version__ = POSED_VERSION
    trt.NetworkDefinitionCreationFlag = types.SimpleNamespace(EXPLICIT_BATCH=0)
    trt.ResizeMode, trt.SliceMode = trt.InterpolationMode, trt.SampleMode
    trt.ICastLayer.set_output_type = lambda layer, index, dtype: setattr(layer, "to_type", dtype)
    trt.ILayer.set_output_type = lambda layer, index, dtype: declare(layer.get_output(index), dtype)
    trt.INormalizationLayer.compute_precision = property(lambda layer: None, lambda layer, dtype: None)
    trt.ILayer.name = property(trt.ILayer.name.fget, lambda layer, name: None)
    trt.ITensor.dtype = property(trt.ITensor.dtype.fget, declare)


class WeaklyTyped:
    """A network of TensorRT-RTX that types its layers as TensorRT 8 does: each computed float is fp32."""

    has_implicit_batch_dimension = False

    def __init__(self, trt: Any, network: Any) -> None:
        self._trt, self._network = trt, network

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._network, name)
        return functools.partial(self._widened_call, member) if name.startswith("add_") else member

    def _widened_call(self, add: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        return add(
            *map(self._widened, args), **{name: self._widened(each) for name, each in keywords.items()}
        )

    def _widened(self, value: Any) -> Any:
        trt = self._trt
        if isinstance(value, list):
            return list(map(self._widened, value))
        if isinstance(value, trt.ITensor) and value.dtype == trt.float16:
            return self._network.add_cast(value, trt.float32).get_output(0)
        if isinstance(value, trt.Weights) and value.dtype == trt.float16:
            return trt.Weights(value.numpy().astype(np.float32))
        return self._widened(trt.Weights(value)) if isinstance(value, np.ndarray) else value

    def add_identity(self, input: Any) -> Any:
        return self._network.add_cast(
            input, self._trt.float32 if input.dtype == self._trt.float16 else input.dtype
        )

    def add_shape(self, input: Any) -> Any:
        return self._network.add_cast(self._network.add_shape(input).get_output(0), self._trt.int32)

    def add_loop(self) -> Any:
        return WeaklyTyped(self._trt, self._network.add_loop())
