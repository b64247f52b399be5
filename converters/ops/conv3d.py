from converters.context import Context
from converters.images import IMAGE_LAYOUTS, VOLUME_LAYOUTS, require_images
from converters.ops.conv2d import converted, convolution, deconvolution
from converters.registry import Attrs, Inputs, converter
from converters.versions import Tensor


@converter("conv3d")
def conv3d(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["Input"], attrs["data_format"], 3, VOLUME_LAYOUTS)
    return converted(ctx, inputs, attrs, convolution)


@converter("conv3d_transpose")
def conv3d_transpose(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    require_images(ctx, inputs["Input"], attrs["data_format"], 3, IMAGE_LAYOUTS)
    return converted(ctx, inputs, attrs, deconvolution)
