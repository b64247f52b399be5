"""Group unexpected results by what they share, and passing results lack."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from reports.results import Result, Status

MAX_CONDITIONS = 3
MAX_CAUSES = 8
"""For one op and status. What is left over is one more group, with no conditions."""
MAX_VALUES = 64
"""A trait with more values than this tells cases apart, not causes."""
BEAM_WIDTH = 8

Cases = int
"""A set of one op's results, as a bit for each."""


@dataclass(frozen=True)
class Cause:
    op: str
    status: Status
    invalid: bool
    conditions: tuple[str, ...]
    results: list[Result]
    exceptions: int
    """Results that meet the conditions and end another way. Known failures count for neither side."""

    @property
    def description(self) -> str:
        count = len(self.results)
        share = "every" if count > 1 and not self.exceptions else f"{count:,} of {count + self.exceptions:,}"
        subject = f"invalid {self.op}" if self.invalid else self.op
        conditions = f" with {' and '.join(self.conditions)}" if self.conditions else ""
        return f"{share} {subject}{conditions}"

    @property
    def headline(self) -> str:
        status = "pass unexpectedly" if self.status == "pass" else self.status
        return f"{self.description}: {len(self.results):,} {status}"

    @property
    def example(self) -> Result:
        """One that shows a wrong element, if any does."""
        return next((result for result in self.results if result.mismatches), self.results[0])

    def __str__(self) -> str:
        return self.headline


def group(results: Iterable[Result]) -> list[Cause]:
    """Put each unexpected result in one cause, largest first. Pass all results: the rest are evidence."""
    by_op: dict[tuple[str, bool], list[Result]] = defaultdict(list)
    for result in results:
        if result.unexpected or result.status == "pass":
            by_op[result.op, result.invalid].append(result)
    causes = [cause for peers in by_op.values() for cause in _causes_among(peers)]
    return sorted(causes, key=lambda cause: -len(cause.results))


def _causes_among(peers: Sequence[Result]) -> Iterator[Cause]:
    by_status: dict[Status, list[int]] = defaultdict(list)
    for position, result in enumerate(peers):
        if result.unexpected:
            by_status[result.status].append(position)
    if not by_status:
        return
    everything = (1 << len(peers)) - 1
    conditions = _conditions(peers)
    for status, positions in by_status.items():
        unexplained = _as_bits(positions, len(peers))
        others = everything ^ unexplained
        found = 0
        while unexplained:
            rule, matching = _best_rule(conditions if found < MAX_CAUSES else {}, unexplained, others)
            bits = reversed(f"{matching & unexplained:b}")
            members = [result for result, bit in zip(peers, bits, strict=False) if bit == "1"]
            yield Cause(peers[0].op, status, peers[0].invalid, rule, members, (matching & others).bit_count())
            unexplained &= ~matching
            found += 1


def _best_rule(conditions: dict[str, Cases], failing: Cases, others: Cases) -> tuple[tuple[str, ...], Cases]:
    """Beam search for the conditions that cover many failing cases and few others; the fewest on a tie."""
    # Among thousands of rules, some fit a handful of cases by chance.
    enough = max(2, failing.bit_count() // 20)

    def score(matching: Cases, strictness: int) -> float:
        hits = (matching & failing).bit_count()
        return float(hits * (hits / (hits + (matching & others).bit_count())) ** strictness)

    best: tuple[tuple[str, ...], Cases] = ((), failing | others)
    beam = [best]
    for _ in range(MAX_CONDITIONS):
        narrower: dict[Cases, tuple[str, ...]] = {}
        for rule, matching in beam:
            for condition, cases in conditions.items():
                both = matching & cases
                if both != matching and (both & failing).bit_count() >= enough:
                    narrower.setdefault(both, (*rule, condition))
        candidates = [(rule, matching) for matching, rule in narrower.items()]
        best = max([best, *candidates], key=lambda candidate: score(candidate[1], strictness=4))
        beam = heapq.nlargest(BEAM_WIDTH, candidates, key=lambda candidate: score(candidate[1], strictness=1))
    return best


def _conditions(peers: Sequence[Result]) -> dict[str, Cases]:
    traits: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for position, result in enumerate(peers):
        for name, value in _traits(result):
            traits[name][value].append(position)
    return {
        f"{name}={value}": _as_bits(positions, len(peers))
        for name, values in traits.items()
        if len(values) <= MAX_VALUES
        for value, positions in values.items()
        if value
    }


def _traits(result: Result) -> Iterator[tuple[str, str]]:
    """In order of preference, where two fit the same cases."""
    for name, value in result.attrs.items():
        yield name, str(value)
    yield "dtype", result.dtype
    yield "shape_mode", result.shape_mode
    yield "data", result.data
    for slot, shape in result.input_shapes.items():
        yield slot, "given"
        yield f"rank({slot})", str(len(shape))
    yield "op_mode", result.mode
    yield "shape", result.shape


def _as_bits(positions: Iterable[int], size: int) -> Cases:
    bits = bytearray(size // 8 + 1)
    for position in positions:
        bits[position >> 3] |= 1 << (position & 7)
    return int.from_bytes(bits, "little")
