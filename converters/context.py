"""What a converter is given: the real network, and helpers that work in every shape mode."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from converters.versions import Features, Network, Tensor
from reference.errors import InvalidInput, Unsupported

Size = int | Tensor
"""A number known at build time, or a shape tensor that holds one number."""
Shape = tuple[int, ...]

_FOLDED = {
    "SUM": lambda a, b: a + b,
    "SUB": lambda a, b: a - b,
    "PROD": lambda a, b: a * b,
    "MAX": max,
    "MIN": min,
    "FLOOR_DIV": lambda a, b: a // b,
    "EQUAL": lambda a, b: a == b,
    "LESS": lambda a, b: a < b,
}


class Context(Network):
    """`network` is the INetworkDefinition, `trt` the TensorRT module and `features` what it can do."""

    def __init__(
        self,
        trt: Any,
        features: Features,
        builder: Any,
        *,
        implicit_batch: bool = False,
        fp16_inside: bool = False,
    ) -> None:
        super().__init__(trt, features, builder, implicit_batch=implicit_batch, fp16_inside=fp16_inside)
        self.shape_ranges: dict[str, tuple[Shape, Shape]] = {}
        """The smallest and largest shape of each input, batch axis included."""
        self.value_ranges: dict[str, tuple[Shape, Shape]] = {}
        """The smallest and largest values of each input that feeds a shape."""
        self._weights: list[Any] = []

    def rank(self, tensor: Tensor) -> int:
        """The rank that Paddle sees, which counts an implicit batch axis."""
        return len(tensor.shape) + self.implicit_batch

    def axis(self, axis: int, tensor: Tensor) -> int:
        """Paddle's axis as an index into `tensor.shape`. The implicit batch axis is -1."""
        rank = max(self.rank(tensor), 1)
        if not -rank <= axis < rank:
            raise InvalidInput(f"axis {axis} is out of range for rank {self.rank(tensor)}")
        return axis % rank - self.implicit_batch

    def require_dtype(self, tensor: Tensor, *dtypes: str) -> str:
        if (dtype := self.dtype(tensor)) not in dtypes:
            raise InvalidInput(f"{tensor.name} must be {' or '.join(dtypes)}, not {dtype}")
        return dtype

    def require(self, condition: Size, message: str) -> None:
        """Reject the input now if the condition is known, and otherwise when the engine runs."""
        if not isinstance(condition, int):
            self.network.add_assertion(condition, message)
        elif not condition:
            raise InvalidInput(message)

    def weights(self, values: Any, dtype: str) -> Any:
        """Weights that live until the build ends: TensorRT does not copy them."""
        with np.errstate(over="ignore"):
            array = np.array(values, np.dtype(dtype), order="C", ndmin=1)
        self._weights.append(array)
        return self.trt.Weights(array if array.size else self.data_type(dtype))

    def constant(self, values: Any, dtype: str) -> Tensor:
        stored = "float32" if dtype == "bfloat16" else dtype  # Python cannot read bf16 weights back.
        layer = self.network.add_constant(np.shape(values), self.weights(values, stored))
        return self.cast(layer.get_output(0), dtype) if stored != dtype else layer.get_output(0)

    def typed_constant(self, values: Any, dtype: str) -> Tensor:
        """For an output that no input reaches. TensorRT 8 knows it for fp16, or bool, only by a cast."""
        if not (stored := {"float16": "float32", "bool": "int32"}.get(dtype)):
            return self.constant(values, dtype)
        with np.errstate(over="ignore"):
            return self.cast(self.constant(np.asarray(values).astype(dtype), stored), dtype)

    def scalar_like(self, value: float, tensor: Tensor) -> Tensor:
        """A constant that broadcasts against `tensor`."""
        return self.constant(np.full([1] * len(tensor.shape), value), self.dtype(tensor))

    def elementwise(self, operation: str, a: Tensor, b: Tensor) -> Tensor:
        kind = getattr(self.trt.ElementWiseOperation, operation)
        return self.network.add_elementwise(a, b, kind).get_output(0)

    def sizes(self, tensor: Tensor) -> list[Size]:
        """The size of each axis of `tensor.shape`."""
        if -1 not in tuple(tensor.shape):
            return list(tensor.shape)
        runtime = self.unpack(self.network.add_shape(tensor).get_output(0))
        return [runtime[axis] if size == -1 else size for axis, size in enumerate(tensor.shape)]

    def unpack(self, vector: Tensor) -> list[Size]:
        """The elements of a 1-D shape tensor."""
        vector = self.cast(vector, self.features.index_dtype)
        return [self.network.add_slice(vector, [i], [1], [1]).get_output(0) for i in range(vector.shape[0])]

    def pack(self, sizes: Sequence[Size]) -> Tensor:
        """Sizes as a 1-D shape tensor."""
        dtype = self.features.index_dtype
        parts = [self.constant([size], dtype) if isinstance(size, int) else size for size in sizes]
        return parts[0] if len(parts) == 1 else self.network.add_concatenation(parts).get_output(0)

    def compute(self, operation: str, a: Size, b: Size) -> Size:
        """An ElementWise operation on two sizes. Known sizes add no layer."""
        if isinstance(a, int) and isinstance(b, int):
            return _FOLDED[operation](a, b)  # type: ignore[operator]
        return self.elementwise(operation, self.pack([a]), self.pack([b]))

    def reshape(self, tensor: Tensor, sizes: Sequence[Size]) -> Tensor:
        layer = self.network.add_shuffle(tensor)
        layer.zero_is_placeholder = False
        if _are_known(sizes):
            layer.reshape_dims = list(sizes)
        else:
            layer.set_input(1, self.pack(sizes))
        return layer.get_output(0)

    def transpose(self, tensor: Tensor, order: Sequence[int]) -> Tensor:
        if list(order) == sorted(order):
            return tensor
        layer = self.network.add_shuffle(tensor)
        layer.first_transpose = list(order)
        return layer.get_output(0)

    def slice(self, tensor: Tensor, starts: Sequence[Size], sizes: Sequence[Size]) -> Any:
        """A Slice layer with stride 1. It is returned whole, so that its mode can be set."""
        ones = [1] * len(starts)
        layer = self.network.add_slice(
            tensor, starts if _are_known(starts) else ones, sizes if _are_known(sizes) else ones, ones
        )
        for position, values in ((1, starts), (2, sizes)):
            if not _are_known(values):
                layer.set_input(position, self.pack(values))
        return layer

    def require_visible(self, axis: int) -> None:
        if axis < 0:
            raise Unsupported("implicit batch hides axis 0 from the layers")


def _are_known(sizes: Sequence[Size]) -> bool:
    return all(isinstance(size, int) for size in sizes)
