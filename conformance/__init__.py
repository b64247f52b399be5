"""Tells whether PaddlePaddle ops convert to TensorRT correctly. Users' files import from here."""

from conformance import siblings

siblings.claim()

from conformance.planning.calls import F, paddle  # noqa: E402
from conformance.planning.record import Input, Record, example  # noqa: E402
from converters.context import Context  # noqa: E402
from converters.registry import built_in_converter, converter  # noqa: E402
from reference.accuracy import Close, Outcome, arithmetic  # noqa: E402
from reference.catalogue import operator  # noqa: E402
from reference.errors import InvalidInput, Unsupported  # noqa: E402

__all__ = [
    "Close",
    "Context",
    "F",
    "Input",
    "InvalidInput",
    "Outcome",
    "Record",
    "Unsupported",
    "arithmetic",
    "built_in_converter",
    "converter",
    "example",
    "operator",
    "paddle",
]
