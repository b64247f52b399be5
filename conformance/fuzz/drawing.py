"""An endless stream of fresh cases: any row of an op's record, at other sizes and with other numbers."""

import contextlib
import itertools
import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from conformance.cases import casefile
from conformance.cases.case import Case
from conformance.ops import records
from conformance.planning.record import DTYPE, SHAPE, NotApplicable, Record, Row
from conformance.planning.rows import at_opt, attributes, setup_of
from conformance.planning.sizes import Size
from conformance.planning.validity import FOREIGN_DTYPES, checked
from reference.sizes import TooLarge

MAX_ELEMENTS = 6000
CHANGED_SHARE = 0.4
"""Of the cases, which get numbers that their record lacks. Some of them are then invalid."""


def fresh_cases(ops: Sequence[str], seed: int) -> Iterator[Case]:
    """One of each op in turn. Each is read back from its line, so that a saved one is the one that ran."""
    draw, seen = random.Random(seed), set()
    for op in itertools.cycle(ops):
        while (case := _drawn(records()[op], draw)) is None or case.id in seen:
            pass
        seen.add(case.id)
        yield case


def _drawn(record: Record, draw: random.Random) -> Case | None:
    labels = {name: draw.choice(list(factor)) for name, factor in record.all_factors.items()}
    row = Row(record, labels | {SHAPE: "odd"})
    if labels[DTYPE] in FOREIGN_DTYPES and draw.random() < 0.9:
        return None
    row = replace(row, fixed={SHAPE: [_size(draw, each) for each in row.odd]})
    with contextlib.suppress(NotApplicable, TooLarge):
        setup = setup_of(row)
        if any(
            math.prod(each.shapes.high) > MAX_ELEMENTS for each in setup.spec.inputs.values()
        ) or not checked(row):
            return None
        if (attrs := attributes(row)) and draw.random() < CHANGED_SHARE:
            name = draw.choice(list(attrs))
            changes = {name: _near(draw, at_opt(attrs[name]))} if name not in _overridden(row) else {}
            # Nobody builds an engine for a profile whose own corners are invalid.
            setup = setup_of(replace(row, fixed={SHAPE: at_opt(row.shape)}), changes)
        case = setup.case(draw.choice(list(setup.points)), draw.choice(setup.kinds))
        return casefile.parse(casefile.line_of(case, draw.getrandbits(32)))
    return None


def _overridden(row: Row) -> list[str]:
    return [name for form in row.record.forms if row[form] for name in row.record.tensors[row[form]].split()]


def _size(draw: random.Random, usual: Size) -> Size:
    opt = (
        draw.choice([0, 15, 16, 17, 33, 65])
        if draw.random() < 0.06
        else draw.randint(1, max(7, at_opt(usual)))
    )
    if isinstance(usual, int) and draw.random() < 0.5:
        return usual
    return (
        opt
        if draw.random() < 0.3
        else (max(opt - draw.randint(0, 3), min(opt, 1)), opt, opt + draw.randint(0, 3))
    )


def _near(draw: random.Random, value: Any) -> Any:
    if isinstance(value, list):
        return [_near(draw, each) if draw.random() < 0.5 else each for each in value]
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + draw.choice([-2, -1, 1, 2]) if abs(value) < 2**31 - 2 else value
    return value * draw.uniform(-0.5, 2) if isinstance(value, float) else value
