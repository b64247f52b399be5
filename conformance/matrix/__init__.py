"""The built-in cases.

Each module here has a `cases()` for one op or family. It may also have `PADDLE_ACCIDENTS`:
for each op, a function of inputs and attributes that names what Paddle's CPU kernel gets wrong on them.
"""

import functools
import importlib
import pkgutil
from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any

from conformance.cases import Case
from reference.catalogue import catalogue
from reference.dtypes import Tensors


@functools.cache
def _modules(only: frozenset[str] = frozenset()) -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    return [importlib.import_module(f"{__name__}.{name}") for name in names if name in only or not only]


def built_in_cases() -> list[Case]:
    return [case for module in _modules() for case in module.cases()]


def cases_around(ops: Collection[str]) -> list[Case]:
    """Every case of these ops, among others. It builds only the modules named as their references' are.

    Where that does not find them all, it gives the whole matrix.
    """
    known = catalogue()
    homes = frozenset(known[op].function.__module__.rpartition(".")[2] for op in ops if op in known)
    cases = [case for module in _modules(homes) for case in module.cases()] if homes else []
    return cases if ops and {case.engine.op for case in cases} >= set(ops) else built_in_cases()


def paddle_accident(op: str, inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    for module in _modules():
        if accident := getattr(module, "PADDLE_ACCIDENTS", {}).get(op):
            return accident(inputs, attrs)  # type: ignore[no-any-return]
    return None
