import collections
import contextlib
import dataclasses
import functools
import secrets
import shlex
import signal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conformance.runs.options import Scope, Target, arguments, with_option_groups
from reports.errors import UsageError

if TYPE_CHECKING:
    from conformance.fuzz.campaign import Campaign


@functools.partial(with_option_groups, hidden=("cases", "model", "shape", "input", "whole"))
def fuzz(
    context: typer.Context,
    target: Target,
    op: Annotated[list[str] | None, typer.Option(help="Only this op. May be repeated.")] = None,
    seconds: Annotated[float, typer.Option(help="The time for drawing and shrinking.")] = 60.0,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The case file that failures are added to.")
    ] = Path("fuzz-failures.jsonl"),
    jobs: Annotated[int | None, typer.Option(help="Worker processes. Default: as for run.")] = None,
) -> None:
    """Draw fresh cases for a while, and save those that fail as a --cases file.

    Without --seed, each run draws other cases. With --converters and no --op, it draws those converters' ops.
    """
    from conformance.execution.runner import Runner
    from conformance.fuzz.campaign import Campaign
    from conformance.fuzz.drawing import fresh_cases
    from conformance.fuzz.findings import Findings
    from conformance.ops import records
    from conformance.runs import user_ops

    user_ops.adopt(target)
    if unknown := [each for each in op or () if each not in records()]:
        raise UsageError(f"--op {unknown[0]} has no record: choose from {', '.join(records())}")
    if target.cases or target.model or target.traits.needs_given_outputs:
        raise UsageError("fuzz draws its own cases, so it takes no --cases, --model or reference backend")
    if not seconds > 0:
        raise UsageError(f"--seconds must be above 0, not {seconds}")
    source = context.get_parameter_source("seed")
    seed = secrets.randbelow(10**9) if source and source.name == "DEFAULT" else target.seed
    findings = Findings(out)
    with contextlib.closing(Runner(target, Scope(jobs=jobs).jobs)) as runner:
        environment = runner.environment()
        label, users_ops = environment.label, list(environment.converters | environment.references)
        by_default = [each for each in records() if each in users_ops or not users_ops]
        ops = list(dict.fromkeys(op or by_default))
        if users_ops and set(users_ops).isdisjoint(ops):
            raise UsageError(f"{target.converters}: fuzz would draw no case of {' or '.join(users_ops)}")
        typer.echo(f"Fuzzing {label} for {seconds:g} s. To draw the same cases again, add --seed {seed}")
        campaign = Campaign(runner, target, findings)
        handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            campaign.run(fresh_cases(ops, seed), seconds)
        except KeyboardInterrupt:
            typer.echo("Interrupted.")
        finally:
            signal.signal(signal.SIGTERM, handler)
    _report(campaign, label, users_ops)
    raise typer.Exit(1 if campaign.failures else 0)


def _report(campaign: "Campaign", label: str, users_ops: list[str]) -> None:
    from reports.causes import group
    from reports.wording import counted, one_line, printable

    counts = collections.Counter(result.status for result in campaign.results)
    tally = ", ".join(f"{count:,} {status}" for status, count in counts.most_common())
    typer.echo(f"{counted(len(campaign.results), 'case')} on {label}: {tally}")
    judged = {result.op for result in campaign.results if result.status != "unsupported"}
    shows_something = judged.intersection(users_ops) if users_ops else judged
    if not (campaign.failures or shows_something):
        raise UsageError("no case was judged, so this run shows nothing")
    if untried := [each for each in users_ops if each not in judged]:
        typer.echo(one_line(f"No case was judged of {', '.join(untried)}"))
    path = campaign.findings.path
    options = shlex.join(arguments(dataclasses.replace(campaign.target, cases=path)))
    for cause in group(campaign.results):
        typer.echo(one_line(cause.headline))
        for failure in campaign.examples(cause):
            typer.echo(f"  {one_line(failure.result.reason)}")
            typer.echo(printable(f"    trtconform repro {failure.result.id} {options}"))
    if campaign.failures:
        typer.echo(printable(f"The failures are in {path}. To run them again: trtconform run {options}"))
