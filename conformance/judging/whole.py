"""Judges a whole model: in parts where a route leaves ops out, and down to the ops at fault."""

import bisect
import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from conformance.backends.base import Backend, DeviceLost, Engine
from conformance.backends.network import NetworkBackend
from conformance.cases import graphs
from conformance.cases.case import Case, EngineSpec, Step
from conformance.judging.graphs import evaluated
from conformance.judging.halves import beyond_fp16
from conformance.judging.verdict import errored, judge
from conformance.routes.base import LeftToPaddle
from reference.dtypes import Tensors
from reference.errors import Unsupported
from reports.results import Result
from reports.wording import some_of

MAX_TRIMMED = 8
"""From a group up to this size, each op is left out in turn."""
_WRONG = ("fail", "error")


def judge_whole(case: Case, backend: Backend, engine: Callable[[], Engine]) -> Result:
    parts, steps = _Parts(case, backend), list(case.engine.steps)
    result = _judged(case, backend, engine)
    if result.status == "unsupported" and (left := parts.declined()):
        steps = [step for step in steps if all(step is not each for each, _ in left)]
        result = _with_ops_left(of_the_rest, left) if (of_the_rest := parts.result_of(steps)) else result
    if result.status in _WRONG:
        group = parts.at_fault(steps, was_refused=result.status == "error")
        result.reason = result.reason.removesuffix(".")
        if (alone := parts.result_of(group)) and alone.status in _WRONG:
            result.diverges_at = graphs.labels_of(group)
            where = "" if alone.reason.removesuffix(".") == result.reason else f", where {alone.reason}"
            result.reason += f". It diverges at {some_of(result.diverges_at)}{where}"
            if alone.status == "fail" and (beyond := parts.beyond_fp16(group)):
                result.reason += f". There the model's {beyond}"
        else:
            result.reason += ". No part of the model was found to be wrong by itself"
    return result


def _judged(case: Case, backend: Backend, engine: Callable[[], Engine]) -> Result:
    """What a converter raises is to be traced as well."""
    try:
        return judge(case, backend, engine)
    except (MemoryError, OSError, DeviceLost):
        raise
    except Exception as error:
        return errored(case, error)


def _with_ops_left(result: Result, left: Sequence[tuple[Step, Unsupported]]) -> Result:
    """An op that the deployed engine would hold, and this one lacks, is not shown to be right."""
    if outside := graphs.labels_of([step for step, why in left if isinstance(why, LeftToPaddle)]):
        result.notes.append(
            f"the route leaves ops to Paddle, and the engine holds the others: {some_of(outside, 20)}"
        )
    unchecked = [(step, why) for step, why in left if not isinstance(why, LeftToPaddle)]
    if unchecked:
        names = some_of(graphs.labels_of([step for step, _ in unchecked]))
        if result.status == "pass":
            result.status = "unsupported"
            result.reason = f"the other ops pass together, but {names} cannot join them: {unchecked[0][1]}"
        else:
            result.notes.append(f"the engine leaves out ops that cannot join it: {names}: {unchecked[0][1]}")
    return result


def part_of(backend: Backend, case: Case, labels: Collection[str]) -> Case | None:
    """The steps that a result diverges at, as a case."""
    steps = [step for step in case.engine.steps if step.labels[0] in labels]
    return graphs.part(case, steps, _Parts(case, backend).values)


@dataclass
class _Found:
    """What the cases of one engine share, since a search takes about twenty builds."""

    objections: dict[str, Exception | None] = field(default_factory=dict)
    group: Sequence[Step] = ()


@functools.lru_cache(1)
def _found_in(spec: EngineSpec) -> _Found:
    return _Found()


class _Parts:
    def __init__(self, case: Case, backend: Backend) -> None:
        self._case, self._backend, self._found = case, backend, _found_in(case.engine)
        self._results: dict[tuple[int, ...], Result | None] = {}

    @functools.cached_property
    def values(self) -> Tensors:
        return evaluated(self._case.engine, self._case.inputs(self._backend.target.seed), keep_all=True)

    def declined(self) -> list[tuple[Step, Unsupported]]:
        """The steps that the route does not take alone."""
        objections = ((step, self._objection(step)) for step in self._case.engine.steps)
        return [(step, why) for step, why in objections if isinstance(why, Unsupported)]

    def _objection(self, step: Step) -> Exception | None:
        if (form := _form(step)) not in self._found.objections:
            self._found.objections[form] = self._raised_by(step)
        return self._found.objections[form]

    def _raised_by(self, step: Step) -> Exception | None:
        """When it is converted alone. Nothing is built."""
        backend = self._backend
        assert isinstance(backend, NetworkBackend)
        if not (alone := graphs.part(self._case, [step._replace(follows_shapes=False)], self.values)):
            return None
        spec = alone.engine
        if lack := backend.lacks(spec, (each.dtype for each in spec.inputs.values() if not each.weights)):
            return Unsupported(lack)
        try:
            backend.define(spec)
        except Exception as error:
            return error.with_traceback(None)
        return None

    def result_of(self, steps: Sequence[Step]) -> Result | None:
        if (key := tuple(map(id, steps))) not in self._results:
            part = graphs.part(self._case, steps, self.values)
            self._results[key] = (
                _judged(part, self._backend, functools.cache(lambda: self._backend.build(part.engine)))
                if part
                else None
            )
        return self._results[key]

    def beyond_fp16(self, steps: Sequence[Step]) -> str:
        """No conversion to FP16 could be right on such values."""
        names = (name for step in steps for name in (*step.outputs.values(), *step.inputs.values()))
        found = (beyond_fp16(name, self.values[name]) for name in names if self._case.engine.fp16_inside)
        return next(filter(None, found), "")

    def _is_wrong(self, steps: Sequence[Step]) -> bool:
        result = self.result_of(steps)
        return result is not None and result.status in _WRONG

    def at_fault(self, steps: Sequence[Step], was_refused: bool) -> Sequence[Step]:
        """The cheap guesses come first: an earlier case's group, and an op that is refused alone."""
        refused = ([step] for step in steps if was_refused and self._objection(step))
        guesses = filter(self._is_wrong, itertools.chain([self._found.group], refused))
        self._found.group = next(guesses, ()) or self._smallest(steps)
        return self._found.group

    def _smallest(self, steps: Sequence[Step]) -> Sequence[Step]:
        """The shortest start of the model that is wrong, and then the shortest end of that.

        Each try is an engine of its own. An output more on the whole could undo the fusion that is at fault.
        """
        end = bisect.bisect(range(1, len(steps)), False, key=lambda end: self._is_wrong(steps[:end])) + 1
        start = bisect.bisect(range(1, end), False, key=lambda start: not self._is_wrong(steps[start:end]))
        group = steps[start:end]
        if self._is_wrong(upstream := graphs.needed(group, list(group[-1].outputs.values()))):
            group = upstream
        for step in group[:-1] if len(group) <= MAX_TRIMMED else ():
            if self._is_wrong(others := [each for each in group if each is not step]):
                group = others
        return group


def _form(step: Step) -> str:
    return repr(
        (
            step.spec.op,
            step.spec.attrs,
            step.spec.source and step.spec.source.form,
            [(name, each.dtype, each.dims, each.values) for name, each in step.spec.inputs.items()],
        )
    )
