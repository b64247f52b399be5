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
    runs = read_all(results)
    findings = judge(runs, read_all(baseline or []), rules)
    console = Console()
    for finding in sorted(findings, key=lambda finding: finding.shuts):
        prefix, style = ("reason", "red") if finding.shuts else ("note", "yellow")
        print_line(console, f"{prefix}: {one_line(finding.text, limit=1000)}", style)
    if reasons := sum(finding.shuts for finding in findings):
        print_line(console, f"The gate is shut, for {counted(reasons, 'reason')}.", "bold red")
        raise typer.Exit(1)
    total = counted(sum(len(run.results) for run in runs), "result")
    labels = ", ".join(dict.fromkeys(run.environment.label for run in runs))
    print_line(console, one_line(f"The gate is open: {total} of {labels}."), "bold green")
