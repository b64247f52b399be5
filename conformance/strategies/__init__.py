"""Hypothesis strategies for `trtconform fuzz`.

Each module here, `common` aside, has `STRATEGIES`: for each op, a strategy of drafts on a static engine.
"""

import functools
import importlib
import pkgutil

from hypothesis.strategies import SearchStrategy

from conformance.draft import Draft
from conformance.strategies.common import on_any_engine


@functools.cache
def by_op() -> dict[str, SearchStrategy[Draft]]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "common"]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return {op: each.flatmap(on_any_engine) for module in modules for op, each in module.STRATEGIES.items()}
