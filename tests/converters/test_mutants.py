"""The default matrix catches every mutant, for the right reason, with cases that the original passes."""

import functools
import importlib
import re
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from conformance.backends.base import create
from conformance.cases.case import by_engine
from conformance.judging.expectations import Expectations
from conformance.judging.verdict import judge
from conformance.ops import records
from conformance.planning.matrix import built_in_cases, vocabulary_of
from conformance.runs.keywords import Keyword
from conformance.runs.options import Target
from conformance.siblings import ROOT
from reports.results import Result
from tests.converters.mutants import IMPLICIT_BATCH_MUTANTS, MUTANTS, Mutant

FAMILY_MUTANTS = [
    mutant
    for file in sorted(Path(__file__).parent.glob("mutants_*.py"))
    for mutant in importlib.import_module(f"tests.converters.{file.stem}").MUTANTS
]


def each_of(mutants):
    return pytest.mark.parametrize("mutant", mutants, ids=[each.name for each in mutants])


def words_of(mutant):
    return ([mutant.module] if mutant in MUTANTS + IMPLICIT_BATCH_MUTANTS else []) + mutant.caught_by.split()


@functools.cache
def cases_of(op):
    return built_in_cases([op])


def matching(words):
    keyword = Keyword(" and ".join(words))
    ops = [op for op, vocabulary in vocabularies().items() if keyword.may_match(f"{op}-", vocabulary)]
    return [case for op in ops for case in cases_of(op) if all(word in case.id for word in words)]


@functools.cache
def vocabularies():
    return {op: vocabulary_of(record) for op, record in records().items()}


def run_here(mutant, converters):
    """Much quicker than a worker. An exception that is no verdict, such as a typo's, fails the test."""
    backend = create(Target(backend="sim", converters=converters))
    expectations = Expectations([], backend.environment(), on_matrix=True)
    for cases in by_engine(matching(words_of(mutant))):
        engine = functools.cache(functools.partial(backend.build, cases[0].engine))
        for case in cases:
            result = judge(case, backend, engine)
            expectations.apply(result)
            yield result


def run_command(mutant, converters, backend):
    out = converters.with_suffix("")
    options = ["--backend", backend, "--tactic-sources", "none", "--jobs", "1", "--out", out]
    selection = ["--converters", converters, "-k", " and ".join(words_of(mutant))]
    done = subprocess.run(
        [sys.executable, "-m", "conformance", "run", *options, *selection],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 1), done.stdout + done.stderr
    results = msgspec.convert(
        msgspec.json.decode((out / "results.json").read_bytes())["results"], list[Result]
    )
    assert done.returncode == any(each.unexpected for each in results), done.stdout + done.stderr
    return results


def assert_caught(mutant, run, folder):
    original, mutated = folder / "original.py", folder / "mutated.py"
    original.write_text(mutant.original())
    mutated.write_text(mutant.mutated())
    before = list(run(mutant, original))
    assert before, f"{mutant.caught_by!r} picks no case"
    assert not [f"{each.id} {each.status}: {each.reason}" for each in before if each.unexpected]
    symptoms = [f"{each.status}: {each.reason}" for each in run(mutant, mutated) if each.unexpected]
    assert symptoms, "the mutant survived: the matrix needs a case"
    assert any(re.match(mutant.symptom, each) for each in symptoms), symptoms[:3]


@each_of(MUTANTS + FAMILY_MUTANTS)
def test_the_simulator_catches(mutant, tmp_path):
    assert_caught(mutant, run_here, tmp_path)


def test_the_integer_sort_for_tensorrt_8_is_right_on_the_simulator(tmp_path):
    forced = Mutant("search-by_halves", {"ctx.features.integer_top_k": "False"}, "argsort int32", "")
    (tmp_path / "forced.py").write_text(forced.mutated())
    results = [each for each in run_here(forced, tmp_path / "forced.py") if each.shape_mode != "implicit"]
    assert {each.status for each in results} == {"pass"}


def test_the_command_catches_a_mutant(tmp_path):
    assert_caught(MUTANTS[0], functools.partial(run_command, backend="sim"), tmp_path)


@pytest.mark.gpu
@each_of(IMPLICIT_BATCH_MUTANTS)
def test_implicit_batch_catches(mutant, tmp_path):
    assert_caught(mutant, functools.partial(run_command, backend="tensorrt"), tmp_path)


@each_of(IMPLICIT_BATCH_MUTANTS)
def test_a_gpu_mutant_still_applies_and_has_cases(mutant):
    compile(mutant.mutated(), mutant.name, "exec")
    assert matching(words_of(mutant))
