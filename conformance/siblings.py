"""The packages beside this one have common names, which a user's own folders may shadow on sys.path."""

import importlib.machinery
import importlib.util
import sys
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent
NAMES = ("reference", "converters", "reports")


def evict(package: str) -> dict[str, ModuleType]:
    """Take a package and its modules out of sys.modules."""
    names = [name for name in sys.modules if name.partition(".")[0] == package]
    return {name: sys.modules.pop(name) for name in names}


def claim() -> None:
    """Import them from where this package is installed. A namesake's other modules stay importable."""
    for name in NAMES:
        namesake = importlib.util.find_spec(name)
        ours = importlib.machinery.PathFinder.find_spec(name, [str(ROOT)])
        assert ours
        assert ours.loader
        if namesake and namesake.origin and Path(namesake.origin).resolve().parent == ROOT / name:
            continue
        sys.modules[name] = module = importlib.util.module_from_spec(ours)
        ours.loader.exec_module(module)
        module.__path__ = [*module.__path__, *((namesake and namesake.submodule_search_locations) or [])]
