from conformance.planning.calls import F, paddle
from conformance.planning.images import LAYOUTS, LONG_SIDE, in_layout
from conformance.planning.record import Record, Row, example
from conformance.planning.sizes import Sizes, derived


def _times(row: Row, axis: int, factor: str) -> Sizes:
    return row.resized({axis: derived(lambda size: size * row[factor], row.shape[axis])})


RECORDS = [
    Record(
        "shuffle_channel",
        # Paddle 3 loads this op from older models, and has no public function that makes it.
        lambda a, x: paddle._C_ops.shuffle_channel(x, a.group),
        factors={"group": {"group2": 2, "group1": 1, "group3": 3, "group8": 8}},
        inputs=lambda row: {"X": _times(row, 1, "group")},
        axes={"batch": (1, 2, 4), "per_group": (1, 5, 7), "height": (2, 3, 5), "width": (3, 4, 7)},
        along="per_group",
        long=LONG_SIDE,
        models={"model": example("", [1, 58, 14, 14])},
        invalid={
            "rank3": example(X=[2, 6, 3]),
            "group_negative": example(group=-2),
            "indivisible": example(group=3),
            "indivisible_at_run": example("dynamic mid", X=[2, (2, 4, 6), 3, 3]),
        },
        quirks={
            "`group` is unchecked, and channels may be left unwritten": lambda a, x: (
                a.group < 1 or x.shape[1] % a.group
            ),
            "it copies four bytes for each element, even in fp64": lambda a, x: x.itemsize != 4,
        },
    ),
    Record(
        "temporal_shift",
        lambda a, x: F.temporal_shift(x, a.seg_num, a.shift_ratio, data_format=a.data_format),
        factors={
            "seg_num": {"seg3": 3, "seg1": 1, "seg2": 2, "seg8": 8, "seg16": 16},
            "shift_ratio": {
                "quarter": 0.25,
                "eighth": 0.125,
                # The float32 is below 0.35, and its rounded product with 20 is 7 all the same.
                "ratio35": 0.35,
                "ratio7": 0.07,
                "ratio1": 0.01,
                "ratio49": 0.49,
            },
            "data_format": LAYOUTS,
        },
        inputs=lambda row: {"X": in_layout(row["data_format"], _times(row, 0, "seg_num"))},
        axes={"clips": (1, 2, 3), "channels": (3, 10, 20), "height": (2, 3, 5), "width": (3, 4, 7)},
        along="channels",
        long=LONG_SIDE,
        models={"model": example("seg8 eighth", [1, 64, 7, 7])},
        invalid={
            "rank3": example(X=[3, 8, 2]),
            "layout": example(data_format="NCDHW"),
            "ratio0": example(shift_ratio=0.0),
            "ratio_half": example(shift_ratio=0.5),
            "seg0": example(seg_num=0),
            "indivisible": example(seg_num=4),
            "indivisible_at_run": example("dynamic mid", X=[(3, 6, 9), 8, 2, 2]),
        },
    ),
]
