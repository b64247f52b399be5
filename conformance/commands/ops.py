import json
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from conformance.planning.record import Record

_COLUMNS = ("op", "cases", "engines", "pairs", "triples", "ranks", "dtypes", "factors")


def ops(
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False,
    model: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="List this model's ops, and which of them are covered."),
    ] = None,
) -> None:
    """List the ops, and what the matrix guarantees of each, in Markdown."""
    if model:
        _of_model(model, as_json)
        return
    from conformance.ops import records
    from conformance.planning.needs import GUARANTEES

    rows = [_coverage(record) for _, record in sorted(records().items())]
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    typer.echo("".join(f"- {each}\n" for each in GUARANTEES))
    typer.echo(f"| {' | '.join(_COLUMNS)} |\n|---|--:|--:|--:|--:|---|---|---|")
    for row in rows:
        cells = (row[name] for name in _COLUMNS)
        words = (
            f"{each:,}"
            if isinstance(each, int)
            else each
            if isinstance(each, str)
            else " ".join(map(str, each))
            for each in cells
        )
        typer.echo(f"| {' | '.join(words)} |")


def _of_model(path: Path, as_json: bool) -> None:
    from conformance.models import graph_of
    from conformance.ops import records
    from conformance.runs.options import Target
    from reports.wording import counted, one_line

    counts = Counter(node.op for node in graph_of(path, Target("sim")).nodes if not node.fused)
    rows = [
        {"op": op, "count": counts[op], "covered": op in records()}
        for op in sorted(counts, key=lambda op: (op in records(), op))
    ]
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    typer.echo("| op | count | covered |\n|---|--:|---|")
    for row in rows:
        typer.echo(one_line(f"| {row['op']} | {row['count']:,} | {'yes' if row['covered'] else 'no'} |"))
    covered = sum(count for op, count in counts.items() if op in records())
    typer.echo(
        f"\nThe catalogue has {covered:,} of its {counted(counts.total(), 'op')}. A run checks their forms."
    )
    if covered < counts.total():
        typer.echo(
            "To check another, give --converters a reference and a converter: see docs/adding-an-op.md"
        )


def _coverage(record: "Record") -> dict[str, Any]:
    from conformance.planning import matrix, plans
    from conformance.planning.needs import combinations

    cases, rows = list(matrix.cases_of(record)), [each.row for each in plans.read(record)]
    valid = [case for case in cases if not case.invalid]
    # A record's axes may belong to several tensors, as a filter's do.
    first_ranks = {len(each.dims) for case in valid for each in list(case.engine.inputs.values())[:1]}
    sizes = [
        len(each) for each in {each for row in rows for each in combinations(record, row.labels.items())}
    ]
    return {
        "op": record.op,
        "paddle3": list(record.paddle3),
        "cases": len(cases),
        "engines": len({case.engine for case in cases}),
        "pairs": sizes.count(2),
        "triples": sizes.count(3),
        "ranks": sorted(first_ranks if record.axes and first_ranks else {row.rank for row in rows}),
        "dtypes": sorted({case.engine.dtype_label for case in valid}),
        "factors": [*(each.lstrip("_") for each in record.factors), *record.tensors],
        "modes": sorted({case.mode for case in valid}),
    }
