from typing import Any

import numpy as np

from conformance.backends.base import Refused
from conformance.backends.sim.layers.table import NotModelled, flushed, models, require
from reference.dtypes import Array, is_float


@models("Einsum")
def einsum(*operands: Array, equation: str) -> Any:
    """Sums are exact and rounded once, where a GPU rounds as it goes."""
    dtype, terms = operands[0].dtype, equation.replace(" ", "").partition("->")[0].split(",")
    if not is_float(dtype):
        raise NotModelled(f"an Einsum of {dtype}")
    if len(terms) > 2 or "." in equation:
        raise Refused(
            "TensorRT", f"TensorRT 8 would refuse {equation}: Einsum has no ellipsis or third operand"
        )
    if any(len(set(term)) < len(term) for term in terms):
        raise NotModelled("an Einsum of a diagonal, for which TensorRT 8 logs an error and gives garbage")
    sizes: dict[str, set[int]] = {}
    for term, operand in zip(terms, operands, strict=True):
        for label, size in zip(term, operand.shape, strict=True):
            sizes.setdefault(label, set()).add(size)
    shapes = [list(each.shape) for each in operands]
    require(all(len(each - {1}) < 2 for each in sizes.values()), f"Einsum of {shapes} in {equation}")
    if any(len(each) > 1 and label not in equation.partition("->")[2] for label, each in sizes.items()):
        raise NotModelled("an Einsum that broadcasts an axis which it sums over")
    if len(operands) == 1 and (moved := np.einsum(equation, operands[0].astype(np.float64))).ndim == len(
        sizes
    ):
        return moved
    wide = (flushed(each).astype(np.float64) for each in operands)
    return flushed(np.asarray(np.einsum(equation, *wide)).astype(dtype))
