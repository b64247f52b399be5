"""Rows at the sizes of a record's models, which time the values that those models lack."""

import contextlib
import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from conformance.cases.case import Case
from conformance.planning.needs import Value
from conformance.planning.record import Input, NotApplicable, Record, Row
from conformance.planning.rows import Setup, at_opt, set_by, setup_of
from conformance.planning.spelling import spelled
from conformance.planning.validity import Planned, caveats_of
from reference.errors import InvalidInput, Unsupported
from reference.sizes import TooLarge
from reports.timing import TIMED

SMALLEST, LARGEST = 1 / 4, 32
"""Beside its model's, a row's largest fed input or largest output is not smaller, and neither is larger."""
MULTIPLES = (4, 3, 2, 8, 16, 32)
"""Of the usual sizes of an op's fixed axes, in the order in which they are tried."""
SEEDS = 4
"""Planned rows whose labels are tried, for a value that does not go with a model's own."""
PLAIN, WITH_TENSORS, LEGACY = range(3)
"""Forms, from those that most routes take to those that only the built-in one does."""


class Timed(NamedTuple):
    record: Record
    model: str
    shape: str = ""
    """One of `_shapes`, from which the record then derives the rest. By default all is the model's."""
    labels: tuple[Value, ...] = ()
    """Those that are not the model's."""

    def having(self, labels: Mapping[str, str]) -> "Timed":
        own, chosen = self._replace(labels=()).row.labels, dict(self.labels) | dict(labels)
        return self._replace(labels=tuple((n, chosen[n]) for n in own if chosen.get(n, own[n]) != own[n]))

    @property
    def row(self) -> Row:
        record, example = self.record, self.record.models[self.model]
        sizes = _shapes(record, self.model)[self.shape] if self.shape else example.sizes
        return record.row([*example.labels.split(), record.main_dtypes[0]], sizes).but(**dict(self.labels))

    @property
    def changes(self) -> dict[str, Any]:
        """The model's, less those that would hide what this row is for."""
        if self.shape:
            return {}
        hiding = {key for name, _ in self.labels for key in set_by(self.row, name)}
        return {k: each for k, each in self.record.models[self.model].changes.items() if k not in hiding}

    @property
    def setup(self) -> Setup:
        words = [self.model, *(label for name, label in self.labels if name[0] == "_"), self.shape, TIMED]
        return setup_of(self.row, self.changes, "_".join(filter(None, words)), is_model=True)

    @property
    def case(self) -> Case:
        setup = self.setup
        return setup.case("opt", setup.kinds[0], timed=True)

    @property
    def form(self) -> int:
        spec = self.setup.spec
        if spelled(self.record, spec, {name: each.shapes.opt for name, each in spec.inputs.items()}) is None:
            return LEGACY
        return WITH_TENSORS if any(map(self.row.__getitem__, self.record.forms)) else PLAIN

    @property
    def values(self) -> set[Value]:
        """The row's values that its engine really has."""
        row, changes = self.row, self.changes
        names = (*self.record.factors, *self.record.forms)
        return {(name, row.labels[name]) for name in names if not _is_hidden(row, name, changes)}


def wanted(record: Record) -> list[Value]:
    return [(name, label) for name in (*record.factors, *record.forms) for label in record.all_factors[name]]


def extended(record: Record, plan: Sequence[Planned], timed: Sequence[Timed] = ()) -> list[Timed]:
    """Each form meets only the values that the more widely taken ones could not."""
    models, rows = [Timed(record, name) for name in record.models], list(timed)
    bases = [*models, *(each._replace(shape=name) for each in models for name in _shapes(record, each.model))]
    form_of = functools.cache(_form_if_valid)
    # A planned row has a value in a rarer form only if the search found it in no other.
    planned = {value for each in rows for value in each.values}
    lacking = [value for value in wanted(record) if value not in planned]
    for form in (PLAIN, WITH_TENSORS, LEGACY):
        held = {value for each in (*models, *rows) if each.form <= form for value in each.values}
        lacking = [each for each in lacking if each not in held]
        for value in list(lacking):
            tries = _with(value, bases, plan) if value in lacking else ()
            if row := next((each for each in tries if form_of(each) <= form and value in each.values), None):
                for name, label in lacking:
                    more = row.having({name: label})
                    gain = row.values & {*lacking}
                    if name not in dict(gain) and form_of(more) <= form and more.values & {*lacking} > gain:
                        row = more
                rows.append(row)
                lacking = [each for each in lacking if each not in row.values]
    return rows


def _with(value: Value, bases: Sequence[Timed], plan: Sequence[Planned]) -> Iterator[Timed]:
    """Those nearest to a model come first."""
    own = [{n: each.row.labels[n] for n, _ in wanted(each.row.record)} for each in plan if not each.caveats]
    seeds = [labels for labels in own if value in labels.items()][:SEEDS]
    one_more = [dict([each, value]) for labels in seeds for each in labels.items()]
    return (base.having(labels) for labels in (dict([value]), *one_more, *seeds) for base in bases)


def _form_if_valid(timed: Timed) -> float:
    """Infinite unless TensorRT 8 and the reference take it, and it is about as large as its model."""
    with contextlib.suppress(NotApplicable, InvalidInput, Unsupported, TooLarge):
        row, model = timed.row, _sizes(Timed(timed.record, timed.model))
        row.require(not caveats_of(row) and {*timed.labels} <= timed.values)
        row.require(all(math.prod(each) <= LARGEST * max(model) for each in timed.case.drawn.values()))
        sizes = _sizes(timed)
        row.require(any(own >= SMALLEST * each > 0 for own, each in zip(sizes, model, strict=True)))
        row.require(sizes[1] and max(sizes) <= LARGEST * max(model))  # An empty result takes no time.
        return timed.form
    return math.inf


@functools.cache
def _sizes(timed: Timed) -> tuple[int, int]:
    case = timed.case
    outputs = timed.record.reference(case.inputs(0), case.engine.attrs).values()
    return max(map(math.prod, case.drawn.values()), default=0), max(each.size for each in outputs)


def _is_hidden(row: Row, factor: str, changes: Mapping[str, Any]) -> bool:
    """Whether the changes undo what this value does to an attribute or to the inputs."""
    if any(repr(changes.get(key, each)) != repr(each) for key, each in set_by(row, factor).items()):
        return True
    others = [row.but(**{factor: label}) for label in row.record.all_factors[factor] if changes]
    changed, unchanged = _parts(row, changes), _parts(row, {})
    return any(
        part == with_changes.get(key) and unchanged.get(key) != without.get(key)
        for with_changes, without in ((_parts(each, changes), _parts(each, {})) for each in others)
        for key, part in changed.items()
        if key not in set_by(row, factor)
    )


def _parts(row: Row, changes: Mapping[str, Any]) -> dict[str, str]:
    """Its attributes, and its inputs as one."""
    with contextlib.suppress(NotApplicable, InvalidInput):
        setup = setup_of(row, changes)
        inputs = [(name, each.dtype, each.dims, not each.weights) for name, each in setup.spec.inputs.items()]
        return {key: repr(each) for key, each in {**setup.attrs, "": inputs}.items()}
    return {}


@functools.cache
def _shapes(record: Record, model: str) -> dict[str, list[int]]:
    """The model's at each rank, the nearest first. With fixed axes, then multiples of their usual sizes."""
    example = record.models[model]
    first = example.changes.get(next(iter(record.reference.required_inputs), ""), [])
    shape = at_opt(list(example.sizes or (first.sizes if isinstance(first, Input) else first)))
    shape = shape if all(isinstance(each, int) for each in shape) else []  # A list of tensors has none.
    if not record.axes:
        ranks = sorted(filter(None, record.ranks), key=lambda rank: (abs(rank - len(shape)), -rank))
        return {f"rank{rank}": _at_rank(shape, rank) for rank in ranks if shape}
    batch, *others = at_opt(list(record.axes.values()))
    # An axis that the first input lacks counts filters, of which a model has about one for each channel.
    own = {"alike": shape + shape[1:2] * (len(record.axes) - len(shape))} if shape[1:] else {}
    return own | {f"times{n}": [batch, *(n * each for each in others)] for n in MULTIPLES}


def _at_rank(shape: Sequence[int], rank: int) -> list[int]:
    """Leading axes are added as ones, or merged."""
    merged = len(shape) - rank + 1
    return [math.prod(shape[:merged]), *shape[merged:]] if merged > 0 else [*[1] * (1 - merged), *shape]
