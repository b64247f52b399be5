import contextlib
import difflib
import itertools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from conformance.runs.options import Target, with_option_groups
from reports.errors import UsageError

if TYPE_CHECKING:
    from conformance.cases.case import Case


@with_option_groups
def repro(
    case_id: Annotated[str, typer.Argument(metavar="CASE_ID", help="The id of a failing case.")],
    target: Target,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The script. Default: a new file, repro-CASE_ID.py.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(help="The time for shrinking. With 0 the case stays whole.")
    ] = 30.0,
) -> None:
    """Shrink a failing case, and write a script that shows its fault without the harness.

    The exit status is 0 if a script was written, and 1 if the case does not fail.
    """
    from conformance.cases.case import op_in
    from conformance.execution.runner import Runner
    from conformance.judging.whole import part_of
    from conformance.repro.script import script_for
    from conformance.repro.shrink import FAILING, Failure, Shrinker
    from conformance.runs.selection import all_cases
    from reports.wording import one_line, printable

    _check_usage(target, out, seconds)
    case = _find(case_id, all_cases(target, [op_in(case_id)], case_id.split("-")[1:2]))
    with contextlib.closing(Runner(target, jobs=1)) as runner:
        environment = runner.environment()
        (result,) = runner.run([case])
        typer.echo(one_line(f"{case.id} on {environment.label}: {result.status}. {result.reason}"))
        if result.status not in FAILING:
            typer.echo("It does not fail, so there is nothing to reproduce.")
            raise typer.Exit(1)
        if result.diverges_at and (part := runner.call(part_of, case, result.diverges_at)):
            case, (result,) = part, runner.run([part])
        typer.echo(f"Shrinking for up to {seconds:g} s. Ctrl-C keeps the smallest case so far.")
        shrinker = Shrinker(runner, target, Failure(case, result))
        with contextlib.suppress(KeyboardInterrupt):
            shrinker.shrink(seconds)
        smallest = shrinker.smallest
        typer.echo(f"{shrinker.tries} tries: {case.input_shapes} became {smallest.case.input_shapes}")
        typer.echo(one_line(smallest.result.reason))
        if shrinker.ran_out_of_time:
            remedy = "Lower --case-timeout or raise" if result.status == "timeout" else "Raise"
            typer.echo(f"The time ran out. {remedy} --seconds to go further.")
        script = script_for(smallest, runner, target, environment)
    out = out or _unused_path(f"repro-{case.id}")
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(script, encoding="utf-8")
    typer.echo(printable(f"Wrote {out}"))


def _check_usage(target: Target, out: Path | None, seconds: float) -> None:
    from conformance.models import files_of

    if not target.traits.script:
        raise UsageError(
            f"the {target.backend} backend has nothing for a script to run: try --backend paddle"
        )
    if not seconds >= 0:
        raise UsageError(f"--seconds must be 0 or more, not {seconds}")
    if out and out.is_dir():
        raise UsageError(f"--out takes the script's file, and {out} is a folder")
    inputs = (target.cases, target.converters, *(files_of(target.model, target) if target.model else ()))
    if out and out.resolve() in [each.resolve() for each in inputs if each]:
        raise UsageError(f"--out would overwrite the input {out}")


def _find(case_id: str, cases: list["Case"]) -> "Case":
    by_id = {case.id: case for case in cases}
    if case_id in by_id:
        return by_id[case_id]
    near = [each for each in by_id if case_id in each][:3] or difflib.get_close_matches(case_id, by_id)
    hint = (
        f"Did you mean {' or '.join(near)}?" if near else "A case from a file needs its --cases or --model."
    )
    raise UsageError(f"no case has the id {case_id!r}. {hint}")


def _unused_path(stem: str) -> Path:
    paths = (Path(f"{stem}-{number}.py" if number > 1 else f"{stem}.py") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())
