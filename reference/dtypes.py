"""Tensor element types, under Paddle's names."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Tensors = dict[str, Array]

FLOATS = ("float32", "float16", "bfloat16", "float64")
INTEGERS = ("int32", "int64")
DTYPES: dict[str, np.dtype[Any]] = {
    name: np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    for name in (*FLOATS, *INTEGERS, "int8", "bool")
}
DTYPE_CODES = {
    0: "bool",
    2: "int32",
    3: "int64",
    4: "float16",
    5: "float32",
    6: "float64",
    21: "int8",
    22: "bfloat16",
}
"""The numbers by which Paddle's attributes name dtypes."""
CODE_OF = {dtype: code for code, dtype in DTYPE_CODES.items()}
FOREIGN_DTYPE_CODES = {1: "int16", 20: "uint8", 23: "complex64", 24: "complex128"}
"""Paddle has these too, and the harness does not."""


def dtype_named(code: int) -> str:
    return (DTYPE_CODES | FOREIGN_DTYPE_CODES).get(code, f"dtype_{code}")


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


def bits(array: Array) -> Array:
    """The same memory, as unsigned integers."""
    return array.view(f"u{array.itemsize}")
