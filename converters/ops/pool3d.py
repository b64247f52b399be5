from converters.context import Context
from converters.images import VOLUME_LAYOUTS, require_images
from converters.ops.pool2d import pooled
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor


@converter("pool3d")
def pool3d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["X"], attrs["data_format"], 3, VOLUME_LAYOUTS)
    return pooled(ctx, inputs, attrs)
