"""A backend turns a case into outputs. Each module here is named after one, and names its class BACKEND."""

import importlib

from conformance.backends.base import Backend
from conformance.options import Target


def create(target: Target) -> Backend:
    module = importlib.import_module(f"{__name__}.{target.backend.replace('-', '_')}")
    backend: Backend = module.BACKEND(target)
    return backend
