"""TensorRT's Einsum layer has no ellipsis, no diagonal and no implicit batch, so this uses plainer ones."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass

from converters.context import Context
from converters.extents import Extent, product, shape_of
from converters.moving import reshaped, window
from converters.ops.reductions import accumulator, reduce
from converters.registry import Attrs, Inputs, converter
from converters.terms import FLOATS
from converters.versions import Tensor
from reference.errors import Unsupported

_TERM = r"[a-z]*(\.\.\.)?[a-z]*"


@dataclass(frozen=True)
class _Labelled:
    """A tensor with a label for each axis that its layers see."""

    ctx: Context
    tensor: Tensor
    labels: str

    def sizes(self, labels: str) -> list[Extent]:
        shape = shape_of(self.ctx, self.tensor)
        return [shape[self.labels.index(label)] for label in labels]

    def ordered(self, labels: str) -> Tensor:
        return self.ctx.transpose(self.tensor, [self.labels.index(label) for label in labels])

    def stretched(self, label: str, size: Extent) -> "_Labelled":
        """An axis broadcasts only if it is known to be 1."""
        shape, axis = shape_of(self.ctx, self.tensor), self.labels.index(label)
        if size.is_always(1):
            return self
        if not shape[axis].is_always(1):
            shape[axis].require_equal(size, "the axes of one label must have one size")
            return self
        shape[axis] = size
        return _Labelled(self.ctx, window(self.ctx, self.tensor, shape, {}, mode="WRAP"), self.labels)


@converter("einsum")
def einsum(ctx: Context, inputs: Inputs, attrs: Attrs) -> dict[str, Tensor]:
    tensors = inputs["Operands"]
    ctx.require(len(tensors) <= 2, "einsum takes one or two operands")
    ctx.require_dtype(tensors[-1], ctx.require_dtype(tensors[0], *FLOATS))
    terms, output = _parsed(ctx, attrs["equation"], [ctx.rank(each) for each in tensors])
    if len(set(output)) < len(output):
        raise Unsupported("the output repeats a label")
    if ctx.implicit_batch:
        if not output or any(term.rfind(output[0]) for term in terms):
            raise Unsupported("implicit batch hides axis 0, which this equation sums over or moves")
        terms, output = [term[1:] for term in terms], output[1:]
    operands = [
        _summed(
            _diagonal(_Labelled(ctx, tensor, term)), kept=output + "".join(terms[:place] + terms[place + 1 :])
        )
        for place, (tensor, term) in enumerate(zip(tensors, terms, strict=True))
    ]
    result = operands[0] if len(operands) == 1 else _product(operands[0], operands[1], output)
    return {"Out": result.ordered(output)}


def _parsed(ctx: Context, equation: str, ranks: Sequence[int]) -> tuple[list[str], str]:
    """The labels of each operand, and of the output. An ellipsis becomes digits, counted from its end."""
    equation = equation.replace(" ", "")
    form = ",".join([_TERM] * len(ranks)) + f"(->{_TERM})?"
    ctx.require(bool(re.fullmatch(form, equation)), f"{equation!r} is no equation for {len(ranks)} operands")
    left, arrow, right = equation.partition("->")
    if not arrow:
        once = (label for label in sorted(left) if label.isalpha() and left.count(label) == 1)
        right = "..." * ("..." in left) + "".join(once)
    ctx.require("..." in right or "..." not in left, "the output must keep the ellipsis")
    written = left.split(",")
    spans = [
        string.digits[: max(rank - len(term) + 3, 0)][::-1] * ("..." in term)
        for term, rank in zip(written, ranks, strict=True)
    ]
    terms = [term.replace("...", span) for term, span in zip(written, spans, strict=True)]
    output = right.replace("...", max(spans, key=len))
    ctx.require(list(map(len, terms)) == list(ranks), f"{equation!r} does not suit the ranks {list(ranks)}")
    ctx.require(set(output) <= set("".join(terms)), "the output has a label that no operand has")
    return terms, output


def _diagonal(x: _Labelled) -> _Labelled:
    """In a flattened square, it is every (side + 1)th element."""
    ctx = x.ctx
    while label := next((each for each in x.labels if x.labels.count(each) > 1), None):
        spare = next(each for each in string.ascii_uppercase if each not in x.labels)
        x = _Labelled(ctx, x.tensor, x.labels.replace(label, spare, 1))
        x = x.stretched(spare, *x.sizes(label))
        x = x.stretched(label, *x.sizes(spare))
        pair = [x.labels.index(spare), x.labels.index(label)]
        others = [axis for axis in range(len(x.labels)) if axis not in pair]
        square = ctx.transpose(x.tensor, others + pair)
        *outer, side, _ = shape_of(ctx, square)
        flat = reshaped(ctx, square, [*outer, side * side])
        picked = window(ctx, flat, [*outer, side], {}, {len(outer): side + 1})
        x = _Labelled(ctx, picked, "".join(x.labels[axis] for axis in others) + label)
    return x


def _summed(x: _Labelled, kept: str) -> _Labelled:
    if not (axes := [axis for axis, label in enumerate(x.labels) if label not in kept]):
        return x
    total = reduce(x.ctx, accumulator(x.ctx, x.tensor), "SUM", axes, keep_dim=False)
    labels = "".join(label for label in x.labels if label in kept)
    return _Labelled(x.ctx, x.ctx.cast(total, x.ctx.dtype(x.tensor)), labels)


def _product(x: _Labelled, y: _Labelled, output: str) -> _Labelled:
    """As [*batch, rows, inner] times [*batch, inner, columns]. The layer broadcasts the batch."""
    ctx = x.ctx
    batch = "".join(each for each in output if each in x.labels and each in y.labels)
    inner = "".join(each for each in x.labels if each not in output)
    rows, columns = ("".join(each for each in output if each not in other.labels) for other in (y, x))
    for label in inner:
        x = x.stretched(label, *y.sizes(label))
        y = y.stretched(label, *x.sizes(label))
    for label in batch:
        sizes = {each.tensor.shape[each.labels.index(label)] for each in (x, y)}
        ctx.require(len(sizes - {-1, 1}) < 2, f"the sizes {sorted(sizes)} do not broadcast")

    def matrices(operand: _Labelled, first: str, second: str) -> Tensor:
        ordered = operand.ordered(batch + first + second)
        if len(first) == len(second) == 1:
            return ordered
        merged = (product(ctx, operand.sizes(each)) for each in (first, second))
        return reshaped(ctx, ordered, [*operand.sizes(batch), *merged])

    plain = ctx.trt.MatrixOperation.NONE
    layer = ctx.network.add_matrix_multiply(
        matrices(x, rows, inner), plain, matrices(y, inner, columns), plain
    )
    result = layer.get_output(0)
    if not len(rows) == len(columns) == 1:
        result = reshaped(ctx, result, [*shape_of(ctx, result)[:-2], *x.sizes(rows), *y.sizes(columns)])
    return _Labelled(ctx, result, batch + rows + columns)
