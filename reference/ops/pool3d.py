from collections.abc import Iterator, Sequence

from reference.accuracy import Close, Outcome
from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.images import VOLUMES, from_nchw, to_nchw
from reference.pooling import pooled, pooling_rule, windows_of


def _rule(outcome: Outcome) -> Iterator[Close]:
    return pooling_rule(pool3d, VOLUMES, outcome)


@operator(dtypes=FLOATS, rule=_rule)
def pool3d(
    x: Array,
    *,
    pooling_type: str = "",
    ksize: Sequence[int] = (),
    strides: Sequence[int] = (1, 1, 1),
    paddings: Sequence[int] = (0, 0, 0),
    padding_algorithm: str = "EXPLICIT",
    ceil_mode: bool = False,
    exclusive: bool = True,
    adaptive: bool = False,
    global_pooling: bool = False,
    data_format: str = "NCDHW",
) -> Array:
    """As pool2d, over D, H and W."""
    volumes = to_nchw(x, data_format, VOLUMES)
    modes = {"ceil_mode": ceil_mode, "exclusive": exclusive, "adaptive": adaptive}
    windows = windows_of(
        volumes.shape,
        ksize,
        strides,
        paddings,
        algorithm=padding_algorithm,
        global_pooling=global_pooling,
        **modes,
    )
    return from_nchw(pooled(volumes, pooling_type, windows), data_format).astype(x.dtype)
