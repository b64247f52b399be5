"""The matrix as pytest tests: `pytest -p conformance.plugin --pyargs conformance.suite`."""

from typing import Any

import pytest

from conformance.cases.case import Case

pytest_plugins = ["conformance.plugin"]


def test_matrix() -> None:
    raise AssertionError("the plugin replaces this function with one test for each case")


class _Clock:
    """pytest-benchmark takes no durations from outside, so its timer replays the GPU's."""

    def __init__(self) -> None:
        self._seconds = 0.0

    def advance(self, microseconds: float) -> None:
        self._seconds += microseconds / 1e6

    def gpu_time(self) -> float:
        return self._seconds


_CLOCK = _Clock()


@pytest.mark.benchmark(timer=_CLOCK.gpu_time)
def test_latency(case: Case, benchmark: Any, pytestconfig: pytest.Config) -> None:
    """Collected under --benchmark-only, for each model-sized engine."""
    from conformance.plugin import conclude

    plugin: Any = pytestconfig.pluginmanager.get_plugin("conformance-run")
    result = plugin.timed_result_of(case)
    conclude(result)
    samples = iter(result.latency.samples_us)
    benchmark.group = result.op
    benchmark.extra_info.update(method=result.latency.method, enqueue_us=result.latency.enqueue_us)
    benchmark.pedantic(lambda: _CLOCK.advance(next(samples)), rounds=len(result.latency.samples_us))
