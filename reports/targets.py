"""A target is one backend at one version: a run, or the shards of one. It is a column in the reports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from reports.causes import Cause, group
from reports.results import Environment, Result, Run
from reports.tally import Tally, tally
from reports.wording import counted, some_of


@dataclass(eq=False)
class Target:
    label: str
    runs: list[Run]

    @property
    def environment(self) -> Environment:
        return self.runs[0].environment

    @property
    def description(self) -> str:
        return ", ".join(filter(None, [self.label, self.environment.setting]))

    @property
    def model(self) -> str:
        return model_of(self.runs[0])

    @property
    def filters(self) -> list[str]:
        return self.runs[0].selection.filters

    @property
    def narrowing_filters(self) -> list[str]:
        """A model's sizes, inputs and precision say how it is deployed, and leave nothing out."""
        deployed = ("--model ", "--shape ", "--input ", "--dtype fp32", "--dtype mixed", "--dtype fp16")
        return [each for each in self.filters if not (self.model and each.startswith(deployed))]

    @property
    def matrix(self) -> int:
        """The edition of the built-in matrix, or 0 for other cases."""
        is_own = any(each.startswith(("--cases", "--model")) for each in self.filters)
        return 0 if is_own else self.runs[0].selection.matrix

    @cached_property
    def results(self) -> list[Result]:
        return [result for run in self.runs for result in run.results]

    @cached_property
    def tally(self) -> Tally:
        return tally(self.results)

    @cached_property
    def causes(self) -> list[Cause]:
        return group(self.results)

    @property
    def stale_expectations(self) -> list[str]:
        return list(dict.fromkeys(stale for run in self.runs for stale in run.stale_expectations))

    def gaps(self) -> Iterator[str]:
        """Why the runs that are here do not hold the results that they set out to."""
        for run in self.runs:
            name = "shard {}/{}".format(*run.selection.shard) if run.selection.shard else "the run"
            held, planned = len(run.results), run.selection.planned
            if held > planned:
                yield f"{name} is damaged: it holds {counted(held, 'result')}, and planned {planned:,}"
            elif not run.complete:
                yield f"{name} is incomplete: it was stopped {_when_stopped(run)}. Add --resume to finish it"
            elif held < planned:
                yield f"{name} is incomplete: it ran to its end, yet holds {held:,} of {planned:,} results"
            elif not held:
                yield f"{name} is empty"
        if repeated := [key for key, count in Counter(r.id for r in self.results).items() if count > 1]:
            yield f"more than one result for {counted(len(repeated), 'case')}: {some_of(repeated)}"

    def missing_shards(self) -> Iterator[str]:
        shards = [run.selection.shard for run in self.runs if run.selection.shard]
        if not shards:
            return
        total, present = shards[0][1], {index for index, _ in shards}
        if any(not 1 <= index <= total for index in present):
            yield f"its shards are not numbered from 1 to {total}"
        elif len(present) < total:
            absent = (f"{index}/{total}" for index in range(1, total + 1) if index not in present)
            yield (
                f"missing {counted(total - len(present), 'shard')} with the same cases, converters "
                f"and seed: {', '.join(islice(absent, 10))}"
            )


def _when_stopped(run: Run) -> str:
    held, planned = len(run.results), run.selection.planned
    if held < planned:
        return f"with {held:,} of {planned:,} planned results"
    return f"after its last case, before it had {'timed them' if run.selection.latency else 'ended'}"


def targets_of(runs: Sequence[Run]) -> list[Target]:
    """Join shards that belong together. A repeated run or shard starts another target."""
    targets: list[Target] = []
    labels: Counter[str] = Counter()
    for run in runs:
        if home := next((target for target in targets if _continues(target, run)), None):
            home.runs.append(run)
            continue
        label = " of ".join(filter(None, [run.environment.label, model_of(run)]))
        labels[label] += 1
        targets.append(Target(label if labels[label] == 1 else f"{label} #{labels[label]}", [run]))
    return targets


def model_of(run: Run) -> str:
    """Its path as it was given, and its precision if that is not fp32."""
    options = [each.partition(" ") for each in run.selection.filters]
    path = next((value for name, _, value in options if name == "--model"), "")
    precisions = [value for name, _, value in options if name == "--dtype" and value in ("mixed", "fp16")]
    return path and " in ".join(filter(None, [path, " and ".join(precisions)]))


def _continues(target: Target, run: Run) -> bool:
    return run.selection.shard is not None and all(
        _identity(other) == _identity(run) and other.selection.shard != run.selection.shard
        for other in target.runs
    )


def _identity(run: Run) -> tuple[object, ...]:
    environment, selection = run.environment, run.selection
    shards = selection.shard and selection.shard[1]
    return (
        environment.label,
        environment.seed,
        selection.fingerprint,
        selection.filters,
        shards,
        environment.settings,
    )
