"""The known faults of both routes in constants, shapes and meshgrid."""

import math

import numpy as np

from conformance.routes.faults import DTYPE, REFUSAL, SHAPE, VALUES, Fault, Seen
from reference.dtypes import CODE_OF, DTYPE_CODES

_FILLS = "fill_constant fill_any_like"
_LABELS = {"fp32": "float32", "mixed": "float32", "fp16": "float16", "bf16": "bfloat16"}


def _input(c: Seen) -> str:
    return _LABELS.get(c.dtype, c.dtype)


def _target(c: Seen) -> str:
    return DTYPE_CODES.get(c.a.dtype) or _input(c)


def _numbers(c: Seen) -> list[float]:
    """Those that the attributes give."""
    given = [getattr(c.a, name, []) for name in ("value", "values", "start", "end", "step")]
    return [float(each) for value in given for each in (value if isinstance(value, list) else [value])]


def _is_beyond_int32(c: Seen) -> bool:
    """Only the mode tells what a ValueTensor holds."""
    return "fill_wide" in c.mode or any(2**31 <= abs(each) < math.inf for each in _numbers(c))


def _is_empty(c: Seen) -> bool:
    return 0 in c.a.shape and not c.has("ShapeTensor", "ShapeTensorList")


def _fp16_lacks_a_number(c: Seen) -> bool:
    with np.errstate(over="ignore"):
        is_rounded = any(float(np.float16(each)) != each for each in _numbers(c))
    return c.dtype in ("fp16", "mixed") and _target(c) == "float32" and is_rounded


def _changes_a_bound(c: Seen) -> bool:
    return any(np.array(each).astype(_target(c)).item() != each for each in _numbers(c))


_WEIGHTS = Fault(
    "special",
    "With fp16 allowed, an fp32 constant may be rounded as a weight",
    f"{_FILLS} assign_value range",
    _fp16_lacks_a_number,
    VALUES,
    "Nothing keeps it in fp32. TensorRT 8.5 has been seen to turn a large weight into 65,504, and to round a "
    "tie away from zero. The simulator always does.",
)
_INFINITY = Fault(
    "special",
    "A fill with an infinity gives 1e38",
    _FILLS,
    lambda c: not c.has("ValueTensor") and any(map(math.isinf, _numbers(c))),
    r"e\+3[78], expected -?inf",
    "The route spreads one constant by a Slice of stride 0, where TensorRT 8 makes an infinity finite.",
    "Feed the value as an input.",
)
_BOUNDS = Fault(
    "wrong",
    "arange has another length where its dtype does not hold a bound",
    "range",
    _changes_a_bound,
    SHAPE,
    "Paddle converts start, end and step to the dtype and then counts. The route counts with the numbers as "
    "they were given.",
    "Give bounds that the dtype holds, or scale a range of integers.",
)
_FRACTIONAL_START = Fault(
    "wrong",
    "arange of integers is off by one from a fractional start",
    "range",
    lambda c: c.is_integer and c.a.start % 1,
    VALUES,
    "Paddle truncates the start and then steps. The route steps from the fraction, and truncates each sum.",
    "Give a whole start.",
)

PADDLE3 = [
    Fault(
        "wrong",
        "full_like gives another dtype",
        "fill_any_like",
        lambda c: _target(c) == "int32" or _target(c) != _input(c),
        f"{DTYPE}|OverflowError",
        "The converter's table has other numbers than Paddle 3's dtypes. So int32 becomes float32, and most "
        "others are ignored for the input's.",
        "Use `full` with the input's shape.",
    ),
    Fault(
        "wrong",
        "full_batch_size_like always gives int32",
        "fill_constant_batch_size_like",
        lambda c: c.a.dtype not in (CODE_OF["int32"], CODE_OF["int64"]),
        f"{DTYPE}|{VALUES}|OverflowError",
        "The converter never reads `dtype`, and holds the value in an int32 constant.",
        "Use `full` with the batch size from `shape`.",
    ),
    Fault(
        "wrong",
        "The shape of a 0-D tensor is [1]",
        "shape shape64",
        lambda c: not c.x,
        SHAPE,
        "The driver holds each 0-D value as [1].",
    ),
    _BOUNDS,
    _FRACTIONAL_START,
    Fault(
        "special",
        "arange rounds integers above 2^24",
        "range",
        lambda c: c.is_integer and max(map(abs, _numbers(c))) > 2**24,
        f"{VALUES}|{SHAPE}",
        "The API saves plain bounds as float64, which the converter of `full` holds as float32.",
    ),
    Fault(
        "refused",
        "meshgrid takes no integers",
        "meshgrid",
        lambda c: c.is_integer,
        REFUSAL,
        "The converter multiplies each input by a float32 tensor of ones.",
        "Cast to float32 first.",
    ),
    Fault(
        "refused",
        "A 0-D full of a tensor's value raises",
        "fill_constant",
        lambda c: c.has("ValueTensor") and not c.a.shape,
        "must be an ITensor",
        "The converter of `full_int_array` gives no tensor for an empty list.",
    ),
    Fault(
        "refused",
        "An empty constant raises",
        "fill_constant assign_value",
        _is_empty,
        "addConstant",
        "TensorRT wants no address for weights of no elements, and NumPy's empty array has one.",
    ),
    Fault(
        "refused",
        "assign_value takes no bool",
        "assign_value",
        lambda c: c.dtype == "bool",
        "Unsupported dtype",
        "The converter's table of dtypes lacks it.",
    ),
    Fault(
        "special",
        "An int64 constant is cut to 32 bits, or raises",
        f"{_FILLS} assign_value full_int_array",
        lambda c: _target(c) == "int64" and _is_beyond_int32(c),
        f"{VALUES}|OverflowError",
        "The converters hold it as int32. Where they hand NumPy 2 a Python integer, that raises.",
    ),
    Fault(
        "special",
        "meshgrid flushes subnormals",
        "meshgrid",
        lambda c: c.data == "subnormal",
        VALUES,
        "The converter broadcasts by a product with ones.",
    ),
    Fault(
        "special",
        "full of a tensor's value turns -0 into 0",
        "fill_constant",
        lambda c: c.has("ValueTensor") and "negzero" in c.mode,
        VALUES,
        "A Fill layer adds steps of 0 to it.",
    ),
    _WEIGHTS,
    _INFINITY,
]

PADDLE2ONNX = [
    Fault(
        "wrong",
        "A 0-D full_like, or full of a tensor's value, has shape [1]",
        _FILLS,
        lambda c: not c.x if c.op == "fill_any_like" else c.has("ValueTensor") and not c.a.shape,
        SHAPE,
        "The file expands a value of shape [1], which cannot lose its axis.",
    ),
    Fault(
        "wrong",
        "meshgrid with a 0-D input gives another shape",
        "meshgrid",
        lambda c: [] in c.shapes.values(),
        SHAPE,
        "The file joins the inputs' shapes, to which a 0-D one adds nothing.",
        "Reshape it to [1].",
    ),
    _BOUNDS,
    _FRACTIONAL_START,
    Fault(
        "refused",
        "A constant of 16-bit floats, or a list of bool, aborts the export",
        "fill_constant assign_value",
        lambda c: c.dtype in ("fp16", "bf16") or (c.op, c.dtype) == ("assign_value", "bool"),
        "in Constant function",
        "The exporter's helper for constants lacks these dtypes.",
        "Make it in float32 or int32, and cast.",
    ),
    Fault(
        "refused",
        "An empty assign_value gives a broken file",
        "assign_value",
        _is_empty,
        "null tensor",
        "Neither TensorRT's parser nor ONNX Runtime takes the constant.",
    ),
    Fault(
        "refused",
        "meshgrid refuses an empty input",
        "meshgrid",
        lambda c: [0] in c.shapes.values(),
        REFUSAL,
        "ONNX's Reshape takes a size of 0 for a copy of the input's.",
    ),
    _WEIGHTS,
    _INFINITY,
]
