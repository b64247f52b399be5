"""An op's record: what can vary, and how Paddle 3 spells it. docs/adding-an-op.md explains each field."""

import functools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from conformance.cases.case import DTYPE_LABELS, MIXED
from conformance.cases.data import Maker
from conformance.planning import sizes
from conformance.planning.sizes import Size, Sizes
from reference.catalogue import Op, catalogue
from reference.slots import slot_of

Factor = Mapping[str, Any]
"""Its values by label. The first is the usual one. A value may be a function of the row."""
Quirks = Mapping[str, Callable[..., Any]]
"""What Paddle's CPU kernel gets wrong, and a test of the attributes and arrays that meet it."""
Kinds = Sequence[str] | Callable[["Row"], Sequence[str]] | None

DTYPE, SHAPE_MODE, RANK, SHAPE = "dtype", "shape_mode", "rank", "shape"
EVERY_RANK = (3, 0, 1, 2, 4, 5, 6)
WITH_AN_AXIS = tuple(filter(None, EVERY_RANK))
ALONE, MARKED = "_alone", "_marked"
"""End the label of a form whose attribute is left unset, or holds -1 as Paddle writes it beside a list."""


class NotApplicable(Exception):
    """These values make no case together, as axis 2 does at rank 1."""


@dataclass(frozen=True)
class Input:
    """An input that is more than its sizes."""

    sizes: Sizes
    dtype: str | None = None
    is_weight: bool = False
    """Build it into the engine, though the op may also be fed it."""
    values: Sequence[Size | float] | None = None
    """Its elements, where they are not drawn."""


def values(*numbers: Size) -> Input:
    """An input that feeds a shape."""
    return Input([len(numbers)], "int32", values=numbers)


@dataclass(frozen=True)
class Example:
    labels: str
    sizes: Sizes | None
    changes: Mapping[str, Any]


def example(labels: str = "", shape: Sizes | None = None, /, **changes: Any) -> Example:
    """The row with these labels and this shape, and then with these attributes and inputs.

    Among the labels may be one point of the profile, and kinds of data, as in `data:nan`.
    """
    return Example(labels, shape, changes)


@dataclass(frozen=True, eq=False)
class Record:
    op: str
    paddle: Callable[..., Any] | None = None
    """Its call of the public API, from the attributes and the operands, or None for a legacy form."""
    saved_as: Mapping[str, str] = field(default_factory=dict)
    """By its names in Paddle 3: the slot or attribute of each operand. By default its own name, and X."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """Its attributes by their names in Paddle 3, where those differ."""
    synonyms: Mapping[str, Callable[[dict[str, Any]], dict[str, Any] | None]] = field(default_factory=dict)
    """Other ops of a model that it stands for, and its attributes from theirs."""
    proof: Callable[..., Any] | None = None
    """The call that proves the reference, where Paddle's CPU does not compute the one above as it should."""
    is_graph: bool = False
    """Whether it is several ops of Paddle's, and so has no name or kernel there."""
    fused_results: Sequence[str] = ()
    """Only of a fused op that Paddle's CPU lacks: whether each result is a "tensor" or a "list".

    Its call spells out the unfused ops. In the model that a route is given, the op takes their place.
    """

    factors: Mapping[str, Factor] = field(default_factory=dict)
    """A factor sets the attribute of its name, or with a dict several. Any other is read by `inputs`."""
    unpaired: Mapping[str, Factor] = field(default_factory=dict)
    """Further values of those factors, each of which needs only one engine."""
    geometry: Collection[str] = ()
    """The factors whose values are covered in triples."""
    attrs: Mapping[str, Any] = field(default_factory=dict)
    tensors: Mapping[str, str] = field(default_factory=dict)
    """The attribute, or attributes, that each optional input overrides."""
    inputs: Callable[["Row"], Mapping[str, Any]] | None = None
    """The sizes of each slot. By default the first one has the row's shape, if the op needs any."""
    ranks: Sequence[int] = EVERY_RANK
    axes: Mapping[str, Size] = field(default_factory=dict)
    """In the place of ranks: the usual size of each axis, by its role."""
    along: str | Callable[["Row"], int] = ""
    """The axis that the op works along, its role, or the factor that gives it. By default the last."""
    long: int = sizes.LONG
    shape_modes: Sequence[str] = ("static", "dynamic", "implicit")
    """Without those that no converter could tell apart, or take."""
    unread: Collection[str] = ()
    """Inputs of which only the shape counts."""
    portable: Callable[["Row"], bool] = field(default=lambda row: True)
    """False where a sound converter may decline the row. It then vouches only for what no other row can."""

    data: Kinds = None
    """The kinds of float data, if not the usual ones."""
    large_data: Kinds = None
    """The same for long and model-sized inputs."""
    makers: Mapping[str, Maker] = field(default_factory=dict)
    """For each slot that not any data suits, or for one tensor of a list, as in `X.1`."""

    models: Mapping[str, Example] = field(default_factory=dict)
    """Sizes from real models. Each runs in every dtype, at TensorRT's default optimisation level."""
    examples: Mapping[str, Example] = field(default_factory=dict)
    """Corners that need no pairing."""
    invalid: Mapping[str, Example] = field(default_factory=dict)

    quirks: Quirks = field(default_factory=dict)
    legacy_quirks: Quirks = field(default_factory=dict)
    """Those of the legacy operator alone."""

    @functools.cached_property
    def reference(self) -> Op:
        return catalogue()[self.op]

    @property
    def paddle3(self) -> Mapping[str, str]:
        return self.saved_as or ({self.op: "X"} if self.paddle and not self.is_graph else {})

    def maker(self, name: str) -> Maker | None:
        return self.makers.get(name) or self.makers.get(slot_of(name))

    @functools.cached_property
    def forms(self) -> dict[str, dict[str, str]]:
        """For each attribute that a tensor may override, a factor whose values are slots."""
        forms: dict[str, dict[str, str]] = {}
        for slot, names in self.tensors.items():
            kind = "list" if slot in self.reference.list_inputs else "tensor"
            forms.setdefault(f"{names} as", {"": ""})[f"{names.split()[0].lower()}_{kind}"] = slot
        return forms

    @functools.cached_property
    def all_unpaired(self) -> dict[str, Factor]:
        """With what else an attribute may hold beside its tensor."""
        lists = self.reference.list_inputs
        return dict(self.unpaired) | {
            name: {label + ALONE: slot for label, slot in form.items() if slot}
            | {label + MARKED: slot for label, slot in form.items() if slot in lists}
            for name, form in self.forms.items()
        }

    @functools.cached_property
    def by_label(self) -> dict[str, Factor]:
        """Each factor's values, paired or not."""
        return {name: {**each, **self.all_unpaired.get(name, {})} for name, each in self.all_factors.items()}

    @functools.cached_property
    def main_dtypes(self) -> list[str]:
        """The labels of those in which each axis is long: fp32 and fp16 or mixed, or else the first."""
        labels = list(self.all_factors[DTYPE])
        return [each for each in ("fp32", "fp16", MIXED) if each in labels][:2] or labels[:1]

    @functools.cached_property
    def all_factors(self) -> dict[str, Factor]:
        single = ["float32"] if "float32" in self.reference.dtypes else []
        dtypes = {DTYPE_LABELS.get(each, each): each for each in (*single, *self.reference.dtypes)}
        ranks = [len(self.axes)] if self.axes else self.ranks
        return {
            **self.factors,
            **self.forms,
            DTYPE: dtypes | ({MIXED: "float32"} if single else {}),
            SHAPE_MODE: {each: each for each in self.shape_modes},
            RANK: {f"rank{rank}": rank for rank in ranks},
            SHAPE: self._shapes(),
        }

    def _shapes(self) -> dict[str, Callable[["Row"], Sizes]]:
        def long(axis: int, row: Row, length: int = self.long) -> Sizes:
            row.require(axis < row.rank)
            return sizes.long(row.odd if self.axes else [1, 2, 1, 1, 1, 2][: row.rank], axis, length)

        def empty(axis: int, row: Row) -> Sizes:
            return sizes.empty(row.odd, axis, row[SHAPE_MODE] == "static")

        names = list(self.axes) or [f"axis{axis}" for axis in range(max(self.ranks))]
        return {
            "odd": lambda row: row.odd,
            "ones": lambda row: sizes.ones(row.odd),
            "square": lambda row: sizes.square(
                row.odd, row.odd[-1] if self.axes else (2, 3, 3 + (row.rank < 5))
            ),
            "long": lambda row: long(row.own_axis, row),
            **{
                f"long_{name}": functools.partial(long, axis)
                for axis, name in enumerate(names)
                if name != self.along
            },
            **({} if self.axes else {"longest": lambda row: long(row.own_axis, row, sizes.LONGEST)}),
            "single": lambda row: sizes.single(row.odd),
            "empty": functools.partial(empty, 0),
            "empty_axis": lambda row: empty(row.own_axis, row),
            "free": lambda row: sizes.free(row.odd),
        }

    @functools.cached_property
    def _factor_of(self) -> dict[str, str]:
        factors = [*self.all_factors.items(), *self.all_unpaired.items()]
        pairs = [(label, name) for name, factor in factors for label in factor if label]
        if len(dict(pairs)) < len(pairs):
            raise ValueError(f"two values of {self.op} have one label")
        return dict(pairs)

    def row(self, labels: Collection[str] = (), shape: Sizes | None = None) -> "Row":
        """Each factor that has none of these labels takes its first value."""
        chosen = {self._factor_of[label]: label for label in labels}
        return Row(self, {**self.usual.labels, **chosen}, {} if shape is None else {SHAPE: shape})

    @functools.cached_property
    def usual(self) -> "Row":
        return Row(self, {name: next(iter(factor)) for name, factor in self.all_factors.items()})


@dataclass(frozen=True, eq=False)
class Row:
    """One value of each factor, which makes one engine."""

    record: Record
    labels: Mapping[str, str]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    """Values that no label stands for, by factor."""

    def __getitem__(self, factor: str) -> Any:
        value = self.fixed.get(factor, self.record.by_label[factor][self.labels[factor]])
        return value(self) if callable(value) else value

    def but(self, **labels: str) -> "Row":
        return Row(self.record, {**self.labels, **labels}, self.fixed)

    def with_neighbours(self) -> Iterator["Row"]:
        """Itself, and each row that differs from it in one paired value of the record's own factors."""
        yield self
        for name, factor in self.record.factors.items():
            yield from (self.but(**{name: label}) for label in factor if label != self.labels[name])

    @property
    def unusual(self) -> list[str]:
        """The labels that `Record.row` needs to make this row again."""
        return [label for name, label in self.labels.items() if label != self.record.usual.labels[name]]

    @property
    def rank(self) -> int:
        return len(self[SHAPE]) if SHAPE in self.fixed else int(self[RANK])

    @property
    def odd(self) -> Sizes:
        return list(self.record.axes.values()) or sizes.ODD[self.rank]

    @functools.cached_property
    def shape(self) -> list[Size]:
        self.require(self.rank or self.labels[SHAPE] == "odd")
        return list(self[SHAPE])

    @property
    def own_axis(self) -> int:
        along = self.record.along
        if callable(along):
            return self.axis(along(self))
        if along in self.record.axes:
            return list(self.record.axes).index(along)
        axes = self[along] if along else -1
        return self.axis(axes if isinstance(axes, int) else next(iter(axes), -1))

    def axis(self, axis: int) -> int:
        """Counted from the start."""
        self.require(-self.rank <= axis < self.rank)
        return axis % self.rank

    def resized(self, changed: Mapping[int, Size]) -> list[Size]:
        """The shape, with other sizes on these axes."""
        by_axis = {self.axis(axis): size for axis, size in changed.items()}
        return [by_axis.get(axis, size) for axis, size in enumerate(self.shape)]

    def require(self, condition: object) -> None:
        if not condition:
            raise NotApplicable


AXES: Factor = {
    "minus1": -1,
    "axis0": 0,
    "axis1": 1,
    "axis2": 2,
    "minus2": -2,
    "final": lambda row: row.rank - 1,
    "minus_rank": lambda row: -row.rank,
}
"""The values of an attribute that names one axis."""
