import contextlib
from concurrent.futures import ThreadPoolExecutor

import typer

from conformance.runs.options import BACKENDS, Target
from reports.errors import UsageError


def doctor() -> None:
    """Say which backends can run here, by starting each, and how to get the rest."""
    from conformance.execution.runner import Runner

    def diagnosis(backend: str) -> tuple[bool, str]:
        if Target(backend).traits.needs_given_outputs:
            return True, "ready, for a --cases file with outputs"
        try:
            with contextlib.closing(Runner(Target(backend), jobs=1)) as runner:
                environment = runner.environment()
        except UsageError as error:
            return False, str(error).removeprefix(f"the {backend} backend ")
        notes = [environment.label, environment.gpu, environment.driver and f"driver {environment.driver}"]
        return True, "ready: " + ", ".join(note for note in notes if note)

    default = Target().backend
    with ThreadPoolExecutor(len(BACKENDS)) as threads:
        found = dict(zip(BACKENDS, threads.map(diagnosis, BACKENDS), strict=True))
    for backend, (_, text) in found.items():
        typer.echo(f"{backend + (' (default)' if backend == default else ''):<19} {text}")
    raise typer.Exit(0 if found[default][0] else 2)
