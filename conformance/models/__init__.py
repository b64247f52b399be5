"""Saved Paddle models, as cases. docs/models.md describes it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from conformance import worker
from conformance.cases import Case
from conformance.models import files, sizes, trace
from conformance.models.files import file_of
from conformance.supervisor import Died, Supervisor
from reports.errors import UsageError

__all__ = ["file_of", "read"]


def read(path: Path, shapes: Sequence[str], seed: int) -> list[Case]:
    """A case for each distinct op. The references find the shapes, in a process that is free to die."""
    path = file_of(path)
    graph = files.read(path)
    feeds = sizes.of_feeds(graph, shapes)
    supervisor = Supervisor(None)
    with tempfile.TemporaryDirectory(prefix="trtconform-") as folder:
        job = worker.Files(*(Path(folder, name) for name in ("job", "journal", "log")))
        job.log.touch()
        try:
            cases = supervisor.call(job, trace.cases_of, graph, feeds, seed)
        except UsageError as error:
            raise UsageError(f"{path}: {error}") from error
        except Died as death:
            op = [line for line in job.log_tail().splitlines() if line.startswith("#")][-1:]
            fate = f"it took more than {trace.SECONDS_AN_OP} s" if death.status == "timeout" else death
            raise UsageError(f"{path}: {''.join(op) or 'an op'} cannot be followed: {fate}") from death
        finally:
            supervisor.stop()
    if not cases:
        raise UsageError(f"{path} holds no op to check")
    return cases
