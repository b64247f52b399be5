from collections.abc import Iterator, Sequence

import numpy as np

from reference.accuracy import Close, Outcome, as_compared, picked_exactly
from reference.catalogue import operator
from reference.dtypes import FLOATS, Array
from reference.errors import InvalidInput
from reference.images import to_nchw
from reference.pooling import LOWEST, Window, windows_of
from reference.sizes import require_size


def _rule(outcome: Outcome) -> Iterator[Close]:
    """Both of Paddle's kernels give a tie to the first pixel. A comparison may tie subnormals with zero."""
    if "Out" in outcome.got:
        yield from picked_exactly(outcome)
    if "Mask" not in outcome.got:
        return
    x, want = outcome.inputs["X"], outcome.want["Mask"]
    others = []
    if (as_compared(x) != x).any():
        exact, flushed = (max_pool2d_with_index(each, **outcome.attrs)[1] for each in (x, as_compared(x)))
        others.append((np.where(want == exact, flushed, want), None))
    yield Close("Mask", outcome.got["Mask"], want, also=others)


@operator(outputs=("Out", "Mask"), dtypes=FLOATS, rule=_rule)
def max_pool2d_with_index(
    x: Array,
    *,
    ksize: Sequence[int] = (),
    strides: Sequence[int] = (1, 1),
    paddings: Sequence[int] = (0, 0),
    ceil_mode: bool = False,
    adaptive: bool = False,
    global_pooling: bool = False,
) -> tuple[Array, Array]:
    """The maximum of each of pool2d's windows, and row * W + column of the first pixel that has it.

    A window with no pixel above the lowest float32 gives that, and -1. So NaN never wins.
    """
    best = np.fmax(to_nchw(x, "NCHW").astype(np.float64) * 1, LOWEST)  # The product quiets a signalling NaN.
    if len(paddings) != 2:
        raise InvalidInput(f"there must be 2 paddings, not {list(paddings)}")
    rows, columns = windows_of(
        x.shape,
        ksize,
        strides,
        paddings,
        ceil_mode=ceil_mode,
        adaptive=adaptive,
        global_pooling=global_pooling,
    )
    places = np.broadcast_to(np.arange(x.shape[2] * x.shape[3]).reshape(x.shape[2:]), x.shape)
    for windows in (columns, rows):  # Rows come last, so that they decide a tie.
        best, places = (each.swapaxes(2, 3) for each in _first_maxima(best, places, windows))
    return best.astype(x.dtype), places.astype(np.int32)


def _first_maxima(values: Array, places: Array, windows: list[Window]) -> tuple[Array, Array]:
    """Along the last axis. One more pixel, at -1, is the first candidate of every window."""
    spans = [range(values.shape[-1])[each.pixels] for each in windows]
    shape = len(spans), 1 + max(map(len, spans), default=0)
    require_size([*values.shape[:-1], *shape])
    candidates = np.full(shape, -1)
    for row, span in zip(candidates, spans, strict=True):
        row[1 : 1 + len(span)] = span
    one_more = [(0, 0), (0, 0), (0, 0), (0, 1)]
    values, places = (
        np.pad(values, one_more, constant_values=LOWEST),
        np.pad(places, one_more, constant_values=-1),
    )
    winners = candidates[np.arange(len(spans)), values[..., candidates].argmax(-1)]
    return np.take_along_axis(values, winners, -1), np.take_along_axis(places, winners, -1)
