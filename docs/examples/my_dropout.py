import numpy as np

from conformance import InvalidInput, Unsupported, converter


@converter("dropout")
def dropout(ctx, inputs, attrs):
    x, implementation = inputs["X"], attrs["dropout_implementation"]
    p = np.float32(attrs["dropout_prob"])  # Paddle holds a float attribute as fp32.
    ctx.require_dtype(x, "float32", "float16", "bfloat16")
    if not 0 <= p <= 1 or implementation not in ("upscale_in_train", "downgrade_in_infer"):
        raise InvalidInput("dropout_prob or dropout_implementation is out of range")
    if not attrs["is_test"]:
        raise Unsupported("training mode")
    if implementation == "upscale_in_train":
        return {"Out": ctx.network.add_identity(x).get_output(0)}
    factor = ctx.scalar_like(np.float32(1) - p, x)
    product = ctx.network.add_elementwise(x, factor, ctx.trt.ElementWiseOperation.PROD)
    return {"Out": product.get_output(0)}
