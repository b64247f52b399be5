"""Which engines a shard holds. Every machine must come to the same split."""

import itertools
import re
import statistics
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import msgspec

from conformance.cases.case import Case, by_engine
from reports.bounded import read_bounded
from reports.errors import UsageError
from reports.reading import MAX_BYTES, results_file

Costs = Mapping[str, int]
"""The microseconds that an engine takes, by op."""


class _Measured(msgspec.Struct):
    """What counts of a results.json, single or merged."""

    engine_seconds: dict[str, Annotated[float, msgspec.Meta(ge=0, le=1e9)]] = {}
    runs: list["_Measured"] = []


def parsed(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard takes I/N with I from 1 to N, not {text!r}")
    return int(match[1]), int(match[2])


def read_costs(path: Path) -> Costs:
    try:
        content = read_bounded(results_file(path), "a results file", MAX_BYTES)
        measured = msgspec.json.decode(content, type=_Measured)
    except (OSError, UnicodeError, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"--shard-costs {path}: {error}") from error
    seconds = defaultdict(list)
    for run in (measured, *measured.runs):
        for op, each in run.engine_seconds.items():
            seconds[op].append(each)
    if not seconds:
        raise UsageError(f"--shard-costs {path} has no engine_seconds")
    return {op: max(1, round(1e6 * statistics.fmean(seconds[op]))) for op in sorted(seconds)}


def part(cases: list[Case], index: int, count: int, costs: Costs) -> list[Case]:
    """Without costs the engines are dealt in turn, so that a shard is a sample of every op.

    With them it is a stretch of the engines. Most ops then stay whole, and compile their kernels once.
    """
    groups = by_engine(cases)
    if not costs:
        return [case for group in groups[index - 1 :: count] for case in group]
    usual = statistics.median_low(costs.values())
    weights = [costs.get(group[0].engine.op, usual) for group in groups]
    total, ends = sum(weights), itertools.accumulate(weights)
    return [
        case
        for group, weight, end in zip(groups, weights, ends, strict=True)
        if (end - weight) * count // total == index - 1
        for case in group
    ]
