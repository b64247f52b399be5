"""The summary that ends a run."""

from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reports.causes import Cause
from reports.results import Run
from reports.tally import OUTCOMES, Tally, known_failures, tally_by_op
from reports.targets import Target, targets_of
from reports.verdict import verdict_on
from reports.wording import explanation, one_line, printable, some_of, ulps_beside_bound

MAX_LISTED = 20


def print_summary(run: Run, console: Console) -> None:
    print_targets(targets_of([run]), console)


def print_targets(targets: Sequence[Target], console: Console) -> None:
    for target in targets:
        gpu = f" on {target.environment.gpu}" if target.environment.gpu else ""
        print_line(console, one_line(f"Backend: {target.label}{gpu}"), "bold")
        if target.results:
            console.print(_table(target))
        _print_model_ops(target, console)
        _print_known_failures(target, console)
        _print_causes(target.causes, console)
    verdict = verdict_on(targets)
    for caveat in verdict.caveats:
        print_line(console, one_line(f"Note: {caveat}"), "yellow")
    for problem in verdict.problems:
        print_line(console, one_line(problem), "red")
    labels = ", ".join(target.label for target in targets)
    print_line(console, f"{verdict.headline} on {labels}", "bold green" if verdict.good else "bold red")


def print_line(console: Console, text: str, style: str = "") -> None:
    """As plain text, and unwrapped, so that a command or a case id can be copied."""
    console.print(Text(printable(text), style), soft_wrap=True)


def _table(target: Target) -> Table:
    shown = [name for name in OUTCOMES if name in ("pass", "fail") or target.tally.outcomes[name]]
    table = Table(box=box.SIMPLE, pad_edge=False, collapse_padding=True)
    table.add_column("op", overflow="fold")
    for heading in (*shown, "unexpected", "worst ULP / bound"):
        table.add_column(heading, justify="right", overflow="fold")

    def add_row(name: str, tally: Tally, accuracy: str) -> None:
        counts = [f"{tally.outcomes[each]:,}" if tally.outcomes[each] else "-" for each in shown]
        unexpected = Text(f"{tally.unexpected:,}", "bold red") if tally.unexpected else "-"
        table.add_row(Text(one_line(name)), *counts, unexpected, accuracy)

    for op, tally in tally_by_op(target.results).items():
        add_row(op, tally, ulps_beside_bound(tally.worst))
    table.add_section()
    add_row("total", target.tally, "")
    return table


def _print_model_ops(target: Target, console: Console) -> None:
    if results := [each for each in target.results if each.model_ops and each.status != "pass"]:
        print_line(console, "Ops of the model that did not pass", "bold")
        for result in results[:MAX_LISTED]:
            print_line(console, f"  {one_line(f'{result.status} {result.id}: {some_of(result.model_ops)}')}")
        _end_list(len(results), console)


def _print_known_failures(target: Target, console: Console) -> None:
    if known := known_failures(target.results):
        print_line(console, "Known failures and unsupported cases", "bold")
        for description, count in known[:MAX_LISTED]:
            print_line(console, f"  {count:,} {one_line(description)}")
        _end_list(len(known), console)


def _print_causes(causes: Sequence[Cause], console: Console) -> None:
    if causes:
        print_line(console, "Unexpected results, by likely cause", "bold")
        for cause in causes[:MAX_LISTED]:
            print_line(console, f"  {one_line(cause.headline)}", "red")
            example = cause.example
            for line in (f"for example {example.id}", *explanation(example)):
                print_line(console, f"    {one_line(line)}")
            if example.rerun:
                print_line(console, f"    {example.rerun}", "cyan")
        _end_list(len(causes), console)


def _end_list(length: int, console: Console) -> None:
    if length > MAX_LISTED:
        print_line(console, f"  and {length - MAX_LISTED:,} more, in report.html")
    console.print()
