"""TensorRT's layers in NumPy, one module per family. Importing a module registers its models."""

from conformance.backends.sim.layers import arithmetic, indexing, ranking, shaping, sources
from conformance.backends.sim.layers.table import MODELS, Model, NotModelled

__all__ = ["MODELS", "Model", "NotModelled", "arithmetic", "indexing", "ranking", "shaping", "sources"]
