import numpy as np

from reference.catalogue import operator
from reference.dtypes import CODE_OF, INTEGERS, Array
from reference.errors import InvalidInput, Undefined, Unsupported
from reference.overrides import integer
from reference.sizes import require_size


@operator(inputs=("X", "depth_tensor"), shape_inputs=("depth_tensor",), dtypes=INTEGERS)
def one_hot_v2(
    x: Array,
    depth_tensor: Array | None = None,
    *,
    depth: int = -1,
    dtype: int = CODE_OF["float32"],
    allow_out_of_range: bool = False,
) -> Array:
    """A new last axis of `depth` floats, with 1 at each index and 0 elsewhere. None counts from the end."""
    depth = integer(depth_tensor, depth)
    if depth < min(x.size, 1):
        raise InvalidInput(f"depth {depth} leaves no index valid")
    if dtype != CODE_OF["float32"]:
        raise Unsupported("Paddle 3's one_hot gives only float32")
    if ((x < 0) | (x >= depth)).any():
        raise Undefined("an index is out of range")
    require_size([*x.shape, depth])
    return np.asarray(x[..., None] == np.arange(depth), np.float32)
