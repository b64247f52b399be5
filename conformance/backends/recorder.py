"""Records calls to TensorRT as Python source, which identifies a network and can build it again."""

import hashlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from reference.dtypes import Array

_OBJECTS = ("Builder", "IBuilderConfig", "INetworkDefinition", "IOptimizationProfile", "ILayer", "ITensor")
_HELPERS = ("ILoop", "IIfConditional")


class StandIn:
    """Takes any call in the place of a TensorRT object, so that it is recorded and nothing is done."""

    def __getattr__(self, attribute: str) -> Callable[..., "StandIn"]:
        return lambda *_: StandIn()


class Recorder:
    def __init__(self, trt: Any) -> None:
        self.lines: list[str] = []
        self.opaque: list[str] = []
        """The types of arguments that have no source, such as plugins. They leave the recorder incomplete."""
        self._trt = trt
        self._recorded_types = (StandIn, *(getattr(trt, name) for name in _OBJECTS + _HELPERS))
        self._proxies: dict[int, Any] = {}
        self._weights: list[Any] = []

    def follow(self, real: Any, name: str) -> Any:
        """A stand-in for `real`, which the source calls `name`."""
        return self._proxies.setdefault(id(real), _Proxy(self, real, name))

    @property
    def arrays(self) -> list[Array]:
        """The source's `weights`. They are read last, as the builder reads them."""
        return [each if isinstance(each, np.ndarray) else each.numpy() for each in self._weights]

    def digest(self) -> str | None:
        if self.opaque:
            return None
        digest = hashlib.sha256("\n".join(self.lines).encode())
        for array in self.arrays:
            digest.update(f"{array.dtype} {array.shape} {array.strides}".encode() + array.tobytes())
        return digest.hexdigest()

    def attempting(self, statement: str) -> None:
        """Called before TensorRT is, for a subclass that has to outlive a call that never returns."""

    def evaluated(self, expression: str, value: Any, is_call: bool) -> Any:
        if isinstance(value, self._recorded_types) and id(value) not in self._proxies:
            name = f"{_noun(value)}{len(self._proxies)}"
            self.lines.append(f"{name} = {expression}")
            return self.follow(value, name)
        if is_call and ".get_" not in expression.partition("(")[0]:
            self.lines.append(expression)
        if isinstance(value, np.ndarray):
            self.opaque.append("weights that were read back, and may have been changed")
        return self._proxies.get(id(value), value)

    def source(self, value: Any) -> str:
        trt, kind = self._trt, type(value)
        if kind is _Proxy:
            return str(value._name)
        if isinstance(value, np.generic):
            return self.source(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return f'float("{value}")'
        if hasattr(kind, "__members__") and hasattr(trt, kind.__name__):
            return f"trt.{kind.__name__}.{value.name}"
        if value is None or kind in (bool, int, float, str):
            return repr(value)
        if isinstance(value, list | tuple | range | trt.Dims | trt.Permutation):
            return f"[{', '.join(map(self.source, value))}]"
        if isinstance(value, type) and getattr(trt, name := value.__name__, None) is value:
            return f"trt.{name}"
        if isinstance(value, trt.Weights) and not value.size:
            return f"trt.Weights({self.source(value.dtype)})"
        if isinstance(value, np.ndarray) or (isinstance(value, trt.Weights) and _is_readable(value)):
            self._weights.append(value)
            return f"weights[{len(self._weights) - 1}]"
        self.opaque.append(kind.__name__)
        return "..."


def _is_readable(weights: Any) -> bool:
    return weights.dtype.name in ("FLOAT", "HALF", "INT32", "INT64", "INT8", "BOOL")


def _noun(value: Any) -> str:
    name = type(value).__name__
    nouns = {"IBuilderConfig": "config", "INetworkDefinition": "network", "IOptimizationProfile": "profile"}
    return nouns.get(name) or name.removeprefix("I").removesuffix("Layer").lower() or "layer"


def unwrapped(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(unwrapped, value))
    return value._real if type(value) is _Proxy else value


class _Proxy:
    def __init__(self, recorder: Recorder, real: Any, name: str) -> None:
        vars(self).update(_recorder=recorder, _real=real, _name=name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:  # So that isinstance sees TensorRT's type.
        return type(self._real)

    def __getattr__(self, attribute: str) -> Any:
        recorder, value = self._recorder, getattr(self._real, attribute)
        if not callable(value):
            return recorder.evaluated(f"{self._name}.{attribute}", value, is_call=False)

        def call(*args: Any, **keywords: Any) -> Any:
            words = [
                *map(recorder.source, args),
                *(f"{name}={recorder.source(each)}" for name, each in keywords.items()),
            ]
            recorder.attempting(expression := f"{self._name}.{attribute}({', '.join(words)})")
            returned = value(*unwrapped(args), **{name: unwrapped(each) for name, each in keywords.items()})
            return recorder.evaluated(expression, returned, is_call=True)

        return call

    def __setattr__(self, attribute: str, value: Any) -> None:
        self._recorder.attempting(statement := f"{self._name}.{attribute} = {self._recorder.source(value)}")
        setattr(self._real, attribute, unwrapped(value))
        self._recorder.lines.append(statement)

    def __len__(self) -> int:
        return len(self._real)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> Any:
        return self._recorder.evaluated(f"{self._name}[{index}]", self._real[index], is_call=False)
