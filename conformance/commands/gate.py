from pathlib import Path
from typing import Annotated

import typer

from conformance.runs.options import only_one


def gate(
    results: Annotated[list[Path], typer.Argument(help="results.json files, or their folders.")],
    baseline: Annotated[
        list[Path] | None, typer.Option(help="The last good results. May be repeated.")
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A TOML policy. Without one, the strict defaults apply."),
    ] = None,
) -> None:
    """Decide whether results are fit to release on: exit 0 if so, 1 with the reasons if not."""
    from rich.console import Console

    from reports import folder
    from reports.gate import judge
    from reports.policy import read_policy
    from reports.reading import read_all
    from reports.terminal import print_line
    from reports.wording import counted, one_line

    rules = read_policy(only_one("--policy", policy))
    folder.refuse_outdated(results)
    decision = judge(read_all(results), read_all(baseline or []), rules)
    console = Console()
    for finding in sorted(decision.findings, key=lambda finding: finding.shuts):
        prefix, style = ("reason", "red") if finding.shuts else ("note", "yellow")
        print_line(console, f"{prefix}: {one_line(str(finding), limit=1000)}", style)
    if not decision.is_open:
        reasons = counted(sum(finding.shuts for finding in decision.findings), "reason")
        print_line(console, f"The gate is shut, for {reasons}.", "bold red")
        raise typer.Exit(1)
    total = counted(sum(len(target.results) for target in decision.targets), "result")
    labels = ", ".join(target.label for target in decision.targets)
    print_line(console, one_line(f"The gate is open: {total} of {labels}."), "bold green")
