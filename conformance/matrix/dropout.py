from collections.abc import Iterator, Mapping
from typing import Any

from conformance.cases import MIXED, Case
from conformance.matrix.terms.cover import MODEL, SHAPE_MODES, Mode, Setup, Values, cover, invalid, single
from reference.dtypes import Tensors

SETUPS = (
    Setup("odd", {"X": [(1, 3, 6), 5, (1, 3, 7), (2, 7, 11)]}),
    Setup("rank2", {"X": [(1, 4, 7), (1, 9, 17)]}),
    Setup("ones", {"X": [(1, 1, 4), 1, (1, 19, 23), 1, 1]}),
    Setup("rank1", {"X": [(1, 17, 33)]}),
    Setup("scalar", {"X": []}, shape_modes=["static"]),
    Setup("empty", {"X": [(1, 2, 4), (0, 0, 4), 3]}, shape_modes=["static", "dynamic"]),
    Setup(MODEL, {"X": [(1, 1, 3), (16, 128, 160), 768]}),
)


def _mode(label: str, probability: float, implementation: str) -> Mode:
    attrs = {"dropout_prob": probability, "dropout_implementation": implementation, "is_test": True}
    return Mode(label, attrs, SETUPS)


def cases() -> Iterator[Case]:
    modes = [
        Mode("downgrade_default", {"is_test": True}, SETUPS),
        _mode("downgrade_p0", 0.0, "downgrade_in_infer"),
        _mode("downgrade_p30", 0.3, "downgrade_in_infer"),
        # Near 1, rounding 1 - p at the wrong step moves the factor by many ULPs.
        _mode("downgrade_p99", 0.99, "downgrade_in_infer"),
        _mode("downgrade_p100", 1.0, "downgrade_in_infer"),
        _mode("upscale_p30", 0.3, "upscale_in_train"),
        _mode("upscale_p100", 1.0, "upscale_in_train"),
    ]
    yield from cover("dropout", ["float32", "float16", MIXED, "bfloat16"], modes)

    x = SETUPS[0].inputs
    for shape_mode in SHAPE_MODES:
        yield single("dropout", "training", Setup("odd", x), shape_mode=shape_mode)
    yield single("dropout", "downgrade_default", Setup("odd", x, {"is_test": True}), "float64")
    yield single(
        "dropout", "downgrade_default", Setup("seeded", {**x, "Seed": Values([7])}, {"is_test": True})
    )
    yield invalid("dropout", Setup("p_negative", x, {"is_test": True, "dropout_prob": -0.1}))
    yield invalid("dropout", Setup("p_above_1", x, {"is_test": True, "dropout_prob": 1.5}))
    yield invalid(
        "dropout", Setup("implementation", x, {"is_test": True, "dropout_implementation": "upscale"})
    )
    yield invalid("dropout", Setup("integers", x, {"is_test": True}), "int32")


def _accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if inputs["X"].ndim < 2 and attrs["dropout_implementation"] == "downgrade_in_infer":
        return "downgrade_in_infer rejects rank 0 and 1"
    return None


PADDLE_ACCIDENTS = {"dropout": _accident}
