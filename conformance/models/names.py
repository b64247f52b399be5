"""Paddle 3's names for ops, operands and attributes, as legacy ones. Each op's record has its own."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from conformance.ops import records


class Legacy(NamedTuple):
    op: str
    operands: list[str]
    """Each one's slot, or the attribute that it sets. `_` is one that is only overwritten."""
    renamed: Mapping[str, str] = {}


@functools.cache
def _by_name() -> dict[str, Legacy]:
    return {
        name: Legacy(record.op, operands.split(), record.renamed)
        for record in records().values()
        for name, operands in record.paddle3.items()
    }


def legacy_of(name: str) -> Legacy:
    plain = name.removesuffix("_")  # It marks the variant that works in place.
    return _by_name().get(name) or _by_name().get(plain, Legacy(plain, ["X"]))
