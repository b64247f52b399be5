"""Shrinks a failing case. Hypothesis's shrinker could not start from a case that it did not draw."""

import itertools
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from conformance.cases.case import Case
from conformance.cases.draft import Draft
from conformance.execution.runner import Runner
from conformance.ops import records
from conformance.repro.moves import simpler
from conformance.runs.options import Target
from reports.results import Result

FAILING = ("fail", "error", "crash", "timeout")
_NUMBERS = re.compile(r"[\[(][-\d, ]*[\])]|-?\b(0x[0-9a-f]+|nan|inf)\b|-?\d+(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Failure:
    case: Case
    result: Result


def kind_of(result: Result) -> tuple[str, str]:
    """What two failures share if they are the same fault: all but the numbers."""
    return result.status, _NUMBERS.sub("", result.reason)


class Shrinker:
    """`smallest` is good at any moment, so that an interruption loses nothing."""

    def __init__(self, runner: Runner, target: Target, failure: Failure) -> None:
        self.smallest = failure
        self.tries = 0
        self.ran_out_of_time = False
        self._runner, self._seed = runner, target.seed
        self._try_seconds = target.case_seconds if failure.result.status == "timeout" else 0.0
        self._seen: set[int] = set()

    def shrink(self, seconds: float) -> None:
        """No try starts that is expected to end after `seconds`."""
        deadline = time.monotonic() + seconds
        for draft in self._candidates():
            if time.monotonic() + self._try_seconds >= deadline:
                self.ran_out_of_time = True
                return
            case = draft.case(self.smallest.case.id)
            (result,) = self._runner.run([case])
            self.tries += 1
            if kind_of(result) == kind_of(self.smallest.result):
                self.smallest = Failure(case, result)

    def _candidates(self) -> Iterator[Draft]:
        """After a gain the search goes on from the same place, since earlier moves have just failed."""
        case = self.smallest.case
        if case.engine.op not in records():
            return
        best = Draft.of(case, self._seed)
        if case.outputs is not None or (case.invalid and best.objection is None):
            # A smaller case needs the reference's word, so that has to show the same fault.
            yield best
            if self.smallest.case is case:
                return
        start = 0
        while True:
            before = self.smallest
            for position, draft in enumerate(itertools.islice(simpler(best), start, None), start):
                if self._is_new(draft) and _is_as_valid(draft, best):
                    yield draft
                    if self.smallest is not before:
                        best, start = draft, position
                        break
            else:
                if start == 0:
                    return
                start = 0

    def _is_new(self, draft: Draft) -> bool:
        tensors = tuple((slot, each.shape, each.tobytes()) for slot, each in draft.inputs.items())
        key = hash((tensors, repr((draft.attrs, draft.shape_mode, draft.fp16_inside, draft.profile))))
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new


def _is_as_valid(draft: Draft, original: Draft) -> bool:
    objections = {_NUMBERS.sub("", repr(each.objection)) for each in (draft, original)}
    return len(objections) == 1 and (
        bool(draft.objection) or draft.invalid_corners <= original.invalid_corners
    )
