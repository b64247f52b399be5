import contextlib
import signal
from pathlib import Path
from typing import Annotated

import typer

from conformance.options import Scope, Target, with_option_groups
from reports.errors import UsageError


@with_option_groups
def run(
    target: Target,
    scope: Scope,
    keyword: Annotated[str, typer.Option("-k", metavar="EXPR", help="Only ids that match, as in pytest.")] = "",
) -> None:
    """Run the conformance matrix, or a file of cases, and write the results and reports."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from conformance.record import Record
    from conformance.runner import Runner
    from conformance.selection import plan
    from reports.terminal import print_summary

    out, console = scope.out or Path("results"), Console(soft_wrap=False)
    with contextlib.closing(Runner(target, scope.jobs)) as runner:
        planned = plan(target, scope, keyword)
        if not planned.cases:
            raise UsageError("the selection matches no case")
        environment = runner.environment()
        record = Record(target, scope, planned, environment, out)
        console.print(f"{len(planned.cases)} cases on {environment.label}", markup=False)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        interrupted = False
        # A CI job is cancelled with SIGTERM, and should leave its reports as Ctrl-C does.
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with Progress(*columns, console=console, transient=True) as progress:
                for timed in (False, True)[: 1 + scope.latency]:
                    cases = record.to_time() if timed else record.to_run()
                    label = "timing" if timed else "running"
                    for result in progress.track(runner.run(cases, timed), len(cases), description=label):
                        record.add(result)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            signal.signal(signal.SIGTERM, handler)
        finished = record.finish(interrupted)
        print_summary(finished, console)
    console.print(f"Results and reports are in {out}", markup=False)
    if interrupted:
        console.print("Interrupted. Add --resume to the same command to run the rest.")
    raise typer.Exit(0 if finished.as_expected else 1)
