"""Saved Paddle models, as cases. docs/models.md describes it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from conformance.cases.case import Case
from conformance.execution import worker
from conformance.execution.supervisor import Died, Supervisor
from conformance.models import files, quantized, reading, sizes, synonyms, trace, weights
from conformance.models.files import file_of
from conformance.models.graph import Graph
from conformance.runs.options import Target
from reports.errors import UsageError

__all__ = ["file_of", "files_of", "graph_of", "read"]

_folders: list[tempfile.TemporaryDirectory[str]] = []
"""They hold the weights and the activations that cases refer to, until this process ends."""


def graph_of(path: Path, target: Target) -> Graph:
    """With the ops as the target's converters are asked for them."""
    graph = files.read(file_of(path))
    if target.traits.takes_synonyms:
        graph = synonyms.resolved(graph)
    return quantized.with_fusions(graph)


def files_of(path: Path, target: Target) -> list[Path]:
    """All that its cases follow from."""
    path = file_of(path)
    beside = (weights.file_of(path), path.with_name(sizes.PROFILE_FILE))
    found = [path, *beside, *weights.input_files(target.input or []).values()]
    return [each for each in found if each.is_file()]


def read(path: Path, target: Target, precisions: Sequence[str] = ("fp32",)) -> list[Case]:
    path, graph = file_of(path), graph_of(path, target)
    _folders.append(folder := tempfile.TemporaryDirectory(prefix="trtconform-", ignore_cleanup_errors=True))
    supervisor = Supervisor(target.converters)
    with worker.Files.temporary() as job:
        try:
            cases = supervisor.call(job, reading.cases_of, path, graph, target, precisions, Path(folder.name))
        except (Died, worker.Raised) as death:
            op = [line for line in job.log_tail().splitlines() if line.startswith("#")][-1:]
            is_late = isinstance(death, Died) and death.status == "timeout"
            fate = f"it took more than {trace.SECONDS_AN_OP} s" if is_late else death
            raise UsageError(
                f"{path}: {''.join(op).removeprefix('# ') or 'an op'} cannot be followed: {fate}"
            ) from death
        finally:
            supervisor.stop()
    if not cases:
        raise UsageError(f"{path} holds no op to check")
    return cases
