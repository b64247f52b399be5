"""Arithmetic on sizes and positions, whether they are known at build time or only when the engine runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from converters.context import Context, Size
from converters.registry import Inputs
from converters.versions import Tensor
from reference.errors import Unsupported

MAX_RANK = 8
MAX_SIZE = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Extent:
    """A `Size` with operators. What is known adds no layer."""

    ctx: Context
    size: Size

    def _apply(self, operation: str, other: "Extent | int", neutral: int | None = None) -> "Extent":
        operand = other.size if isinstance(other, Extent) else other
        if isinstance(operand, int) and operand == neutral:
            return self
        known = [each for each in (self.size, operand) if isinstance(each, int)]
        if len(known) == 1 and abs(known[0]) > MAX_SIZE:
            raise Unsupported(f"{known[0]} is too large for arithmetic on dynamic shapes")
        return Extent(self.ctx, self.ctx.compute(operation, self.size, operand))

    def is_always(self, value: int) -> bool:
        return isinstance(self.size, int) and self.size == value

    def __add__(self, other: "Extent | int") -> "Extent":
        return self._apply("SUM", other, neutral=0)

    def __sub__(self, other: "Extent | int") -> "Extent":
        return self._apply("SUB", other, neutral=0)

    def __mul__(self, other: "Extent | int") -> "Extent":
        factor = other if isinstance(other, Extent) else Extent(self.ctx, other)
        if self.is_always(0) or factor.is_always(0):
            return Extent(self.ctx, 0)
        return factor if self.is_always(1) else self._apply("PROD", factor, neutral=1)

    def __floordiv__(self, other: "Extent | int") -> "Extent":
        return self._apply("FLOOR_DIV", other, neutral=1)

    def __mod__(self, other: "Extent | int") -> "Extent":
        return self - self // other * other

    def __neg__(self) -> "Extent":
        return Extent(self.ctx, 0) - self

    def __abs__(self) -> "Extent":
        return self.at_least(-self)

    def at_least(self, other: "Extent | int") -> "Extent":
        return self._apply("MAX", other)

    def at_most(self, other: "Extent | int") -> "Extent":
        return self._apply("MIN", other)

    def is_negative(self) -> "Extent":
        """1 or 0, to multiply by."""
        return -self.at_most(0).at_least(-1)

    def is_zero(self) -> "Extent":
        """1 or 0, to multiply by."""
        return -abs(self.at_most(1).at_least(-1)) + 1

    def require_above(self, other: "Extent | int", message: str) -> None:
        bound = other if isinstance(other, Extent) else Extent(self.ctx, other)
        self.ctx.require(bound._apply("LESS", self).size, message)

    def require_equal(self, other: "Extent | int", message: str) -> None:
        self.ctx.require(self._apply("EQUAL", other).size, message)


def extents(ctx: Context, sizes: Iterable[Size]) -> list[Extent]:
    return [Extent(ctx, size) for size in sizes]


def shape_of(ctx: Context, tensor: Tensor) -> list[Extent]:
    return extents(ctx, ctx.sizes(tensor))


def total(ctx: Context, terms: Iterable[Extent]) -> Extent:
    return sum(terms, Extent(ctx, 0))


def product(ctx: Context, factors: Iterable[Extent]) -> Extent:
    result = Extent(ctx, 1)
    for factor in factors:
        result *= factor
    return result


def overridden(ctx: Context, inputs: Inputs, slots: Sequence[str], attribute: Sequence[int]) -> list[Extent]:
    """The numbers in the first of these slots that is given, or else the attribute's."""
    slot = next((each for each in slots if each in inputs), None)
    if slot is None:
        return extents(ctx, attribute)
    is_list, sizes = isinstance(inputs[slot], list), []
    for tensor in inputs[slot] if is_list else [inputs[slot]]:
        ctx.require_dtype(tensor, "int32", "int64")
        ctx.require(len(tensor.shape) < 2, f"{tensor.name} must have rank 0 or 1")
        numbers = ctx.unpack(tensor if len(tensor.shape) else ctx.reshape(tensor, [1]))
        ctx.require(len(numbers) == 1 or not is_list, f"{tensor.name} must hold one number")
        sizes += numbers
    return extents(ctx, sizes)


def fixed_axis(ctx: Context, inputs: Inputs, attribute: int) -> int:
    """A layer's axis is fixed at build time, so the profile has to leave AxisTensor one value."""
    if "AxisTensor" not in inputs:
        return attribute
    given = overridden(ctx, inputs, ["AxisTensor"], ())
    ctx.require(len(given) == 1, "AxisTensor must hold one number")
    (low,), (high,) = ctx.value_ranges["AxisTensor"]
    if low != high:
        raise Unsupported("a layer has one axis, but the profile lets AxisTensor vary")
    given[0].require_equal(low, f"this engine was built for axis {low}")
    return low
