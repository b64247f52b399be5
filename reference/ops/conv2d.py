from collections.abc import Iterator, Sequence
from typing import Any

from reference.accuracy import Close, Outcome
from reference.catalogue import operator
from reference.convolution import correlated, scattered, sum_of_products
from reference.dtypes import FLOATS, Array
from reference.images import from_nchw, to_nchw


def _rule(outcome: Outcome) -> Iterator[Close]:
    return sum_of_products(conv2d, outcome)


def _transpose_rule(outcome: Outcome) -> Iterator[Close]:
    return sum_of_products(conv2d_transpose, outcome, is_transposed=True)


SIGNATURE: dict[str, Any] = {
    "inputs": ("Input", "Filter"),
    "outputs": ("Output",),
    "weight_inputs": ("Filter",),
    "dtypes": FLOATS,
}


@operator("depthwise_conv2d", rule=_rule, **SIGNATURE)
@operator(rule=_rule, **SIGNATURE)
def conv2d(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_cudnn: bool = True,
    use_mkldnn: bool = False,
) -> Array:
    """Correlate with filters of shape [outputs, channels / groups, H, W]. SAME padding ignores dilations."""
    images = to_nchw(x, data_format)
    result = correlated(images, weights, strides, paddings, padding_algorithm, dilations, groups)
    return from_nchw(result, data_format).astype(x.dtype)


@operator("depthwise_conv2d_transpose", rule=_transpose_rule, **SIGNATURE)
@operator(rule=_transpose_rule, **SIGNATURE)
def conv2d_transpose(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    output_padding: Sequence[int] = (),
    output_size: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_cudnn: bool = True,
    use_mkldnn: bool = False,
) -> Array:
    """Each pixel adds its multiple of filters [channels, outputs / groups, H, W]. The paddings then crop."""
    images, growth = to_nchw(x, data_format), (output_padding, output_size)
    result = scattered(images, weights, strides, paddings, padding_algorithm, dilations, groups, *growth)
    return from_nchw(result, data_format).astype(x.dtype)
