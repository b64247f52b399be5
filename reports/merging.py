"""Several runs in one results.json, with the same top level as a single run."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import msgspec

from reports.results import SCHEMA, Environment, Result, Run


class Part(Run, kw_only=True):
    """A run inside a merged file. Its results are the next `count` of the file's, and not listed here."""

    count: int


class Merged(msgspec.Struct, kw_only=True):
    """Several runs. `environment` sums them up, with the weakest evidence of any."""

    schema: int = SCHEMA
    environment: Environment
    runs: list[Part]
    results: list[Result]


def merge(runs: Sequence[Run]) -> Run | Merged:
    if len(runs) == 1:
        return runs[0]
    environments = [run.environment for run in runs]
    strongest_first = ("measured", "simulated", "modelled")
    return Merged(
        environment=Environment(
            backend=", ".join(dict.fromkeys(each.backend for each in environments)),
            evidence=max((each.evidence for each in environments), key=strongest_first.index),
            version=", ".join(dict.fromkeys(each.version for each in environments)),
        ),
        runs=[Part(**_header(run), count=len(run.results)) for run in runs],
        results=[result for run in runs for result in run.results],
    )


def split(merged: Merged) -> list[Run]:
    counts = [part.count for part in merged.runs]
    if not counts or min(counts) < 0 or sum(counts) != len(merged.results):
        raise ValueError(f"its runs claim {counts} results, and it holds {len(merged.results)}")
    if any(part.results for part in merged.runs):
        raise ValueError("its runs hold results of their own")
    results = iter(merged.results)
    return [Run(**_header(part), results=list(islice(results, part.count))) for part in merged.runs]


def _header(run: Run) -> dict[str, Any]:
    return {name: getattr(run, name) for name in Run.__struct_fields__ if name != "results"}
