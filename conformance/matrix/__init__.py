"""The built-in cases.

Each module here has a `cases()` for one op or family. It may also have `PADDLE_ACCIDENTS`:
for each op, a function of inputs and attributes that names what Paddle's CPU kernel gets wrong on them.
"""

import functools
import importlib
import pkgutil
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from conformance.cases import Case
from reference.dtypes import Tensors


@functools.cache
def _modules() -> list[ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg]
    return [importlib.import_module(f"{__name__}.{name}") for name in names]


def built_in_cases() -> list[Case]:
    return [case for module in _modules() for case in module.cases()]


def paddle_accident(op: str, inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    for module in _modules():
        if accident := getattr(module, "PADDLE_ACCIDENTS", {}).get(op):
            return accident(inputs, attrs)  # type: ignore[no-any-return]
    return None
