"""The shapes that come out of an op that is not checked, so that the ops after it still can be."""

from collections.abc import Mapping

from conformance.cases.case import Shape
from conformance.models.graph import Type, Value

_KEEP_SHAPE = """
    assign ceil celu cos dropout elu erf group_norm hard_shrink hardshrink hardtanh instance_norm log_softmax
    logical_not logsigmoid mish pow prelu reciprocal round rsqrt selu sign sin softplus softsign square swish
    tril tril_triu triu
""".split()  # noqa: SIM905
_KEEP_BATCH = """
    affine_channel bicubic_interp bicubic_interp_v2 bmm channel_shuffle conv3d conv3d_transpose
    deformable_conv depthwise_conv2d_transpose grid_sample grid_sampler linear_interp linear_interp_v2 lrn
    max_pool2d_with_index maxout pixel_shuffle pixel_unshuffle pool3d shuffle_channel temporal_shift
    trilinear_interp trilinear_interp_v2 unfold
    batch_norm conv2d conv2d_transpose depthwise_conv2d layer_norm pool2d
""".split()  # noqa: SIM905


def shape_of(op: str, inputs: Mapping[str, Value], recorded: Type) -> Shape | None:
    """Paddle's recorded shape. A dynamic axis has a size only where the op is known to keep its input's."""
    if -1 not in recorded.dims:
        return recorded.dims
    first = next((inputs[slot] for slot in ("X", "Input", *inputs) if slot in inputs), None)
    if first is None or first.shape is None:
        return None
    if op in _KEEP_SHAPE and recorded.admits(first.shape):
        return first.shape
    if op in _KEEP_BATCH and -1 not in recorded.dims[1:]:
        return first.shape[:1] + recorded.dims[1:]
    return None
