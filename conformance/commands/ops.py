import json
from typing import Annotated, Any

import typer


def ops(as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list.")] = False) -> None:
    """List the ops, with the modes and dtypes of their matrices."""
    from rich.console import Console
    from rich.table import Table

    from conformance.matrix import built_in_cases
    from reference.catalogue import catalogue

    cases = built_in_cases()
    rows: list[dict[str, Any]] = []
    for name in sorted(catalogue()):
        own = [case for case in cases if case.engine.op == name]
        valid = [case for case in own if not case.invalid]
        modes, dtypes = {case.mode for case in valid}, {case.engine.dtype_label for case in valid}
        rows.append({"op": name, "modes": sorted(modes), "dtypes": sorted(dtypes), "cases": len(own)})
    if as_json:
        typer.echo(json.dumps(rows, indent=1))
        return
    table = Table("op", "modes", "dtypes", "cases")
    for row in rows:
        table.add_row(row["op"], ", ".join(row["modes"]), ", ".join(row["dtypes"]), f"{row['cases']:,}")
    Console().print(table)
