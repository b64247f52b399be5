"""Every difference between TensorRT versions. TensorRT-RTX numbers itself 1.x, so features are detected."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from reference.errors import Lacking, Unsupported

Tensor = Any
"""An ITensor. TensorRT ships no type information."""

_DTYPE_NAMES = {
    "float32": "FLOAT",
    "float16": "HALF",
    "bfloat16": "BF16",
    "int32": "INT32",
    "int64": "INT64",
    "bool": "BOOL",
}
_QUANTIZING = ("QUANTIZE", "DEQUANTIZE")


@dataclass(frozen=True)
class Features:
    dtypes: Mapping[str, Any]
    """TensorRT's DataType for each dtype that it can carry unchanged. Its int8 is a quantised float."""
    implicit_batch: bool
    fp16_flag: bool
    strong_typing: bool
    cast_layer: bool
    runtime_k: bool
    integer_top_k: bool
    optimization_level: bool
    fp8: bool

    @property
    def index_dtype(self) -> str:
        """The dtype of shape tensors, and the widest one for indices."""
        return "int64" if "int64" in self.dtypes else "int32"


def detect(trt: Any) -> Features:
    if not hasattr(trt, "SampleMode") or not hasattr(trt.ICudaEngine, "get_tensor_name"):
        raise Unsupported(f"TensorRT {trt.__version__} is too old: the converters need 8.5 or later")
    members = trt.DataType.__members__
    dtypes = {name: members[member] for name, member in _DTYPE_NAMES.items() if member in members}
    cast_layer = hasattr(trt.INetworkDefinition, "add_cast")
    strong_typing = hasattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED")
    return Features(
        dtypes=MappingProxyType(dtypes),
        implicit_batch=hasattr(trt.IExecutionContext, "execute_async"),
        fp16_flag=hasattr(trt.BuilderFlag, "FP16"),
        strong_typing=strong_typing,
        cast_layer=cast_layer,
        runtime_k=cast_layer,  # Both came with 8.6, and 8.5 inherits a set_input that does not work.
        integer_top_k="int64" in dtypes,
        optimization_level=hasattr(trt.IBuilderConfig, "builder_optimization_level"),
        fp8=strong_typing,  # 8.6 has the type's name, and no layer that takes it.
    )


def permit_quantized_types(trt: Any, network: Any, config: Any) -> None:
    """Weak typing builds Quantize and Dequantize layers only where a flag permits their type."""
    typed = getattr(trt.NetworkDefinitionCreationFlag, "STRONGLY_TYPED", None)
    if not hasattr(trt.BuilderFlag, "INT8") or (typed is not None and network.get_flag(typed)):
        return
    layers = (each for each in map(network.get_layer, range(network.num_layers)) if _quantizes(trt, each))
    types = {
        "FP8" if "FP8" in (each.get_input(0).dtype.name, each.get_output(0).dtype.name) else "INT8"
        for each in layers
    }
    for name in sorted(types):
        config.set_flag(getattr(trt.BuilderFlag, name))


def _quantizes(trt: Any, layer: Any) -> bool:
    return trt.ILayer.type.fget(layer).name in _QUANTIZING  # IActivationLayer has a `type` of its own.


class Network:
    """A network under construction, with one spelling for what the versions spell differently."""

    def __init__(
        self, trt: Any, features: Features, builder: Any, *, implicit_batch: bool, fp16_inside: bool
    ) -> None:
        if implicit_batch and not features.implicit_batch:
            raise Unsupported("implicit batch exists only in TensorRT 8")
        if fp16_inside and not features.fp16_flag:
            raise Unsupported("this TensorRT is strongly typed: it has no flag that allows fp16 inside")
        self.trt = trt
        self.features = features
        self.implicit_batch = implicit_batch
        self.fp16_inside = fp16_inside
        self.strongly_typed = features.strong_typing and not fp16_inside
        self.needs_fp32 = False
        """A converter sets this where fp16 kernels would be wrong, not just less precise."""
        self._casts: dict[Tensor, str] = {}
        self._unrounded: set[Tensor] = set()
        self._dequantized: set[Tensor] = set()
        creation, flags = trt.NetworkDefinitionCreationFlag, 0
        if self.strongly_typed:
            flags |= 1 << int(creation.STRONGLY_TYPED)
        if features.implicit_batch and not implicit_batch:
            flags |= 1 << int(creation.EXPLICIT_BATCH)
        self.network = builder.create_network(flags)

    def data_type(self, dtype: str) -> Any:
        if dtype not in self.features.dtypes:
            raise Unsupported(f"this TensorRT has no plain {dtype} tensors")
        return self.features.dtypes[dtype]

    def dtype(self, tensor: Tensor) -> str:
        if tensor.dtype == self.data_type("float32") and tensor in self._untyped_fp16():
            return "float16"
        names = (name for name, each in self.features.dtypes.items() if each == tensor.dtype)
        return next(names, tensor.dtype.name.lower())

    def _untyped_fp16(self) -> set[Tensor]:
        """Weak typing calls every computed float fp32. These are the tensors that follow from fp16 ones."""
        if self.strongly_typed:
            return set()
        inputs = map(self.network.get_input, range(self.network.num_inputs))
        found = {each for each in inputs if each.dtype == self.data_type("float16")}
        found |= {each for each, dtype in self._casts.items() if dtype == "float16"}
        for layer in self._layers() if found else ():
            if found.intersection(map(layer.get_input, range(layer.num_inputs))):
                outputs = set(map(layer.get_output, range(layer.num_outputs))) - self._casts.keys()
                found |= {each for each in outputs if each.dtype == self.data_type("float32")}
        return found

    def _layers(self) -> list[Any]:
        return [self.network.get_layer(index) for index in range(self.network.num_layers)]

    def cast(self, tensor: Tensor, dtype: str) -> Tensor:
        target = self.data_type(dtype)
        if self.dtype(tensor) == dtype:
            return tensor
        if self.implicit_batch and "bool" in (dtype, self.dtype(tensor)):
            raise Unsupported("implicit batch has no kernels for bool")
        if self.features.cast_layer and not self.implicit_batch:
            layer = self.network.add_cast(tensor, target)
        else:
            layer = self.network.add_identity(tensor)
            layer.set_output_type(0, target)
        self._casts[output := layer.get_output(0)] = dtype
        return output

    def quantize_dequantize(self, tensor: Tensor, steps: Tensor, axis: int, *, fp8: bool = False) -> Tensor:
        """An fp32 tensor, to INT8 or FP8 and back. The constant `steps` is 0-D, or runs along `axis`."""
        if fp8 and not self.features.fp8:
            raise Lacking("this TensorRT has no FP8")
        narrow = self.trt.DataType.FP8 if fp8 else self.trt.DataType.INT8
        pair = (self.network.add_quantize, narrow), (self.network.add_dequantize, self.data_type("float32"))
        for add, target in pair:
            layer = add(tensor, steps, target) if self.features.strong_typing else add(tensor, steps)
            layer.axis = axis
            tensor = layer.get_output(0)
        self._dequantized.add(tensor)
        return tensor

    def mark_output(self, name: str, tensor: Tensor) -> None:
        dtype = self.features.dtypes.get(self.dtype(tensor), tensor.dtype)
        tensor.name = name
        self.network.mark_output(tensor)
        if not self.strongly_typed:
            tensor.dtype = dtype  # Weak typing would otherwise turn an fp16 output into fp32.

    def unrounded(self, moved: Tensor) -> Tensor:
        """Keep in fp32 the layer that moved this data, where the FP16 flag is on.

        The builder picks each layer's precision apart, and could round one operand or one output alone.
        """
        if self.fp16_inside and not moved.is_network_input:
            self._unrounded.add(moved)
        return moved

    def set_precision(self, config: Any) -> None:
        """Weak typing runs fp16 kernels only where a flag permits them."""
        if self.strongly_typed or not (self.fp16_inside or self._untyped_fp16()):
            return
        config.set_flag(self.trt.BuilderFlag.FP16)
        if self.needs_fp32 or self._unrounded:
            config.set_flag(self.trt.BuilderFlag.OBEY_PRECISION_CONSTRAINTS)
            single = self.data_type("float32")
            for layer in self._layers():
                output = layer.get_output(0) if layer.num_outputs else None
                if output is None or not (self.needs_fp32 or output in self._unrounded):
                    continue
                is_single = output.dtype == single and self._casts.get(output) != "float16"
                if is_single and output not in self._dequantized:  # That layer's precision is its input's.
                    layer.precision = single
                    layer.set_output_type(0, single)
