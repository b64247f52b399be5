"""Functions and classes as source that stands alone, with the definitions that they use."""

import ast
import inspect
import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any

_IMPORTABLE = {*sys.stdlib_module_names, "numpy"}


class NotPortable(Exception):
    """It needs something that has no source of its own, such as a closure or another package."""


def source_of(definitions: Iterable[Any], provided: Collection[str]) -> str:
    """Each definition comes after those that it uses. Annotations are left unevaluated."""
    imports: dict[str, None] = {}
    blocks: list[str] = []
    bound: dict[str, Any] = {}

    def bind(name: str, value: Any) -> None:
        if name in provided or bound.get(name, bind) is value:
            return
        if name in bound:
            raise NotPortable(f"two things are called {name}")
        bound[name] = value
        home = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
        if home.partition(".")[0] in _IMPORTABLE:
            start = "import" if inspect.ismodule(value) else f"from {home} import"
            imports[f"{start} {value.__name__}" + (f" as {name}" if name != value.__name__ else "")] = None
        elif _is_literal(value):
            blocks.append(f"{name} = {value!r}")
        elif getattr(value, "__qualname__", None) == name and not hasattr(value, "__wrapped__"):
            source, scope = inspect.getsource(value), vars(sys.modules[home])
            for used in _names(ast.parse(source)):
                if used in scope:
                    bind(used, scope[used])
            blocks.append(source.strip())
        else:
            raise NotPortable(f"{name} is no plain function, class or constant")

    for definition in definitions:
        bind(getattr(definition, "__name__", "the rule"), definition)
    return "\n\n\n".join(["\n".join(sorted(imports, reverse=True)), *blocks])


def _is_literal(value: Any) -> bool:
    try:
        return bool(ast.literal_eval(repr(value)) == value)
    except (ValueError, SyntaxError):
        return False


def _names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    for field, value in ast.iter_fields(node):
        for child in (
            () if field in ("annotation", "returns") else value if isinstance(value, list) else [value]
        ):
            if isinstance(child, ast.AST):
                yield from _names(child)
