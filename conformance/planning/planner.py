"""Finds rows that meet an op's needs. It only ever adds to a plan, so that ids stay."""

import functools
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from conformance.planning.mutations import Judge, Mutation, mistake
from conformance.planning.needs import (
    Need,
    Value,
    combinations,
    every_value,
    further_combinations,
    image_rows,
    to_catch,
)
from conformance.planning.record import Record, Row
from conformance.planning.validity import Planned, caveats_of, checked

MAX_CAVEATS = 4
TRIES, TRIES_TO_CATCH = 200, 30
"""Rows to try, after which a need is taken to be one that no valid row meets."""
BATCH, FINALISTS = 20, 3
"""Of each batch of tries, so many valid rows are weighed by all that they catch."""

Labels = tuple[Value, ...]


def extended(record: Record, plan: Sequence[Planned] = ()) -> list[Planned]:
    """Rows with few caveats come first, and a row with more meets only the needs that those could not.

    Further needs have a pass of their own, so that they move no id of a record that is planned in each run.
    """
    rows = [tuple(each.row.labels.items()) for each in plan]
    for planner in (_Planner(record), _FurtherPlanner(record)):
        for caveats in range(MAX_CAVEATS + 1):
            rows += planner.more_rows(rows, caveats)
    images = (each for each in image_rows(record) if tuple(each.labels.items()) not in rows)
    return [*plan, *map(planner.planned, rows[len(plan) :]), *filter(None, map(checked, images))]


class _Planner:
    _wanted = staticmethod(combinations)

    def __init__(self, record: Record) -> None:
        self._record, self._random = record, random.Random(record.op)
        self._uncovered = list(self._wanted(record, every_value(record)))
        self._unmet: dict[Labels, set[Mutation | None]] = {}
        self._caveats = 0
        self._witnesses: dict[tuple[str, Mutation], list[Labels]] = defaultdict(list)
        self._checked = functools.cache(lambda labels: checked(Row(record, dict(labels))))
        self._judge = functools.lru_cache(4)(
            lambda labels: Judge(self.planned(labels).row, self.planned(labels).setup)
        )
        self._catches = functools.cache(self._try_to_catch)
        self._combinations = functools.lru_cache(4096)(lambda labels: list(self._wanted(record, labels)))

    def planned(self, labels: Labels) -> Planned:
        planned = self._checked(labels)
        assert planned, f"{self._record.op}: the planned row {labels} is no longer valid"
        return planned

    def more_rows(self, rows: Sequence[Labels], caveats: int) -> list[Labels]:
        """For each combination that no row with fewer caveats could have."""
        self._caveats = caveats
        self._unmet = {
            values: {None, *(need.mutation for need in to_catch(self._record, values))}
            for values in self._uncovered
        }
        for labels in rows:
            if self.planned(labels).caveats <= caveats:
                self._credit(labels)
        added: dict[Labels, list[Need]] = {}
        wanted = {values: set(each) for values, each in self._unmet.items()}
        self._uncovered = []
        for need in self._open_needs():
            if best := self._best_for(need):
                added[best] = self._met_by(best, wanted)
                self._credit(best)
            elif need.mutation:
                self._give_up(need)
            else:
                self._uncovered.append(need.values)
                self._unmet[need.values].clear()
        return _without_spares(added)

    def _open_needs(self) -> Iterator[Need]:
        """The hardest first: the largest combinations, whose values are least covered."""
        while open_ones := [values for values, unmet in self._unmet.items() if None in unmet]:
            counts = Counter(itertools.chain(*open_ones))
            yield Need(max(open_ones, key=lambda values: (len(values), sum(counts[each] for each in values))))
        for values in sorted(self._unmet, key=len):
            while unmet := sorted(filter(None, self._unmet[values])):
                yield Need(values, unmet[0])

    def _give_up(self, need: Need) -> None:
        """A mutation that never shows will not show under a further condition."""
        for values in (
            [each for each in self._unmet if need.values[0] in each]
            if len(need.values) == 1
            else [need.values]
        ):
            self._unmet[values].discard(need.mutation)

    def _met_by(self, labels: Labels, needs: dict[Labels, set[Mutation | None]]) -> list[Need]:
        return [
            Need(values, mutation)
            for values in self._combinations(labels)
            for mutation in needs.get(values, ())
            if not mutation or self._catches(labels, mutation)
        ]

    def _credit(self, labels: Labels) -> None:
        for values, mutation in self._met_by(labels, self._unmet):
            self._unmet[values].remove(mutation)

    def _try_to_catch(self, labels: Labels, mutation: Mutation) -> bool:
        judge = self._judge(labels)
        wrong = mistake(self.planned(labels).row, judge.setup, mutation)
        if is_caught := wrong is not None and judge.catches(wrong):
            self._witnesses[dict(labels)[mutation.factor], mutation].append(labels)
        return is_caught

    def _best_for(self, need: Need) -> Labels | None:
        """Each batch leaves more to chance, since the greediest rows may all be invalid."""

        def meets(labels: Labels) -> bool:
            planned = self._checked(labels)
            is_valid = planned is not None and planned.caveats <= self._caveats
            return is_valid and (not need.mutation or self._catches(labels, need.mutation))

        if not self._is_allowed(dict(need.values)):
            return None
        for batch in range(
            (TRIES_TO_CATCH if need.mutation and len(need.values) > 1 else TRIES) // BATCH + 1
        ):
            tries = dict.fromkeys(
                self._completed(need.values, min(1, (batch + each / BATCH) / 2)) for each in range(BATCH)
            )
            if valid := list(
                itertools.islice(filter(meets, sorted(tries, key=self._gain, reverse=True)), FINALISTS)
            ):
                return max(
                    valid,
                    key=lambda labels: (
                        len({each.values for each in self._met_by(labels, self._unmet)}) + self._gain(labels)
                    ),
                )
        return next(filter(meets, self._near_witnesses(need)), None)

    def _near_witnesses(self, need: Need) -> list[Labels]:
        """Rows that caught the mutation under other values, and are given these."""
        values = dict(need.values)
        witnesses = self._witnesses[values[need.mutation.factor], need.mutation] if need.mutation else []
        return [tuple((dict(each) | values).items()) for each in witnesses[-TRIES_TO_CATCH:]]

    def _is_allowed(self, chosen: dict[str, str]) -> bool:
        return caveats_of(self._record.usual.but(**chosen)) <= self._caveats

    def _completed(self, values: Labels, chance: float) -> Labels:
        """Each other factor takes the value that gains most, or by `chance` its usual one or any."""
        draw, chosen, usual = self._random, dict(values), self._record.usual.labels
        for name in draw.sample(list(usual), len(usual)):
            if name in chosen:
                continue
            labels = [each for each in self._choices(name) if self._is_allowed(chosen | {name: each})]
            if draw.random() < chance:
                chosen[name] = labels[0] if draw.random() < 0.35 else draw.choice(labels)
                continue
            draw.shuffle(labels)
            # Where nothing is gained, the usual value is the cheapest to build and the likeliest to be valid.
            gains = {each: (self._gain_of(chosen, (name, each)), each == usual[name]) for each in labels}
            chosen[name] = max(labels, key=gains.__getitem__)
        return tuple((name, chosen[name]) for name in usual)

    def _choices(self, factor: str) -> list[str]:
        return list(self._record.all_factors[factor])

    def _gain(self, labels: Labels) -> float:
        return sum(map(self._worth, self._combinations(labels)))

    def _gain_of(self, chosen: dict[str, str], value: Value) -> float:
        names, geometry = list(self._record.all_factors), self._record.geometry
        others = [(), *((each,) for each in chosen.items())]
        if value[0] in geometry:
            others += itertools.combinations((each for each in chosen.items() if each[0] in geometry), 2)
        return sum(
            self._worth(tuple(sorted((*each, value), key=lambda v: names.index(v[0])))) for each in others
        )

    def _worth(self, values: Labels) -> float:
        unmet = self._unmet.get(values)
        return 0 if not unmet else 1 if None in unmet else 0.3


class _FurtherPlanner(_Planner):
    _wanted = staticmethod(further_combinations)

    @functools.cached_property
    def _needs_with(self) -> dict[Value, list[Labels]]:
        found = defaultdict(list)
        for values in self._wanted(self._record, every_value(self._record)):
            for value in values:
                found[value].append(values)
        return found

    def _choices(self, factor: str) -> list[str]:
        """With the unpaired values that still lack an engine, so that several share one."""
        unpaired = self._record.all_unpaired.get(factor, ())
        lacking = [each for each in unpaired if any(map(self._worth, self._needs_with[factor, each]))]
        return [*super()._choices(factor), *lacking]

    def _gain_of(self, chosen: dict[str, str], value: Value) -> float:
        """A need that is still within reach counts less for each of its values that is yet to be chosen."""
        return sum(
            self._worth(values) * 0.3 ** sum(name not in chosen for name, _ in values if name != value[0])
            for values in self._needs_with[value]
            if all(chosen.get(name, label) == label for name, label in values)
        )


def _without_spares(met: dict[Labels, list[Need]]) -> list[Labels]:
    """Later rows often meet all that an early one was chosen for."""
    counts, kept = Counter(itertools.chain(*met.values())), []
    for labels, needs in met.items():
        if all(counts[need] > 1 for need in needs):
            counts.subtract(needs)
        else:
            kept.append(labels)
    return kept
