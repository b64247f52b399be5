"""Which cases a run holds."""

import hashlib
import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass

from conformance import models, siblings
from conformance.cases import casefile
from conformance.cases.case import DTYPE_LABELS, MIXED, Case, EngineSpec
from conformance.execution import user_converters
from conformance.ops import records
from conformance.planning.matrix import EDITION, built_in_cases, timing_cases, vocabulary_of
from conformance.routes import paddle3_source
from conformance.runs import shards, user_ops
from conformance.runs.keywords import Keyword
from conformance.runs.options import Scope, Target
from reports.errors import UsageError
from reports.results import Selection
from reports.timing import TIMED, is_only_for_timing

PRECISIONS = ("fp32", MIXED, "fp16")


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    selection: Selection
    all_ids: list[str]
    """The ids of the whole matrix or case file. --op and -k may leave whole ops out."""


def all_cases(target: Target, ops: Collection[str] = (), dtypes: Collection[str] = ()) -> list[Case]:
    """With `ops`, the matrix's other ops may be left out. `dtypes` may name a model's precisions."""
    user_ops.adopt(target)
    if target.model:
        return models.read(target.model, target, [each for each in PRECISIONS if each in dtypes] or ["fp32"])
    if target.cases:
        return casefile.read(target.cases)
    wanted = set(ops) if set(ops) <= records().keys() else set()
    user_ops.plan(target, wanted)
    return built_in_cases(wanted) + timing_cases(wanted)


def _candidates(target: Target, ops: list[str], dtypes: list[str], keyword: Keyword | None) -> list[Case]:
    """All cases, less the matrix's ops that have no id which the keyword could match."""
    if target.model or target.cases:
        return all_cases(target, ops, dtypes)
    own = user_ops.adopt(target)  # No test holds a user's ids to their vocabulary.
    _require("op", ops, records().keys())  # The whole matrix takes seconds to make.
    if keyword and not ops:
        reached = [
            op
            for op, record in records().items()
            if op in own or keyword.may_match(f"{op}-", vocabulary_of(record))
        ]
        cases = all_cases(target, reached) if reached else []
        # A --dtype is refused only if the whole matrix lacks it.
        if not dtypes or set(dtypes) <= {case.engine.dtype_label for case in cases}:
            return cases
    return all_cases(target, ops, dtypes)


def plan(target: Target, scope: Scope, keyword: str = "") -> Plan:
    ops = scope.op or []
    dtypes = [DTYPE_LABELS.get(each, each) for each in scope.dtype or []]
    expression = Keyword(keyword) if keyword.strip() else None
    shard = shards.parsed(scope.shard) if scope.shard else None
    costs = shards.read_costs(scope.shard_costs) if scope.shard_costs else {}
    whole = _candidates(target, ops, dtypes, expression)
    cases = _only(whole, "op", ops, lambda spec: spec.op)
    if not (scope.latency or TIMED in keyword.lower() or target.cases or target.model):
        cases = [case for case in cases if not is_only_for_timing(case.id)]
    if not (
        target.model and set(dtypes) <= set(PRECISIONS)
    ):  # In any of those, a model has its integer ops too.
        cases = _only(cases, "dtype", dtypes, lambda spec: spec.dtype_label)
    if expression:
        cases = [case for case in cases if expression.matches(case.id)]
    filters = [("--cases", str(target.cases))] if target.cases else []
    filters += [("--model", str(target.model))] if target.model else []
    filters += [("--shape", each) for each in target.shape or []]
    filters += [("--input", each) for each in target.input or []]
    filters += [("--op", op) for op in sorted(set(ops))] + [("--dtype", each) for each in sorted(set(dtypes))]
    filters += [("-k", keyword)] if keyword.strip() else []
    fingerprint = _fingerprint(target, cases, costs)
    if shard:
        cases = shards.part(cases, *shard, costs)
    selection = Selection(
        len(cases), [shlex.join(each) for each in filters], shard, scope.latency, fingerprint, EDITION
    )
    return Plan(cases, selection, [case.id for case in whole])


def _only(
    cases: list[Case], name: str, wanted: list[str], value_of: Callable[[EngineSpec], str]
) -> list[Case]:
    if not wanted:
        return cases
    values = {spec: value_of(spec) for spec in {case.engine for case in cases}}
    _require(name, wanted, set(values.values()))
    return [case for case in cases if values[case.engine] in wanted]


def _require(name: str, wanted: list[str], known: Collection[str]) -> None:
    if unknown := [each for each in wanted if each not in known]:
        raise UsageError(f"--{name} {unknown[0]} matches no case: choose from {', '.join(sorted(known))}")


def _fingerprint(target: Target, cases: list[Case], costs: shards.Costs) -> str:
    """Changes with the cases, with any code that has a part in their results, and with their split."""
    files = [
        file
        for name in ("conformance", "converters", "reference")
        for file in sorted((siblings.ROOT / name).rglob("*.py"))
    ]
    if target.converters:
        files += user_converters.source_files(target.converters)
        files += sorted(target.converters.parent.glob("*.py"))  # It may import what lies beside it.
    files += [target.cases] if target.cases else []
    files += models.files_of(target.model, target) if target.model else []
    digest = hashlib.sha256("\n".join(case.id for case in cases).encode())
    digest.update(repr(costs).encode())  # Shards by different costs would leave gaps.
    theirs = paddle3_source.find(target.route_source).files() if target.route_source else []
    for file in (*files, *theirs):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
