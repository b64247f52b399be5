"""`trtconform report` and `trtconform gate` on made-up runs, as a user calls them."""

import itertools
import json

from typer.testing import CliRunner

from conformance.cli import app
from tests.reports.made_up_runs import save


def trtconform(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)


class Commands:
    def __init__(self, folder):
        self.folder = folder
        self.out = folder / "report"
        self._numbers = itertools.count()

    def save(self, run):
        return save(self.folder / f"run{next(self._numbers)}", run)

    def gate(self, *runs, baseline=(), policy=None):
        return trtconform("gate", *self._arguments(runs, baseline, policy))

    def report(self, *runs, baseline=(), policy=None, verbose=False):
        arguments = self._arguments(runs, baseline, policy) + ["--verbose"] * verbose
        done = trtconform("report", *arguments, "--out", self.out)
        assert done.exit_code == 0, done.output
        return done.output

    def read(self, name):
        return (self.out / name).read_text(encoding="utf-8")

    def merged(self):
        return json.loads(self.read("results.json"))

    def _arguments(self, runs, baseline, policy):
        arguments = [self.save(run) for run in runs]
        for run in baseline:
            arguments += ["--baseline", self.save(run)]
        if policy is not None:
            (self.folder / "policy.toml").write_text(policy, encoding="utf-8")
            arguments += ["--policy", self.folder / "policy.toml"]
        return arguments
