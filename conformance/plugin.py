"""The pytest plugin. Load it with `-p conformance.plugin`; conformance/suite.py stands for its tests."""

import contextlib
import dataclasses
import functools
import io
import os
import sys
import typing
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import msgspec
import pytest
from rich.console import Console

from conformance.cases.case import Case
from conformance.execution import machine
from conformance.runs.options import INPUT_PATHS, Scope, Target, flag, from_parsed
from conformance.runs.session import Session
from reports.errors import UsageError
from reports.results import Environment, Result
from reports.terminal import print_summary

SUITE = Path(__file__).with_name("suite.py")
_AIMING_OPTIONS = ("backend", "route_source", "converters", "cases", "model", "op")
"""Whoever gives one of these means to run cases."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("conformance", "Paddle to TensorRT conformance")
    for option in dataclasses.fields(Target) + dataclasses.fields(Scope):
        kind = (typing.get_args(option.type) or [option.type])[0]
        how: dict[str, Any] = {"action": "store_true"}
        if kind is not bool:
            how = {"action": "append"} if kind == list[str] else {"type": kind}
            how["metavar"] = option.metadata["metavar"] or ("PATH" if kind is Path else "N")
        if option.name in INPUT_PATHS:
            how["action"] = "append"
        group.addoption(flag(option.name), default=option.default, help=option.metadata["help"], **how)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Plugin(config), "conformance-run")


@contextlib.contextmanager
def _exit_2_on_bad_input() -> Iterator[None]:
    try:
        yield
    except (UsageError, OSError) as error:
        pytest.exit(f"error: {error}", returncode=2)


class CaseItem(pytest.Item):
    """Has no fixtures, which makes it several times quicker than a parametrised function."""

    def __init__(self, *, case: Case, plugin: "Plugin", **node: Any) -> None:
        super().__init__(**node)
        self.case, self._plugin = case, plugin
        self.result: Result | None = None

    def runtest(self) -> None:
        self.result = self._plugin.result_of(self.case)
        conclude(self.result)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        return (
            str(excinfo.value)
            if excinfo.errisinstance(pytest.fail.Exception)
            else super().repr_failure(excinfo)
        )


def conclude(result: Result) -> None:
    """End a test as its result says. A pass returns."""
    if result.unexpected:
        parts = [
            f"{result.status}: {result.reason}",
            result.expectation,
            result.log,
            f"Rerun: {result.rerun}",
        ]
        pytest.fail("\n".join(part.strip() for part in parts if part), pytrace=False)
    if result.status == "unsupported":
        pytest.skip(f"unsupported: {result.reason}")
    if result.status != "pass":
        pytest.xfail(f"{result.status}: {result.expectation}")


class Plugin:
    """Under xdist there is one in each worker, and the controller's gathers their results."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._is_worker = hasattr(config, "workerinput")
        self._is_benchmark = bool(config.getoption("benchmark_only", False))
        self._selected: list[Case] = []
        self._requeued: set[str] = set()

    @functools.cached_property
    def session(self) -> Session:
        with _exit_2_on_bad_input():
            target = from_parsed(Target, self._config.getoption)
            scope = from_parsed(Scope, self._config.getoption)
            scope = dataclasses.replace(scope, latency=scope.latency or self._is_benchmark)
            is_distributed = self._is_worker or self._config.getoption("dist", "no") != "no"
            if is_distributed:
                if scope.resume or scope.latency:
                    raise UsageError("--resume and timing need a single process: run them without xdist")
                scope = dataclasses.replace(scope, jobs=scope.jobs or 1)
            if self._is_worker or self._config.getoption("collectonly"):
                scope = dataclasses.replace(scope, out=None)
            if self._is_worker:
                # xdist numbers its workers gw0, gw1 and so on, unless --tx names them.
                worker: str = vars(self._config)["workerinput"]["workerid"]
                number, gpus = int("0" + "".join(filter(str.isdecimal, worker))), machine.gpus(target)
                os.environ |= gpus[number % len(gpus)]
            keyword = self._config.getoption("keyword")
            # The workers then start while tests are collected. Without -k, node ids may select few cases.
            will_run = bool(keyword) and not (is_distributed or self._config.getoption("collectonly"))
            session = Session(target, scope, keyword, will_run)
            self._config.add_cleanup(session.close)
            return session

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self, collector: pytest.Module, name: str) -> list[CaseItem] | None:
        if collector.path.resolve() != SUITE.resolve() or not name.startswith("test_"):
            return None
        if name == "test_latency":
            return None if self._is_benchmark and self.timed_cases() else []
        cases = [] if self._is_benchmark else self.session.plan.cases
        return [CaseItem.from_parent(collector, name=case.id, case=case, plugin=self) for case in cases]

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        """Bad options stop the run here. In a worker they would read as its crash."""
        if any(map(self._config.getoption, (*_AIMING_OPTIONS, "out"))):
            _ = self.session

    @property
    def _has_ledger(self) -> bool:
        return "session" in vars(self) and self.session.has_ledger

    def timed_cases(self) -> list[Case]:
        return [case for case in self.session.plan.cases if case.timed]

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if metafunc.module.__name__ == "conformance.suite":
            metafunc.parametrize("case", self.timed_cases(), ids=lambda case: case.id)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = [item.case for item in session.items if isinstance(item, CaseItem)]
        if self._selected and not self._is_worker:
            self.session.narrow_to(self._selected)
        is_aimed = any(map(self._config.getoption, _AIMING_OPTIONS))
        if (
            is_aimed
            and session.items
            and not any(item.path.resolve() == SUITE.resolve() for item in session.items)
        ):
            pytest.exit("error: no conformance case is selected: is --pyargs conformance.suite given?", 2)

    def result_of(self, case: Case) -> Result:
        with _exit_2_on_bad_input():
            # An xdist worker learns its share of the tests as it goes, so it runs an engine at a time.
            return self.session.result_of(case, None if self._is_worker else self._selected)

    def timed_result_of(self, case: Case) -> Result:
        with _exit_2_on_bad_input():
            return self.session.timed_result_of(case)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if self._is_worker and isinstance(item, CaseItem) and item.result and report.when == "call":
            report.conformance = msgspec.json.encode((self.session.ledger.run.environment, item.result))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not self._is_worker and hasattr(report, "conformance"):
            with _exit_2_on_bad_input():
                self.session.gather(*msgspec.json.decode(report.conformance, type=tuple[Environment, Result]))

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        """Cases run in processes of their own, so the loss of an xdist worker is no fault of its case."""
        if crashitem not in self._requeued and crashitem.rpartition("::")[2] in self.session.plan.all_ids:
            self._requeued.add(crashitem)
            sched.mark_test_pending(crashitem)
            report.outcome, report.longrepr = (
                "skipped",
                (str(SUITE), 0, "its worker was lost, so it runs again"),
            )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if self._is_worker or not self._has_ledger:
            return
        try:
            run = self.session.finish(interrupted=exitstatus == pytest.ExitCode.INTERRUPTED)
        except UsageError as error:
            session.exitstatus = 2
            print(f"\nerror: {error}", file=sys.stderr)
            return
        if run.results and not run.as_expected and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._has_ledger:
            text = io.StringIO()
            print_summary(self.session.ledger.run, Console(file=text), self._config.get_verbosity() > 0)
            terminalreporter.section("conformance")
            terminalreporter.write(text.getvalue())
