import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import Case
from conformance.matrix.terms.accidents import onednn_only
from conformance.matrix.terms.cover import MODEL, Setup, Span, invalid, single
from conformance.matrix.terms.layered import (
    FINITE,
    LONE,
    Layer,
    features,
    weights,
)
from conformance.matrix.terms.lean import NO_ROWS
from reference.dtypes import Tensors

BATCH: Span = (1, 2, 4)
IMAGES: list[Span] = [BATCH, 3, (1, 5, 6), (2, 7, 9)]
TOKENS: list[Span] = [BATCH, (1, 5, 6), 13]


def _batch(label: str, shape: Sequence[Span], channels: int, **attrs: Any) -> Setup:
    """Paddle keeps the parameters in fp32 for 16-bit data too. Some variances are as small as epsilon."""
    signed = weights(channels, dtype="float32", within=(0.25, 4))
    variance = weights(channels, dtype="float32", within=(2**-12, 4), signed=False)
    inputs = {"X": features(*shape), "Scale": signed, "Bias": signed, "Mean": signed, "Variance": variance}
    return Setup(label, inputs, {"is_test": True, **attrs})


def _without(setup: Setup, *slots: str) -> Setup:
    return replace(setup, inputs={slot: each for slot, each in setup.inputs.items() if slot not in slots})


def _batch_norm() -> Iterator[Case]:
    layer = Layer("batch_norm", (*FINITE, "nan", "nonfinite"))
    setups = [
        _batch("odd", IMAGES, 3),
        _batch("ones", [(1, 1, 3), 1, (1, 1, 2), 1], 1),
        _batch("empty", [NO_ROWS, 2, 3, 4], 2),
        _batch(MODEL, [(1, 1, 2), 64, 14, 14], 64, use_global_stats=True, epsilon=0.001),
    ]
    yield from layer.main("nchw", setups)
    nhwc = _batch("odd", [BATCH, 5, (2, 5, 6), 5], 5, data_layout="NHWC")
    yield from layer.variation("nhwc", nhwc, "dynamic", "implicit")
    yield from layer.variation("rank2", _batch("odd", [BATCH, (7, 7, 7)], 7), "dynamic", "implicit")
    yield from layer.variation("rank3", _batch("odd", TOKENS, 13, data_layout="NHWC"), "dynamic")
    yield from layer.variation("rank5", _batch("odd", [*IMAGES, 2], 3, epsilon=0.0))
    yield from layer.variation("frozen", _batch("odd", IMAGES, 3, is_test=False, use_global_stats=True))
    yield from layer.variation("unscaled", _without(_batch("odd", IMAGES, 3), "Scale", "Bias"))
    yield single(layer.op, "training", _batch("odd", IMAGES, 3, is_test=False))
    yield single(layer.op, "training", _batch("trainable", IMAGES, 3, trainable_statistics=True))
    yield invalid(layer.op, _batch("rank1", [3], 3))
    yield invalid(layer.op, _batch("rank6", [*IMAGES, 1, 1], 3))
    yield invalid(layer.op, _batch("channels", IMAGES, 4))
    yield invalid(layer.op, _batch("epsilon", IMAGES, 3, epsilon=0.01))
    yield invalid(layer.op, _batch("layout", IMAGES, 3, data_layout="CHWN"))


def _layer(label: str, leading: Sequence[Span], normalised: Sequence[int], **attrs: Any) -> Setup:
    parameter = weights(math.prod(normalised), dtype="float32", within=(0.25, 4))
    inputs = {"X": features(*leading, *normalised), "Scale": parameter, "Bias": parameter}
    return Setup(label, inputs, attrs if len(leading) == 1 else {"begin_norm_axis": len(leading), **attrs})


def _layer_norm() -> Iterator[Case]:
    layer = Layer("layer_norm", (*FINITE, *LONE[1:], "hundreds", "offset"))
    odd = _layer("odd", [(1, 10, 24)], [13])
    setups = [
        _layer("odd", TOKENS[:2], [13]),
        *[odd] * 2,
        _layer("ones", [1], [1]),
        _layer("empty", [NO_ROWS], [4]),
        _layer(MODEL, [16], [768]),
    ]
    yield from layer.main("last_axis", setups)
    two_axes = _layer("odd", [BATCH], [3, 5], epsilon=0.001)
    yield from layer.variation("two_axes", two_axes, "static", "implicit")
    free = replace(two_axes, inputs={**two_axes.inputs, "X": features(BATCH, (3, 3, 3), (5, 5, 5))})
    yield from layer.variation("free_axes", free, "dynamic")
    yield from layer.variation("scale_only", _without(odd, "Bias"))
    yield from layer.variation("bias_only", _without(odd, "Scale"))
    yield from layer.variation("bare", Setup("odd", {"X": features((1, 10, 24), 13)}), "dynamic")
    yield invalid(layer.op, _layer("axis_zero", [], [2, 3]))
    yield invalid(layer.op, _layer("axis_negative", [2], [3], begin_norm_axis=-1))
    yield invalid(layer.op, _layer("axis_of_rank", [2, 3], []))
    yield invalid(layer.op, _layer("short_scale", [2, 3], [4], begin_norm_axis=1))
    yield invalid(layer.op, _layer("epsilon", [2], [3], epsilon=-1e-5))


def cases() -> Iterator[Case]:
    yield from _batch_norm()
    yield from _layer_norm()


def _batch_norm_accident(inputs: Tensors, attrs: Mapping[str, Any]) -> str | None:
    if attrs["data_layout"] not in ("NCHW", "NHWC"):
        return "an unknown layout is not reported as a bad argument"
    if not inputs["X"].size or not {"Scale", "Bias"} <= inputs.keys():
        return (
            "the legacy operator takes no empty X and needs Scale and Bias, unlike Paddle 3's and the kernel"
        )
    return onednn_only(inputs, attrs)


PADDLE_ACCIDENTS = {"batch_norm": _batch_norm_accident, "layer_norm": onednn_only}
