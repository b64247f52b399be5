"""Which cases a run holds."""

import hashlib
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from conformance import models, siblings
from conformance.cases import casefile
from conformance.cases.case import DTYPE_LABELS, MIXED, Case, by_engine
from conformance.execution import user_converters
from conformance.ops import records
from conformance.planning.matrix import EDITION, built_in_cases
from conformance.routes import paddle3_source
from conformance.runs import user_ops
from conformance.runs.options import Scope, Target
from reports.errors import UsageError
from reports.results import Selection

PRECISIONS = ("fp32", MIXED, "fp16")


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    selection: Selection
    all_ids: list[str]
    """The ids of the whole matrix or case file. Under --op, those of the matrix's other ops may be absent."""


def all_cases(target: Target, ops: Collection[str] = (), dtypes: Collection[str] = ()) -> list[Case]:
    """With `ops`, the matrix's other ops may be left out. `dtypes` may name a model's precisions."""
    user_ops.adopt(target)
    if target.model:
        return models.read(target.model, target, [each for each in PRECISIONS if each in dtypes] or ["fp32"])
    if target.cases:
        return casefile.read(target.cases)
    wanted = set(ops) if set(ops) <= records().keys() else set()
    user_ops.plan(target, wanted)
    return built_in_cases(wanted)


def plan(target: Target, scope: Scope, keyword: str = "") -> Plan:
    ops = scope.op or []
    dtypes = [DTYPE_LABELS.get(each, each) for each in scope.dtype or []]
    whole = all_cases(target, ops, dtypes)
    cases = _only(whole, "op", scope.op, [case.engine.op for case in whole])
    if not (
        target.model and set(dtypes) <= set(PRECISIONS)
    ):  # In any of those, a model has its integer ops too.
        cases = _only(cases, "dtype", dtypes, [case.engine.dtype_label for case in cases])
    if keyword.strip():
        cases = _matching(cases, keyword)
    filters = [("--cases", str(target.cases))] if target.cases else []
    filters += [("--model", str(target.model))] if target.model else []
    filters += [("--shape", each) for each in target.shape or []]
    filters += [("--input", each) for each in target.input or []]
    filters += [("--op", op) for op in sorted(set(ops))] + [("--dtype", each) for each in sorted(set(dtypes))]
    filters += [("-k", keyword)] if keyword.strip() else []
    fingerprint = _fingerprint(target, cases)
    shard = _shard(scope.shard) if scope.shard else None
    if shard:
        cases = [case for group in by_engine(cases)[shard[0] - 1 :: shard[1]] for case in group]
    selection = Selection(
        len(cases), [shlex.join(each) for each in filters], shard, scope.latency, fingerprint, EDITION
    )
    return Plan(cases, selection, [case.id for case in whole])


def _only(cases: list[Case], name: str, wanted: Sequence[str] | None, values: list[str]) -> list[Case]:
    if not wanted:
        return cases
    if unknown := [each for each in wanted if each not in values]:
        raise UsageError(
            f"--{name} {unknown[0]} matches no case: choose from {', '.join(sorted(set(values)))}"
        )
    return [case for case, value in zip(cases, values, strict=True) if value in wanted]


def _matching(cases: list[Case], keyword: str) -> list[Case]:
    # pytest's own parser, so that the command and pytest read -k alike. It has no public name.
    from _pytest.mark.expression import Expression

    try:
        expression = Expression.compile(keyword)
    except SyntaxError as error:
        raise UsageError(f"-k {keyword!r}: {error.msg}, at column {error.offset}") from error
    except RecursionError:
        raise UsageError("-k is too long or too deeply nested: use --op, or several runs") from None

    def matches(case_id: str) -> bool:
        return expression.evaluate(lambda word, /, **_: word.lower() in case_id)

    return [case for case in cases if matches(case.id.lower())]


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])


def _fingerprint(target: Target, cases: list[Case]) -> str:
    """Changes with the cases, and with any code that has a part in their results."""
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
    theirs = paddle3_source.find(target.route_source).files() if target.route_source else []
    for file in (*files, *theirs):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]
