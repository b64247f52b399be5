from collections.abc import Iterator, Sequence

from reference.accuracy import Close, Outcome
from reference.catalogue import operator
from reference.convolution import correlated, scattered, sum_of_products
from reference.dtypes import Array
from reference.images import IMAGES, VOLUMES, from_nchw, to_nchw
from reference.ops.conv2d import SIGNATURE


def _rule(outcome: Outcome) -> Iterator[Close]:
    return sum_of_products(conv3d, outcome)


def _transpose_rule(outcome: Outcome) -> Iterator[Close]:
    return sum_of_products(conv3d_transpose, outcome, is_transposed=True)


@operator(rule=_rule, **SIGNATURE)
def conv3d(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1, 1),
    paddings: Sequence[int] = (0, 0, 0),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1, 1),
    groups: int = 1,
    data_format: str = "NCDHW",
) -> Array:
    """As conv2d, with filters of shape [outputs, channels / groups, D, H, W]."""
    volumes = to_nchw(x, data_format, VOLUMES)
    result = correlated(volumes, weights, strides, paddings, padding_algorithm, dilations, groups)
    return from_nchw(result, data_format).astype(x.dtype)


@operator(rule=_transpose_rule, **SIGNATURE)
def conv3d_transpose(
    x: Array,
    weights: Array,
    *,
    strides: Sequence[int] = (1, 1, 1),
    paddings: Sequence[int] = (0, 0, 0),
    output_padding: Sequence[int] = (),
    output_size: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (1, 1, 1),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Array:
    """As conv2d_transpose, with filters [channels, outputs / groups, D, H, W]. Its layouts have 2-D names."""
    volumes, growth = to_nchw(x, data_format, IMAGES._replace(axes=3)), (output_padding, output_size)
    result = scattered(volumes, weights, strides, paddings, padding_algorithm, dilations, groups, *growth)
    return from_nchw(result, data_format).astype(x.dtype)
