"""How engines and GPUs are shared among workers."""

import itertools
import random
import textwrap
from collections import Counter

import pytest

from conformance.cases.case import by_engine
from conformance.execution.schedule import Schedule
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target
from tests.conftest import EntryPoint


def groups_of(*ops):
    return by_engine(built_in_cases(ops))


@pytest.mark.parametrize("backend", ["tensorrt", "paddle-trt", "sim"])
@pytest.mark.parametrize("seed", range(5))
def test_each_engine_is_taken_once_whatever_the_pace_of_the_workers(backend, seed):
    chance = random.Random(seed)
    groups = chance.sample(
        groups_of("dropout", "gelu", "pad3d", "relu", "squeeze2", "top_k"), chance.choice([1, 5, 400])
    )
    schedule = Schedule(groups, Target(backend))
    workers = [schedule.work() for _ in range(chance.randint(1, 16))]
    taken = Counter()
    while workers:
        if group := next(worker := chance.choice(workers), None):
            taken[group[0].id] += 1
        else:
            workers.remove(worker)
    assert taken == Counter(group[0].id for group in groups)


def test_a_family_stays_with_one_worker_while_others_are_unclaimed():
    groups = [each for each in groups_of("relu", "tanh", "gelu") if each[0].engine.shape_mode != "implicit"]
    schedule = Schedule(groups, Target("tensorrt"))
    turns = itertools.islice(zip(schedule.work(), schedule.work(), strict=False), 10)
    ((one, other),) = {(first[0].engine.op, second[0].engine.op) for first, second in turns}
    assert one != other


def test_on_a_gpu_the_largest_op_starts_first():
    groups = groups_of("relu", "top_k")
    first = [next(Schedule(groups, Target(backend)).work())[0].engine.op for backend in ("tensorrt", "sim")]
    assert first == ["top_k", "relu"]


def test_on_a_gpu_engines_that_move_data_come_last_and_few_workers_start_on_them():
    groups = groups_of("pad3d", "relu")
    schedule = Schedule(groups, Target("tensorrt"))
    first = [next(schedule.work())[0].engine.op for _ in range(7)]
    assert first == ["relu"] * 2 + ["pad3d"] * 3 + ["relu"] * 2


def test_each_xdist_worker_gets_a_gpu_of_its_own(folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    entry_point = EntryPoint("pytest", folder)
    # The backend's first import notes which GPU its process was given, and finds none.
    notes = """
        import os, pathlib, time
        pathlib.Path("gpu-" + os.environ["CUDA_VISIBLE_DEVICES"]).touch()
        for _ in range(600):
            time.sleep(0.05 * (len(list(pathlib.Path().glob("gpu-*"))) < 2))
        raise ImportError
    """
    entry_point.write("tensorrt.py", textwrap.dedent(notes))
    entry_point("--backend=tensorrt", "-n2", "-k", "squeeze2-listed and fp32")
    assert sorted(each.name for each in folder.glob("gpu-*")) == ["gpu-3", "gpu-5"]


def test_a_run_uses_every_gpu_of_the_first_ones_model(folder, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5,7")
    entry_point = EntryPoint("command", folder)
    # TensorRT-RTX builds, and an engine notes its GPU, waits for another's note, and declines to run.
    stand_in = """
        import contextlib, os, pathlib, sys, time
        from unittest import mock
        import tensorrt_rtx
        from conformance.backends import tensorrt as backend
        from reference.errors import Unsupported

        number = os.environ["CUDA_VISIBLE_DEVICES"]
        device = mock.Mock(watched=contextlib.nullcontext, bus_id=number, versions={})
        device.name = "small" if number == "5" else "large"

        def load(*_):
            pathlib.Path(f"gpu-{number}").touch()
            for _ in range(600):
                time.sleep(0.05 * (len(list(pathlib.Path().glob("gpu-*"))) < 2))
            raise Unsupported("no real GPU")

        backend.Device, backend.TensorRTEngine = lambda: device, load
        sys.modules["tensorrt"] = tensorrt_rtx
    """
    entry_point.write("tensorrt.py", textwrap.dedent(stand_in))
    done = entry_point("--backend=tensorrt", "--jobs=3", "--op=squeeze2", "-k", "fp32 and static")
    assert sorted(each.name for each in folder.glob("gpu-*")) == ["gpu-3", "gpu-7"]
    assert done.run["environment"]["gpu"] == "large"
