from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from conformance.cases import MIXED, Case, ShapeMode
from conformance.matrix.terms.cover import (
    MODEL,
    SHAPE_MODES,
    Mode,
    Setup,
    Span,
    Values,
    cover,
    invalid,
    single,
)
from reference.dtypes import Tensors

DTYPES = ["float32", "float16", MIXED, "int32", "bfloat16", "int64"]
EXPLICIT = SHAPE_MODES[:2]
ODD: list[Span] = [(1, 3, 6), (5, 5, 8), (9, 13, 37)]
LOGITS: list[Span] = [(1, 32, 40), 1000]


def _setup(
    label: str, shape: Sequence[Span], shape_modes: Sequence[ShapeMode] = SHAPE_MODES, **attrs: int
) -> Setup:
    return Setup(label, {"X": shape}, attrs, shape_modes)


LAST_AXIS = (
    _setup("odd", ODD, k=6),
    _setup("ones", [(1, 1, 4), (1, 7, 9), (1, 1, 3)], k=1),
    _setup("rank1", [(9, 17, 40)], EXPLICIT, k=9),
    _setup("whole", [(1, 2, 5), 11], k=11),
    _setup("scalar", [], ["static"], k=1),
    _setup("empty", [(0, 0, 3), (4, 6, 9)], EXPLICIT, k=2),
    _setup(MODEL, LOGITS, k=5),
)
OTHER_AXES = (
    _setup("axis1", [(1, 2, 4), (7, 9, 14), 3, (1, 5, 7)], k=5, axis=1),
    _setup("axis0", [(6, 7, 11), 2, 1, (1, 3, 5), 2], EXPLICIT, k=4, axis=0),
    _setup("axis_minus3", [(1, 2, 4), 2, (6, 8, 11), 3, 5], k=6, axis=-3),
)
K_TENSOR = (
    # The tensor must override the attribute, given or not.
    Setup("odd", {"X": ODD, "K": Values([(1, 4, 9)])}, {"k": 2}, SHAPE_MODES[1:]),
    Setup(MODEL, {"X": LOGITS, "K": Values([5], shape=())}, {}, ["static"]),
)


def _either_op(op: str) -> Iterator[Case]:
    yield from cover(op, DTYPES[:1], [Mode("k_max", {"k": 3840}, [_setup("long", [2, 4099], ["static"])])])
    yield single(op, "k_above_max", _setup("long", [2, 4099], k=3841))
    yield single(
        op, "k_above_max", Setup("tensor", {"X": [2, 4099], "K": Values([(1, 4, 3841)])}), point="max"
    )
    yield single(op, "default", _setup("odd", ODD), "float64")
    yield single(op, "default", _setup("batch_axis", [(3, 5, 8)], k=2), shape_mode="implicit")
    for shape_mode in SHAPE_MODES:
        yield invalid(op, _setup("k_zero", ODD, k=0), shape_mode=shape_mode)
        yield invalid(op, _setup("k_above_size", ODD, k=38), shape_mode=shape_mode)
    yield invalid(op, _setup("k_negative", ODD, k=-2))
    yield invalid(op, _setup("booleans", ODD), "bool")
    yield invalid(op, Setup("k_tensor_above_size", {"X": ODD, "K": Values([(1, 4, 14)])}), point="max")
    yield invalid(
        op,
        Setup("k_tensor_above_size", {"X": ODD, "K": Values([(1, 4, 14)])}),
        "float32",
        "dynamic",
        "crossed",
    )
    yield invalid(op, Setup("k_tensor_zero", {"X": ODD, "K": Values([(0, 4, 9)])}), point="min")
    yield invalid(op, Setup("k_tensor_of_two", {"X": ODD, "K": Values([2, 3])}))


def cases() -> Iterator[Case]:
    default = Mode("default", {}, [_setup("odd", ODD), _setup(MODEL, LOGITS)])
    whole_axis = Mode("k_all", {"k": 13}, [_setup("odd", [*ODD[:2], 13]), _setup(MODEL, [(1, 512, 600), 13])])
    k_tensor = Mode("k_tensor", {}, K_TENSOR, brief=True)
    yield from cover("top_k", DTYPES, [default, Mode("k", {}, LAST_AXIS), whole_axis, k_tensor])
    yield from _either_op("top_k")

    smallest_on_axis_1 = Setup("axis1", {"X": ODD, "K": Values([(1, 3, 5)])}, {"axis": 1, "largest": False})
    setups = (*OTHER_AXES, *LAST_AXIS)
    modes = [
        default,
        Mode("largest", {"largest": True, "sorted": True}, setups),
        Mode("smallest", {"largest": False}, setups),
        Mode("largest_unsorted", {"sorted": False}, setups),
        Mode("smallest_unsorted", {"largest": False, "sorted": False}, setups),
        Mode("k_tensor", {}, [*K_TENSOR, smallest_on_axis_1], brief=True),
    ]
    yield from cover("top_k_v2", DTYPES, modes)
    yield from _either_op("top_k_v2")
    yield single(
        "top_k_v2", "largest", _setup("batch_axis", [(3, 5, 8), 4], k=2, axis=0), shape_mode="implicit"
    )
    yield invalid("top_k_v2", _setup("axis_above", ODD, axis=3))
    yield invalid("top_k_v2", _setup("axis_below", ODD, axis=-4))


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if "K" in inputs and inputs["K"].ravel().tolist() == [0]:
        return "K = 0 passes as a tensor"
    if "K" in inputs and not inputs["X"].size:
        return "with a K tensor, an empty input gives an output of size -1"
    x = inputs["X"]
    if not x.ndim and (inputs["K"].ravel().tolist() if "K" in inputs else [attrs["k"]]) != [1]:
        return "k is unchecked for a 0-D input"
    if -x.ndim <= (axis := attrs.get("axis", -1)) < x.ndim and not x.shape[axis]:
        return "an empty axis gives NaN"
    return None


PADDLE_ACCIDENTS = {"top_k": _accident, "top_k_v2": _accident}
