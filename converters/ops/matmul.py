import numpy as np

from converters.context import Context
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS, NUMBERS
from converters.versions import Tensor
from reference.errors import Unsupported


@converter("matmul_v2")
def matmul_v2(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    """Y is a NumPy array where the model holds it as a parameter."""
    x, y = inputs["X"], inputs["Y"]
    is_parameter = isinstance(y, np.ndarray)
    dtype = ctx.require_dtype(x, *NUMBERS)
    ctx.require_dtype(x, y.dtype.name if is_parameter else ctx.dtype(y))
    x_rank, y_rank = ctx.rank(x), y.ndim if is_parameter else ctx.rank(y)
    ctx.require(min(x_rank, y_rank) > 0, "X and Y must have an axis")
    if dtype not in FLOATS:
        raise Unsupported("MatrixMultiply takes no integers, and a float would round above 2^24")
    if ctx.implicit_batch:
        if is_parameter and x_rank == y_rank > 2 and len(y) == 1:  # Every sample meets the same Y.
            y, y_rank = y[0], y_rank - 1
        # The rows of a matrix may be the batch: each is then a vector.
        are_rows = x_rank == 2 and y_rank <= 2 and not attrs["trans_x"]
        if not (are_rows or x_rank > max(y_rank, 2) if is_parameter else x_rank == y_rank > 2):
            raise Unsupported("implicit batch hides axis 0, which this product sums over or broadcasts")
    if is_parameter:
        y = ctx.constant(y, dtype)

    rank = max(len(x.shape), len(y.shape), 2)
    left, (*left_batch, _, inner) = _as_matrices(ctx, x, rank, attrs["trans_x"], is_left=True)
    right, (*right_batch, other_inner, _) = _as_matrices(ctx, y, rank, attrs["trans_y"], is_left=False)
    # TensorRT checks dynamic sizes itself.
    ctx.require(len({inner, other_inner} - {-1}) < 2, f"rows of {inner} meet columns of {other_inner}")
    for sizes in zip(left_batch, right_batch, strict=True):
        ctx.require(len(set(sizes) - {-1, 1}) < 2, f"the batch sizes {sizes} do not broadcast")
    result = ctx.network.add_matrix_multiply(*left, *right).get_output(0)
    added = [axis for axis, each in ((rank - 2, x), (rank - 1, y)) if len(each.shape) == 1]
    if added:
        result = ctx.reshape(
            result, [size for axis, size in enumerate(ctx.sizes(result)) if axis not in added]
        )
    return {"Out": result}


def _as_matrices(
    ctx: Context, operand: Tensor, rank: int, transpose: bool, is_left: bool
) -> tuple[tuple[Tensor, object], list[int]]:
    """The layer's two arguments for an operand, and the shape that it then multiplies with."""
    is_vector = len(operand.shape) == 1
    if len(operand.shape) < rank:
        sizes = ctx.sizes(operand) + [1] * (is_vector and not is_left)
        operand = ctx.reshape(operand, [1] * (rank - len(sizes)) + sizes)
    *batch, rows, columns = operand.shape
    if transpose and not is_vector:
        return (operand, ctx.trt.MatrixOperation.TRANSPOSE), [*batch, columns, rows]
    return (operand, ctx.trt.MatrixOperation.NONE), [*batch, rows, columns]
