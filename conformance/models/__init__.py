"""Saved Paddle models, as cases. docs/models.md describes it."""

from pathlib import Path

from conformance.cases.case import Case
from conformance.execution import worker
from conformance.execution.supervisor import Died, Supervisor
from conformance.models import files, sizes, synonyms, trace
from conformance.models.files import file_of
from conformance.runs.options import Target
from reports.errors import UsageError

__all__ = ["file_of", "read"]


def read(path: Path, target: Target) -> list[Case]:
    """A case for each distinct op. The references find the shapes, in a process that is free to die."""
    path = file_of(path)
    graph = files.read(path)
    if target.traits.takes_synonyms and not target.route_traits.is_shipped:
        graph = synonyms.resolved(graph)
    feeds = sizes.of_feeds(graph, target.shape or [])
    supervisor = Supervisor(None, target.converters)
    with worker.Files.temporary() as job:
        try:
            cases = supervisor.call(job, trace.cases_of, graph, feeds, target.seed)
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
