import contextlib
import dataclasses
import signal
from pathlib import Path
from typing import Annotated

import typer

from conformance.commands import Verbose
from conformance.runs.options import Scope, Target, with_option_groups
from reports.errors import UsageError


@with_option_groups
def run(
    target: Target,
    scope: Scope,
    keyword: Annotated[
        str, typer.Option("-k", metavar="EXPR", help="Only ids that match, as in pytest.")
    ] = "",
    verbose: Verbose = False,
) -> None:
    """Run the conformance matrix, a file of cases or a model, and write the results and reports."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from conformance.runs.session import Session
    from reports.terminal import print_line, print_summary
    from reports.wording import counted

    scope, console = dataclasses.replace(scope, out=scope.out or Path("results")), Console()
    with contextlib.closing(Session(target, scope, keyword, will_run=True)) as session:
        cases = session.plan.cases
        if not cases:
            raise UsageError("the selection matches no case")
        print_line(console, f"{counted(len(cases), 'case')} on {session.ledger.run.environment.label}")
        interrupted = False
        # A CI job is cancelled with SIGTERM, and should leave its reports as Ctrl-C does.
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            with Progress(*columns, console=console, transient=True) as progress:
                cases = session.to_run(cases)
                list(progress.track(session.run(cases), len(cases), description="running"))
                if scope.latency:
                    cases = session.to_time()
                    list(progress.track(session.run(cases, timed=True), len(cases), description="timing"))
        except KeyboardInterrupt:
            interrupted = True
        finally:
            signal.signal(signal.SIGTERM, handler)
        finished = session.finish(interrupted)
    print_summary(finished, console, verbose)
    print_line(console, f"Results and reports are in {scope.out}")
    if interrupted:
        console.print("Interrupted. Add --resume to the same command to run the rest.")
    raise typer.Exit(0 if finished.as_expected else 1)
