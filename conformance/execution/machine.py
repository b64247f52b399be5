"""How a run shares out this machine's cores, memory and GPUs."""

import os

from conformance.runs.environment import nvidia_smi, output_of
from conformance.runs.options import Target

JOBS_A_GPU = 16
WORKER_BYTES = 4 << 30
WORKER_GPU_MEBIBYTES = 2048
_VISIBLE = "CUDA_VISIBLE_DEVICES"


def default_jobs(target: Target) -> int:
    most = JOBS_A_GPU
    if (
        target.traits.needs_gpu
        and (mebibytes := (nvidia_smi("memory.total") or "").partition(" ")[0]).isdigit()
    ):
        most = min(most, int(mebibytes) // WORKER_GPU_MEBIBYTES)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return max(1, min(most * len(gpus(target)), len(os.sched_getaffinity(0)), round(memory / WORKER_BYTES)))


def gpus(target: Target) -> list[dict[str, str]]:
    """For each visible GPU, the variables that hide the others. There is always one entry."""
    if not target.traits.needs_gpu:
        return [{}]
    if _VISIBLE in os.environ:
        listed = os.environ[_VISIBLE].replace(",", " ").split()
    else:
        # By number, since CUDA's order may not be nvidia-smi's, and its first is the fastest.
        found = output_of("nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").split()
        listed = [str(number) for number in range(len(found))]
    return [{_VISIBLE: each} for each in listed] or [{}]
