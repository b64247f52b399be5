from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reference.accuracy import Close, Outcome, arithmetic, exact
from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput, Unsupported


def _is_identity(attrs: Mapping[str, Any]) -> bool:
    return bool(attrs["dropout_implementation"] == "upscale_in_train")


def _rule(outcome: Outcome) -> Iterator[Close]:
    if _is_identity(outcome.attrs):
        return exact(outcome)
    # One product. A kernel may keep the factor unrounded, which moves the result by under 1 ULP.
    return arithmetic(outcome, ulps=1)


@operator(
    inputs=("X", "Seed"), dtypes=FLOATS, training_outputs=("Mask",), rule=_rule, moves_data=_is_identity
)
def dropout(
    x: Array,
    seed_tensor: Array | None = None,
    *,
    dropout_prob: float = 0.5,
    is_test: bool = False,
    dropout_implementation: str = "downgrade_in_infer",
    fix_seed: bool = False,
    seed: int = 0,
) -> Array:
    """Scale by 1 - p, unless training has already made up for what it dropped. Seeds play no part."""
    probability = np.float32(dropout_prob)
    if not 0 <= probability <= 1:
        raise InvalidInput(f"dropout_prob {dropout_prob} is outside [0, 1]")
    if dropout_implementation not in ("downgrade_in_infer", "upscale_in_train"):
        raise InvalidInput(f"unknown dropout_implementation {dropout_implementation!r}")
    if not is_test:
        raise Unsupported("training mode (is_test=false) is random")
    if dropout_implementation == "upscale_in_train":
        return x
    return np.asarray(x * x.dtype.type(np.float32(1) - probability), x.dtype)
