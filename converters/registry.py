"""Converters by op name."""

import difflib
import functools
import importlib
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from converters import ops
from converters.context import Context
from converters.versions import Tensor

Inputs = Mapping[str, Tensor]
Attrs = Mapping[str, Any]
Converter = Callable[[Context, Inputs, Attrs], Mapping[str, Tensor]]

_collectors: list[list[tuple[str, Converter]]] = [[]]


def converter(op: str) -> Callable[[Converter], Converter]:
    """Register a function as the converter of the Paddle op with this name."""
    if not isinstance(op, str):
        raise TypeError('@converter takes the name of the op, as in @converter("dropout")')

    def register(function: Converter) -> Converter:
        _collectors[-1].append((op, function))
        return function

    return register


@contextmanager
def collecting() -> Iterator[list[tuple[str, Converter]]]:
    """Keep the converters that are registered inside the block apart from the built-in ones."""
    built_in()
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()


@functools.cache
def built_in() -> dict[str, Converter]:
    for module in pkgutil.iter_modules(ops.__path__):
        importlib.import_module(f"{ops.__name__}.{module.name}")
    return dict(_collectors[0])


def built_in_converter(op: str) -> Converter:
    """The function that converts this op by default, for a converter of your own to wrap."""
    if op not in built_in():
        near = difflib.get_close_matches(op, built_in(), 1)
        raise LookupError(
            f"there is no built-in converter for {op!r}" + (f": did you mean {near[0]!r}?" if near else "")
        )
    return built_in()[op]
