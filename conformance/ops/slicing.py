import functools
from collections.abc import Mapping
from typing import Any

from conformance.planning.calls import paddle
from conformance.planning.record import WITH_AN_AXIS, Factor, Record, Row, example, values
from conformance.planning.sizes import Size, at, derived
from conformance.planning.sweeps import numbers

_END = 2**31 - 1


def _ranges(row: Row) -> dict[str, list[Size]]:
    """The first listed axis has the row's range and stride, and any other a plain one."""
    (start, end), count = row["range"], len(row["axes"])
    is_indexed = len(row["decrease_axis"]) > 1
    if "stride" not in row.labels:
        return {"starts": [start, 1, -2][:count], "ends": [end, 2 if is_indexed else _END, -1][:count]}
    if at(stride := row["stride"], "opt") < 0:  # The same range, from its other end.
        start, end = (
            derived(lambda each: max(each - 1, -_END) if each else -_END, size) for size in (end, start)
        )
    return {
        "starts": [start, -1, 0][:count],
        "ends": ([end, -2, 1] if is_indexed else [end, -_END, 5])[:count],
        "strides": [stride, -1, 2][:count],
    }


def _several_axes(row: Row) -> list[int]:
    row.require(len(row["axes"]) > 1)
    return list(row["axes"])


def _are_indices(a: Any, x: Any) -> bool:
    if (
        not all(isinstance(each, list | tuple) for each in (a.starts, a.ends))
        or len({len(a.axes), len(a.starts), len(a.ends)}) > 1
    ):
        return False
    ranges = dict(zip(a.axes, zip(a.starts, a.ends, strict=True), strict=True))
    picks = [(x.shape[axis], *ranges[axis]) for axis in a.decrease_axis if axis in ranges]
    return len(picks) == len(a.decrease_axis) and all(
        isinstance(start, int) and -size <= start < size and end == (_END if start == -1 else start + 1)
        for size, start, end in picks
    )


def _slicing(
    op: str, names: list[str], factors: Mapping[str, Factor], invalid: Mapping[str, Any], **more: Any
) -> Record:
    def call(a: Any, x: Any) -> Any:
        if not all(-x.ndim <= axis < x.ndim for axis in a.axes):
            return None
        if not a.decrease_axis:
            return getattr(paddle, op)(x, a.axes, *(getattr(a, name) for name in names))
        # Only indexing drops an axis, and for a number it makes this op.
        if op != "slice" or not _are_indices(a, x):
            return None
        # Indexing counts its axes from the front. The kernel may hang on a negative one to drop.
        axes, dropped = ([axis % x.ndim for axis in each] for each in (a.axes, a.decrease_axis))
        return paddle._C_ops.slice(x, axes, a.starts, a.ends, a.infer_flags, dropped)

    def flags(row: Row) -> list[int]:
        return [-1 if any(row[f"{name} as"] for name in names) else 1] * len(row["axes"])

    return Record(
        op,
        call,
        saved_as={op: "Input starts ends strides"},
        factors={
            "axes": {
                "axis1": [1],
                "axis0": [0],
                "final": lambda row: [row.rank - 1],
                "two": [2, 1],
                "three": [1, 3, 0],
                **more.pop("more_axes", {}),
            },
            "range": {
                "": [(-3, 1, 2), (-1, -1, 9)],
                "tail": [-2, _END],
                "head": [0, 2],
                "beyond": [-_END, 2**63 - 1],
                "clamped": [-20, 20],
                "nothing": [2, 1],
                "second": [1, 2],
                "last": [-1, _END],
            },
            **factors,
            "decrease_axis": {
                "": [],
                "decreased": lambda row: row["axes"][:1],
                "all_decreased": _several_axes,
            },
        },
        attrs={"infer_flags": flags, **{name: functools.partial(_numbers, name) for name in names}},
        tensors={f"{name.title()}Tensor{form}": name for name in names for form in ("", "List")},
        ranks=WITH_AN_AXIS,
        examples={
            "far_end": example("longest", starts=[2049], ends=[66_001]),
            "both_tensors": example("starts_list ends_list", StartsTensor=values(2), EndsTensor=values(3)),
            **more.pop("examples"),
        },
        along="axes",
        invalid={
            "axis_above": example(axes=[3]),
            "unpaired": example(ends=[1, 2]),
            "decreased_pair": example("clamped decreased"),
            **invalid,
        },
        **more,
    )


def _numbers(name: str, row: Row) -> list[Size]:
    return _ranges(row)[name]


_INDEX = {"StartsTensorList": [values((-3, -1, 2))], "EndsTensorList": [values((-2, 0, 3))]}

RECORDS = [
    _slicing(
        "slice",
        ["starts", "ends"],
        {},
        {"rank7": example("", [2] * 7), "decreased_nothing": example("decreased", starts=[-1], ends=[0])},
        more_axes={"minus1": [-1]},
        models={"model": example("two", [1, 96, 256], starts=[64, 1], ends=[192, _END])},
        examples={"index_tensor": example("decreased", infer_flags=[-1], **_INDEX)},
        legacy_quirks={
            "a negative axis indexes out of bounds; only the Python API resolves it": lambda a, *inputs: (
                min(a.axes, default=0) < 0
            )
        },
    ),
    _slicing(
        "strided_slice",
        ["starts", "ends", "strides"],
        {"stride": {"": (1, 2, 3), "stride1": 1, "backward": -1, "back_by_3": (-3, -3, -2), "leap": _END}},
        {"axis_negative": example(axes=[-1]), "stride_zero": example(strides=[0])},
        unpaired={"stride": numbers("stride", 4, 5, 8, -2, -4)},
        models={
            "model": example(
                "",
                [1, 3, 96, 96],
                axes=[2, 3],
                starts=[0, 1],
                ends=[_END] * 2,
                strides=[2, 2],
                infer_flags=[1, 1],
            )
        },
        examples={
            "either_way": example(
                "final",
                StartsTensor=values((-1, 0, 1)),
                EndsTensor=values((-9, 5, 9)),
                StridesTensor=values((-2, 1, 3)),
            )
        },
        legacy_quirks={
            "an index from a tensor is unchecked, and -1 gives the first element": lambda a, *inputs: (
                a.decrease_axis and -1 in a.infer_flags
            ),
            "with decrease_axis, an empty result gets a shape that is not empty": lambda a, x, *tensors: (
                a.decrease_axis and (len(a.axes) > 1 or not x.size)
            ),
        },
    ),
]
