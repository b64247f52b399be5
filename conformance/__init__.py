"""Tells whether PaddlePaddle ops convert to TensorRT correctly. Users' files import from here."""

from conformance import siblings

siblings.claim()

from converters.context import Context  # noqa: E402
from converters.registry import built_in_converter, converter  # noqa: E402
from reference.accuracy import Close, Outcome, arithmetic  # noqa: E402
from reference.catalogue import operator  # noqa: E402
from reference.errors import InvalidInput, Unsupported  # noqa: E402

__all__ = [
    "Close",
    "Context",
    "InvalidInput",
    "Outcome",
    "Unsupported",
    "arithmetic",
    "built_in_converter",
    "converter",
    "operator",
]
