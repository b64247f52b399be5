import functools
from collections.abc import Callable
from typing import Any

from conformance.ops.rearranging import FILLS, ZERO_QUIRK, is_negative_zero
from conformance.planning.calls import Expression, paddle
from conformance.planning.record import DTYPE, SHAPE_MODE, WITH_AN_AXIS, Input, Record, Row, example, values
from conformance.planning.sizes import Size, at, derived
from reference.dtypes import CODE_OF

_END = 2**31 - 1
_NAMES = ("starts", "ends", "steps")


def _ranges(row: Row) -> dict[str, list[Size]]:
    """The first listed axis has the row's range and step, and any other a plain one."""
    (start, end), step, count = row["range"], row["step"], len(row["axes"])
    if at(step, "opt") < 0:  # The same range, from its other end.
        start, end = (
            derived(lambda each: max(each - 1, -_END) if each else -_END, size) for size in (end, start)
        )
    return {"starts": [start, -1, 0][:count], "ends": [end, -_END, 5][:count], "steps": [step, -1, 2][:count]}


def _range_numbers(name: str, row: Row) -> list[Size]:
    return _ranges(row)[name]


def _indexed_shape(row: Row) -> list[Size]:
    """That of x[index], with only what this row lets vary."""
    free = {"static": 0, "implicit": 1, "dynamic": row.rank}[row[SHAPE_MODE]]
    shape = [size if axis < free else at(size, "opt") for axis, size in enumerate(row.shape)]
    numbers = [
        each if row[f"{name} as"] else [at(size, "opt") for size in each]
        for name, each in _ranges(row).items()
    ]
    for axis, *bounds in zip(map(row.axis, row["axes"]), *numbers, strict=True):
        shape[axis] = derived(lambda size, *bounds: len(range(size)[slice(*bounds)]), shape[axis], *bounds)
    kept = [(axis, True, size) for axis, size in enumerate(shape) if axis not in row["decrease_axes"]]
    return [size for _, _, size in sorted([*kept, *((axis, False, 1) for axis in row["none_axes"])])]


def _tensor(sizes: Callable[[list[Size]], list[Size]]) -> Callable[[Row], Input]:
    return lambda row: Input(sizes(_indexed_shape(row)))


def _numbers(row: Row) -> dict[str, Any]:
    """One for each position of the last axis."""
    (length,) = (at(size, "opt") for size in _indexed_shape(row)[-1:] or [1])
    row.require(1 < length < 40)
    return {"values": [1.5 * each * (-1) ** each for each in range(length)], "shape": [length]}


def _inputs(row: Row) -> dict[str, Any]:
    value = row["value"]
    return {"Input": row.shape} | ({"ValueTensor": value} if isinstance(value, Input) else {})


def _setitem(a: Any, x: Any, value: Any) -> Any:
    """x[index] = value, where the attributes are those that an index gives."""
    span = Expression("slice")
    # For bf16 the API would turn a number into uint16, and use that integer.
    is_number = len(a.values) == 1 and a.shape == [1] and x.dtype != "bfloat16"
    is_plain = len(a.axes) == len(a.starts) == len(a.ends) == len(a.steps) and len(a.none_axes) < 2
    if not (
        is_plain and set(a.axes) <= set(range(x.ndim)) and (value.dtype == x.dtype if value else is_number)
    ):
        return None
    ranges = dict(zip(a.axes, zip(a.starts, a.ends, a.steps, strict=True), strict=True))
    index: list[Any] = [span(*ranges.get(axis, [None])) for axis in range(x.ndim)]
    for axis in a.decrease_axes:
        start, end, step = ranges.get(axis, [None] * 3)
        if not isinstance(start, int) or (end, step) != (_END if start == -1 else start + 1, 1):
            return None
        index[axis] = start
    for axis in a.none_axes:
        index.insert(axis, None)
    return paddle.static.setitem(x, Expression("tuple")(index), value or a.values[0])


_FILLS = [
    *((dtype, label) for dtype in ("fp32", "fp16") for label in FILLS if label),
    *((dtype, "fill_large") for dtype in ("int32", "int64", "mixed")),
    ("bool", "fill0"),
]

RECORDS = [
    Record(
        "set_value",
        _setitem,
        saved_as={
            **dict.fromkeys(["set_value", "set_value_"], "Input starts ends steps"),
            **dict.fromkeys(
                ["set_value_with_tensor", "set_value_with_tensor_"], "Input ValueTensor starts ends steps"
            ),
        },
        factors={
            "axes": {
                "axis1": [1],
                "axis0": [0],
                "final": lambda row: [row.rank - 1],
                "two": [2, 1],
                "three": [1, 3, 0],
                "unlisted": [],
            },
            "range": {
                "": [(-3, 1, 2), (-1, -1, 9)],
                "tail": [-2, _END],
                "clamped": [-20, 20],
                "nothing": [2, 1],
                "second": [1, 2],
                "last": [-1, _END],
            },
            "step": {"": 1, "strided": (1, 2, 3), "backward": -1, "back_by_3": (-3, -3, -2)},
            "decrease_axes": {"": [], "decreased": lambda row: row["axes"][:1]},
            "none_axes": {"": [], "inserted": lambda row: [row.rank - 1], "appended": lambda row: [row.rank]},
            "value": {
                "": _tensor(lambda shape: shape),
                "number": {"values": [-2.75], "shape": [1]},
                "numbers": _numbers,
                "scalar": _tensor(lambda shape: []),
                "row": _tensor(lambda shape: shape[-1:]),
                "column": _tensor(lambda shape: [1, *shape[:-1], 1]),
            },
        },
        attrs={
            "dtype": lambda row: CODE_OF[row[DTYPE]],
            **{name: functools.partial(_range_numbers, name) for name in _NAMES},
        },
        tensors={f"{name.title()}TensorList": name for name in _NAMES},
        inputs=_inputs,
        ranks=WITH_AN_AXIS,
        along="axes",
        models={"model": example("final tail", [1, 300, 84])},
        examples={
            # The commonest forms, which all that converts this op takes: one axis, fixed bounds and fp32.
            **{
                f"only_{labels.replace(' ', '_')}": example(labels)
                for index in ("tail", "second decreased", "last decreased", "backward")
                for labels in (index, f"{index} number")
            },
            "every_second": example("number", [3, 6], starts=[0], ends=[_END], steps=[2]),
            "any_batch": example("dynamic", [(1, 2, 4), 6]),
            "leap": example("number", steps=[_END]),
            "to_the_end": example("number dynamic", ends=[2**63 - 1]),
            "far_end": example("number longest", starts=[2049], ends=[66_001]),
            "matrix": example("number tail final", [3, 2, 4], values=[1.0, 2.0, 3.0, 4.0], shape=[2, 2]),
            "beyond_int32": example("number int64", values=[-(2.0**40) - 1]),
            "lists_alone": example(
                "number",
                starts=[],
                ends=[],
                steps=[],
                StartsTensorList=[values((0, 1, 2))],
                EndsTensorList=[values((3, 4, 9))],
                StepsTensorList=[values((1, 2, 3))],
            ),
            "either_way": example(
                "number final",
                StartsTensorList=[values((-1, 0, 1))],
                EndsTensorList=[values((-9, 5, 9))],
                StepsTensorList=[values((-2, 1, 3))],
            ),
            **{
                f"{label}_{dtype}": example(f"number {dtype}", values=[FILLS[label]])
                for dtype, label in _FILLS
            },
        },
        invalid={
            "axis_above": example("number", axes=[3]),
            "step_zero": example("number", steps=[0]),
            "rank7": example("number", [2] * 7),
            "index_beyond": example("number second decreased", starts=[9], ends=[10]),
            "mismatch": example("tail", ValueTensor=[3, 3, 7]),
            "mismatch_when_decreased": example("second decreased final", ValueTensor=[3, 5, 1]),
            "mismatch_at_run": example("tail dynamic mid", [(2, 4, 6), 3], ValueTensor=[(2, 4, 6, 4), 2]),
            "two_dtypes": example("tail", ValueTensor=Input([1], "int32")),
        },
        quirks={
            "an empty value is refused, though the slice is as empty": lambda a, x, value, *tensors: (
                x.size and value is not None and not value.size
            ),
            ZERO_QUIRK: lambda a, *inputs: any(map(is_negative_zero, a.values)),
        },
    )
]
