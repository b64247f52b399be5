"""TensorRT's layers in NumPy, one module per family. Importing a module registers its models."""

import importlib
import pkgutil

from conformance.backends.sim.layers.table import MODELS, Model, NotModelled

__all__ = ["MODELS", "Model", "NotModelled"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
