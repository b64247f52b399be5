from pathlib import Path
from typing import Annotated

import typer

from conformance.commands import Verbose
from conformance.runs.options import only_one


def report(
    results: Annotated[list[Path], typer.Argument(help="results.json files, or their folders.")],
    out: Annotated[Path, typer.Option(help="The folder for the merged results and the reports.")],
    baseline: Annotated[
        list[Path] | None, typer.Option(help="Earlier results to show changes against. May be repeated.")
    ] = None,
    policy: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="The gate's policy, by which the report judges the runs."),
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Merge runs of several versions, backends or shards into one report."""
    from rich.console import Console

    from reports import folder
    from reports.errors import UsageError
    from reports.files import write_reports
    from reports.merging import merge
    from reports.policy import read_policy
    from reports.reading import read_all, results_file
    from reports.terminal import print_decision, print_line
    from reports.writing import write_run

    merged = (out / "results.json").resolve()
    in_place = {results_file(path).resolve() for path in results} == {merged}
    if not in_place and any(results_file(path).resolve() == merged for path in [*results, *(baseline or [])]):
        raise UsageError(f"--out would overwrite {merged}, which is an input: choose another folder")
    with folder.claimed(out):
        if not in_place:
            folder.mark_outdated(out)
        folder.refuse_outdated(results)
        rules = read_policy(only_one("--policy", policy))
        runs = read_all(results)
        decision = write_reports(runs, out, read_all(baseline or []), rules)
        if not in_place:
            write_run(merge(runs), merged)
            folder.unmark_outdated(out)
    console = Console()
    print_decision(decision, console, verbose)
    print_line(console, f"Report: {out / 'report.html'}")
