"""Paddle lets a tensor, or a list of tensors, override an attribute that holds integers."""

from collections.abc import Sequence

from reference.dtypes import Array
from reference.errors import InvalidInput


def integers(*sources: Array | Sequence[Array] | Sequence[int] | None) -> list[int]:
    """The numbers of the first source that is given."""
    source = next(each for each in sources if each is not None)
    if isinstance(source, Sequence):
        return [integer(each) for each in source]
    if source.ndim > 1:
        raise InvalidInput(f"a tensor of integers must have rank 0 or 1, not {source.ndim}")
    return [int(each) for each in source.ravel()]


def integer(*sources: Array | int | None) -> int:
    source = next(each for each in sources if each is not None)
    if isinstance(source, int):
        return source
    if source.shape not in ((), (1,)):
        raise InvalidInput(f"a tensor must hold one number here, not shape {list(source.shape)}")
    return int(source.item())
