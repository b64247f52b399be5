import collections
import json
from typing import Annotated, Any

import typer


def ops(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False) -> None:
    """List the ops, with the modes and dtypes of their matrices, as a Markdown table."""
    from conformance.matrix import built_in_cases

    by_op = collections.defaultdict(list)
    for case in built_in_cases():
        by_op[case.engine.op].append(case)
    rows: list[dict[str, Any]] = []
    for op, cases in sorted(by_op.items()):
        valid = [case for case in cases if not case.invalid]
        modes, dtypes = {case.mode for case in valid}, {case.engine.dtype_label for case in valid}
        rows.append({"op": op, "modes": sorted(modes), "dtypes": sorted(dtypes), "cases": len(cases)})
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    typer.echo("| op | cases | dtypes | modes |\n|---|--:|---|---|")
    for row in rows:
        typer.echo(
            f"| {row['op']} | {row['cases']:,} | {' '.join(row['dtypes'])} | {', '.join(row['modes'])} |"
        )
