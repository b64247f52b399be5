"""GPU time by CUDA graph replay. Events around a plain enqueue of a small engine would time the host."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.backends.tensorrt.device import Device
from reference.dtypes import Array
from reports.results import Latency

RUNS_PER_SAMPLE = 50
SAMPLES = 60
WARM_UP_SAMPLES = 10

Enqueue = Callable[[], bool]


def measure(device: Device, enqueue: Enqueue, build_ms: float, moved_bytes: int | None) -> Latency:
    host_us = _host_times(device, enqueue)
    replayed = _graph_times(device, enqueue)
    times = _gpu_times(device, lambda: _repeat(enqueue)) if replayed is None else replayed
    p5, median, p95 = (round(float(each), 4) for each in np.percentile(times, [5, 50, 95]))
    latency = Latency(
        "events" if replayed is None else "cuda-graph",
        median,
        p5,
        p95,
        spread=round((p95 - p5) / median, 4),
        enqueue_us=round(float(np.median(host_us)), 2),
        build_ms=round(build_ms, 1),
        samples_us=times.round(4).tolist(),
    )
    if moved_bytes:
        latency.bytes_per_second = round(1e6 * moved_bytes / median)
        latency.copy_bytes_per_second = _copy_speed(device, moved_bytes)
    return latency


def _repeat(enqueue: Enqueue) -> None:
    if not all(enqueue() for _ in range(RUNS_PER_SAMPLE)):
        raise RuntimeError("the engine failed to run while it was being timed")


def _host_times(device: Device, enqueue: Enqueue) -> list[float]:
    times = []
    for _ in range(SAMPLES):
        began = time.perf_counter()
        enqueue()
        times.append(1e6 * (time.perf_counter() - began))
        device.stream.synchronize()
    return times


def _gpu_times(device: Device, sample: Callable[[], object]) -> Array:
    """Microseconds a run, for each sample. All are queued before the wait, so that the GPU stays busy."""
    events = [device.cuda.Event() for _ in range(WARM_UP_SAMPLES + SAMPLES + 1)]
    for event in events:
        sample()
        event.record(device.stream)
    device.stream.synchronize()
    pairs = zip(events[WARM_UP_SAMPLES:], events[WARM_UP_SAMPLES + 1 :], strict=False)
    return np.array([start.time_till(end) * 1e3 / RUNS_PER_SAMPLE for start, end in pairs])


def _graph_times(device: Device, enqueue: Enqueue) -> Array | None:
    """None if the work cannot be captured, as when it waits for the GPU midway."""
    from cuda.bindings import driver  # PyCUDA has no graph API.

    stream = driver.CUstream(device.stream.handle)
    _checked(
        driver.cuStreamBeginCapture(stream, driver.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)
    )
    try:
        was_enqueued = all(enqueue() for _ in range(RUNS_PER_SAMPLE))
    finally:
        status, graph = driver.cuStreamEndCapture(stream)
    if status != driver.CUresult.CUDA_SUCCESS:
        return None
    try:
        if not was_enqueued:
            return None
        (executable,) = _checked(driver.cuGraphInstantiate(graph, 0))
        times = _gpu_times(device, lambda: _checked(driver.cuGraphLaunch(executable, stream)))
        driver.cuGraphExecDestroy(executable)
        return times
    finally:
        driver.cuGraphDestroy(graph)


def _checked(returned: tuple[Any, ...]) -> tuple[Any, ...]:
    if returned[0].value:
        raise RuntimeError(f"a CUDA graph call failed: {returned[0].name}")
    return returned[1:]


def _copy_speed(device: Device, moved_bytes: int) -> float | None:
    size = max(moved_bytes // 2, 1)  # A copy reads and writes each byte.
    source, destination = device.pool.allocate(size), device.pool.allocate(size)

    def copy() -> bool:
        device.cuda.memcpy_dtod_async(destination, source, size, device.stream)
        return True

    times = _graph_times(device, copy)
    return None if times is None else round(1e6 * moved_bytes / float(np.median(times)))
