"""Paddle's public API as text, so that a record needs no paddlepaddle and a script can show its call."""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Expression:
    """`paddle.abs(x)` gives the expression of that call."""

    source: str

    def __getattr__(self, name: str) -> "Expression":
        if name.startswith("__"):
            raise AttributeError(name)
        return Expression(f"{self.source}.{name}")

    def __call__(self, *arguments: Any, **keywords: Any) -> "Expression":
        words = [
            *map(source_of, arguments),
            *(f"{name}={source_of(each)}" for name, each in keywords.items()),
        ]
        return Expression(f"{self.source}({', '.join(words)})")


@dataclass(frozen=True)
class Operand:
    """An input of the case. In the source it is an item of `x`."""

    name: str
    dtype: str
    shape: tuple[int, ...]

    @property
    def ndim(self) -> int:
        return len(self.shape)


def source_of(value: Any) -> str:
    if isinstance(value, Expression):
        return value.source
    if isinstance(value, Operand):
        return f"x[{value.name!r}]"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(source_of, value))}]"
    return f'float("{value}")' if isinstance(value, float) and not math.isfinite(value) else repr(value)


paddle = Expression("paddle")
F = paddle.nn.functional
