"""Keeps TensorRT 8 from timing each kernel again in every vectorised and channels-last layout.

That is most of a build's time. An engine's inputs and outputs are linear, so such a kernel needs a copy
before and after it, which only a convolution can make up for.
"""

from typing import Any


def can_choose(trt: Any) -> bool:
    return hasattr(getattr(trt, "IAlgorithmIOInfo", None), "tensor_format")


def may_gain(trt: Any, network: Any) -> bool:
    kinds = {network.get_layer(index).type for index in range(network.num_layers)}
    return bool(kinds & {trt.LayerType.CONVOLUTION, trt.LayerType.DECONVOLUTION})


def linear_selector(trt: Any) -> Any:
    """The builder still times all that this leaves it, in every precision."""

    def is_linear(tensor: Any) -> bool:
        strides = tensor.strides
        is_dense = strides.__len__() < 1 or strides[len(strides) - 1] == 1
        return bool(tensor.tensor_format == trt.TensorFormat.LINEAR and is_dense)

    class Selector(trt.IAlgorithmSelector):  # type: ignore[misc]
        def select_algorithms(self, layer: Any, choices: list[Any]) -> list[int]:
            tensors = range(layer.num_inputs + layer.num_outputs)
            linear = [
                number
                for number, choice in enumerate(choices)
                if all(is_linear(choice.get_algorithm_io_info(index)) for index in tensors)
            ]
            return linear or list(range(len(choices)))

        def report_algorithms(self, layers: list[Any], chosen: list[Any]) -> None:
            pass

    return Selector()
