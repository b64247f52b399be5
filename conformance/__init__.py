"""Tells whether PaddlePaddle ops convert to TensorRT correctly. Users' converters import from here."""

from conformance import siblings

siblings.claim()

from converters.context import Context  # noqa: E402
from converters.registry import converter  # noqa: E402
from reference.errors import InvalidInput, Unsupported  # noqa: E402

__all__ = ["Context", "InvalidInput", "Unsupported", "converter"]
