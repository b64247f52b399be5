"""How a run shares out this machine's cores, memory and GPUs."""

import os

from conformance.runs.environment import nvidia_smi, output_of
from conformance.runs.options import Target

MAX_JOBS = 16
WORKER_BYTES = 4 << 30
WORKER_GPU_MEBIBYTES = 2048
_VISIBLE = "CUDA_VISIBLE_DEVICES"


def default_jobs(target: Target) -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limits = [MAX_JOBS, len(os.sched_getaffinity(0)), round(memory / WORKER_BYTES)]
    if (
        target.traits.needs_gpu
        and (mebibytes := (nvidia_smi("memory.total") or "").partition(" ")[0]).isdigit()
    ):
        limits.append(int(mebibytes) // WORKER_GPU_MEBIBYTES)
    return max(1, min(limits))


def take_gpu(worker: int) -> None:
    """Leave one GPU visible to the processes that this one starts. Workers get them round-robin."""
    listed = os.environ.get(_VISIBLE)
    if listed is None:
        listed = output_of("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader")
    if gpus := listed.replace(",", " ").split():
        os.environ[_VISIBLE] = gpus[worker % len(gpus)]
