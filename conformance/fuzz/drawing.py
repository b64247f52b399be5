"""An endless stream of fresh cases. Hypothesis only draws: the runner has to run them, in its workers."""

import itertools
import tempfile
from collections.abc import Iterator, Sequence

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir

from conformance import casefile, strategies
from conformance.cases import Case
from conformance.draft import Draft

EXAMPLES_PER_ROUND = 40


def fresh_cases(ops: Sequence[str], seed: int) -> Iterator[Case]:
    """The ops take turns. Each case is read back from its line, so that a saved one is the one that ran."""
    seen = set()
    with tempfile.TemporaryDirectory(prefix="trtconform-") as folder:
        set_hypothesis_home_dir(folder)  # Or it leaves a folder in the user's.
        try:
            for turn in itertools.count():
                streams = [_drawn(op, f"{seed} {op} {turn}") for op in ops]
                for draft in filter(None, (next(each, None) for each in streams * EXAMPLES_PER_ROUND)):
                    case = casefile.parse(casefile.line_of(draft.case(""), seed))
                    if case.id not in seen:
                        seen.add(case.id)
                        yield case
        finally:
            set_hypothesis_home_dir(None)


def _drawn(op: str, key: str) -> Iterator[Draft]:
    """Lazy, so that the first op's case need not wait for the draws of all the others."""
    drafts: list[Draft] = []

    @hypothesis.seed(key)
    @hypothesis.settings(
        max_examples=EXAMPLES_PER_ROUND,
        phases=[hypothesis.Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategies.by_op()[op])
    def collect(draft: Draft) -> None:
        drafts.append(draft)

    collect()
    yield from drafts
