import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from conformance.planning.record import Record

_COLUMNS = ("op", "cases", "engines", "pairs", "triples", "ranks", "dtypes", "factors")


def ops(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False) -> None:
    """List the ops, and what the matrix guarantees of each, in Markdown."""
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


def _coverage(record: "Record") -> dict[str, Any]:
    from conformance.planning import matrix, plans
    from conformance.planning.needs import combinations

    cases, rows = list(matrix.cases_of(record)), [each.row for each in plans.read(record)]
    valid = [case for case in cases if not case.invalid]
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
        "ranks": sorted({row.rank for row in rows}),
        "dtypes": sorted({case.engine.dtype_label for case in valid}),
        "factors": [*(each.lstrip("_") for each in record.factors), *record.tensors],
        "modes": sorted({case.mode for case in valid}),
    }
