"""What a script holds its outputs to. It runs in a worker, since a user's reference may crash."""

import pickle
from dataclasses import replace
from typing import Any

from conformance.backends.base import Backend
from conformance.cases.case import Case
from conformance.judging.graphs import limits_of, within_limits
from conformance.judging.verdict import allowed_roundings, expected_of
from conformance.repro.portable import NotPortable, source_of
from reference import judging
from reference.accuracy import Close, Outcome, Rule, exact
from reference.dtypes import bits

_VERDICT = (Outcome, Close, judging.Rounding, judging.misfit, judging.decisive_checks, judging.first_fault)
_PROVIDED = ("np", "finfo")
_BOUND_FIELDS = ("ulps", "zeros_tie", "may_flush", "slack", "also")


def judging_of(backend: Backend, case: Case, not_judged: list[str]) -> dict[str, Any]:
    """The values of verdict.jinja. A rule goes in as its bounds where it can, and else as its source."""
    spec, inputs = case.engine, case.inputs(backend.target.seed)
    op = spec.reference
    values: dict[str, Any] = {"expected": None, "roundings": [], "bounds": None}
    values["index_outputs"] = op.index_outputs if op else ()
    values["open_ended"] = op.open_ended if op else ()
    expected = expected_of(case, inputs)
    if isinstance(expected, Exception):
        return values
    rule = backend.rule(op) if op else exact
    roundings = list(allowed_roundings(case, backend, inputs, expected))
    judged = {slot: array for slot, array in expected.items() if slot not in not_judged}
    values |= {"expected": expected, "roundings": roundings, "judged": list(judged), "rule": "", "lacks": ""}
    values["attrs"] = spec.full_attrs
    if spec.steps and not any(step.decides for step in spec.steps):
        rule, values["attrs"] = within_limits, limits_of(spec, inputs, expected, {})
    if not spec.steps:
        outcomes = [right := Outcome(judged, expected, inputs, spec.full_attrs)]
        for each in roundings:
            outcomes.append(
                replace(judging.under(each, right), got={slot: each.want[slot] for slot in judged})
            )
        bounds = [_bounds(rule, each) for each in outcomes]
        values["bounds"] = None if None in bounds else bounds
    values["source"] = source_of(_VERDICT, _PROVIDED)
    if values["bounds"] is None:
        try:
            values |= {"source": source_of([*_VERDICT, rule], _PROVIDED), "rule": rule.__name__}
        except (NotPortable, OSError) as error:
            values["lacks"] = (
                f"the rule of {spec.op} depends on the outputs, and cannot be copied here: {error}"
            )
    return values


def _bounds(rule: Rule, right: Outcome) -> dict[str, dict[str, Any]] | None:
    """The keywords of each output's `Close`, if the rule comes to those whatever the outputs are."""
    found = []
    for flipped_bits in (0, 0x55):
        got = {
            name: (bits(x) ^ flipped_bits).view(x.dtype) if x.itemsize > 1 else x
            for name, x in right.got.items()
        }
        bounds: dict[str, dict[str, Any]] = {}
        for check in rule(replace(right, got=got)):
            if (
                not isinstance(check, Close)
                or check.got is not got.get(check.output)
                or check.output in bounds
            ):
                return None
            plain = Close(check.output, check.got, right.want[check.output])
            bounds[check.output] = {
                name: getattr(check, name)
                for name in ("want", *_BOUND_FIELDS)
                if pickle.dumps(getattr(check, name)) != pickle.dumps(getattr(plain, name))
            }
        found.append(bounds)
    return found[0] if pickle.dumps(found[0]) == pickle.dumps(found[1]) else None
