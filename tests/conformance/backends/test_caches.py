"""The store of plans, and the key that decides whether one is reused."""

import contextlib
import dataclasses
import functools
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from conformance import built_in_converter
from conformance.backends import tensorrt
from conformance.backends.base import Refused, create
from conformance.backends.keys import keyed
from conformance.cases.case import by_engine
from conformance.execution.store import Store
from conformance.judging.verdict import judge
from conformance.planning.matrix import built_in_cases
from conformance.runs.options import Target

pytestmark = pytest.mark.filterwarnings("ignore:.*Timing cache operations are no-ops in TensorRT-RTX")
ENGINES = [
    group[0]
    for group in by_engine(built_in_cases(["pad3d"]))
    if group[0].id.startswith("pad3d-constant_ncdhw")
]
SPEC = next(case.engine for case in ENGINES if "fp32-dynamic" in case.id)


def test_a_damaged_entry_is_a_miss(tmp_path):
    store = Store(tmp_path)
    store.put("key", b"plan")
    assert (store.get("key"), store.get("other")) == (b"plan", None)
    (entry,) = tmp_path.iterdir()
    for damaged in (b"", entry.read_bytes()[:-1], entry.read_bytes()[:-1] + b"x"):
        entry.write_bytes(damaged)
        assert store.get("key") is None


def test_the_store_stays_within_its_size_and_touches_no_other_file(tmp_path):
    (tmp_path / "mine.txt").write_bytes(bytes(9000))
    store = Store(tmp_path, max_bytes=5000)
    for number in range(30):
        store.put(str(number), bytes(1000))
    assert 0 < sum(each.stat().st_size for each in tmp_path.glob("*.entry")) <= 5000
    assert (tmp_path / "mine.txt").exists()


def test_concurrent_writers_never_show_a_mixture(tmp_path):
    def write_and_read(number):
        Store(tmp_path).put("key", bytes([number]) * 100_000)
        return len(set(Store(tmp_path).get("key")))

    with ThreadPoolExecutor(8) as threads:
        assert set(threads.map(write_and_read, range(64))) == {1}


@pytest.fixture(scope="module")
def digest():
    def of(spec=SPEC, converter=None, **settings):
        backend = create(Target("sim", **settings))
        if converter:
            backend.route.converters[spec.op] = converter
        return keyed(backend, spec)[1]

    return of


def test_the_key_is_stable_and_follows_layers_profiles_and_flags(digest):
    specs = [
        case.engine
        for case in ENGINES
        if case.engine.shape_mode != "implicit" and not re.search("mixed|fp64", case.id)
    ]
    keys = [digest(spec) for spec in specs] + [digest(tf32=True), digest(optimization_level=1)]
    assert len(set(keys)) == len(keys)
    assert digest() == digest() is not None


def test_the_key_follows_weights_even_when_they_change_after_the_call(digest):
    def adding(value):
        def converter(ctx, inputs, attrs):
            weights = np.zeros([1] * 5, np.float32)
            constant = ctx.network.add_constant(weights.shape, weights).get_output(0)
            weights[:] = value
            assert isinstance(constant, ctx.trt.ITensor)
            return {"Out": ctx.elementwise("SUM", inputs["X"], constant)}

        return converter

    assert digest(converter=adding(1)) == digest(converter=adding(1)) != digest(converter=adding(2))


def test_a_network_with_an_argument_that_cannot_be_read_has_no_key(digest):
    def converter(ctx, inputs, attrs):
        ctx.memory = np.zeros(1, np.uint16)
        ctx.network.add_constant([1], ctx.trt.Weights(ctx.trt.bfloat16, ctx.memory.ctypes.data, 1))
        return {"Out": inputs["X"]}

    assert digest(converter=converter) is None


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """How many plans a new `tensorrt` backend builds for one call, with TensorRT-RTX and no real device."""
    device = mock.Mock(watched=contextlib.nullcontext, bus_id="0000:01:00.0")
    monkeypatch.setitem(sys.modules, "tensorrt", pytest.importorskip("tensorrt_rtx"))
    monkeypatch.setenv("TRTCONFORM_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tensorrt, "Device", lambda: device)
    monkeypatch.setattr(tensorrt, "TensorRTEngine", mock.Mock())

    def count(method="build", gpu="one GPU", spec=SPEC, **settings):
        device.name = gpu
        backend = create(Target("tensorrt", **settings))
        with mock.patch.object(backend, "plan", wraps=backend.plan) as plan:
            getattr(backend, method)(spec)
        return plan.call_count

    return count


def test_a_plan_is_reused_only_on_its_gpu_model_and_is_built_anew_to_be_timed(builds):
    assert [builds(), builds(), builds(gpu="another")] == [1, 0, 1]
    assert [builds("build_to_time"), builds("build_to_time")] == [1, 0]


def test_a_plan_is_built_again_for_another_flag_or_profile(builds):
    x = SPEC.inputs["X"]
    retuned = dataclasses.replace(x, shapes=x.shapes._replace(opt=x.shapes.high))
    other = dataclasses.replace(SPEC, inputs={"X": retuned})
    assert [builds(), builds(tf32=True), builds(spec=other), builds(spec=other), builds()] == [1, 1, 1, 0, 0]


def test_a_damaged_plan_is_built_again(builds, tmp_path):
    builds()
    for entry in tmp_path.glob("*.entry"):
        entry.write_bytes(entry.read_bytes()[:-9])
    assert [builds(), builds()] == [1, 0]


@pytest.fixture
def simulated(tmp_path, monkeypatch):
    """The results of a new `sim` backend on some engines of dropout, and how many of those it builds."""
    monkeypatch.setenv("TRTCONFORM_CACHE_DIR", str(tmp_path))
    cases = [case for case in built_in_cases(["dropout"]) if re.search("fp(16|32)-static-square", case.id)]

    def run(edit=None):
        backend = create(Target("sim"))
        if edit:
            backend.route.converters["dropout"] = edit
        with mock.patch.object(backend, "plan", wraps=backend.plan) as plan:
            engine = functools.cache(backend.build)
            results = [judge(case, backend, functools.partial(engine, case.engine)) for case in cases]
        return results, plan.call_count

    return run


def test_after_an_edit_the_simulator_builds_only_what_changed_and_judges_it_anew(simulated):
    def negates_fp16(ctx, inputs, attrs):
        out = built_in_converter("dropout")(ctx, inputs, attrs)["Out"]
        if out.dtype == ctx.trt.float16:
            out = ctx.network.add_unary(out, ctx.trt.UnaryOperation.NEG).get_output(0)
        return {"Out": out}

    cold, builds = simulated()
    assert simulated() == (cold, 0)
    edited, rebuilds = simulated(negates_fp16)
    assert 0 < rebuilds < builds
    assert {each.dtype for each in edited if each.status == "fail"} == {"fp16"}
    assert simulated(negates_fp16) == (edited, 0)
    assert simulated() == (cold, 0)


def test_the_simulator_keeps_no_refusal_and_no_build_of_another_tensorrt(tmp_path, monkeypatch):
    monkeypatch.setenv("TRTCONFORM_CACHE_DIR", str(tmp_path))

    def build_where_all_is_refused():
        backend = create(Target("sim"))
        backend.plan = mock.Mock(side_effect=Refused("TensorRT", "no"))
        backend.build(SPEC)

    for _ in range(2):
        with pytest.raises(Refused):
            build_where_all_is_refused()
    create(Target("sim")).build(SPEC)
    build_where_all_is_refused()
    monkeypatch.setattr("tensorrt_rtx.__version__", f"{create(Target('sim')).trt.__version__}.1")
    with pytest.raises(Refused):
        build_where_all_is_refused()


NOTES_ITS_CACHE = """
import os, pathlib
from conformance import converter
from converters.ops.squeeze2 import squeeze2

converter("squeeze2")(squeeze2)
pathlib.Path("seen").write_text(os.environ["TRTCONFORM_CACHE_DIR"])
"""


def test_no_cache_gives_the_workers_a_folder_that_goes_with_the_run(command):
    options = [
        "--converters",
        command.write("c.py", NOTES_ITS_CACHE),
        "-k",
        "squeeze2-listed-fp32-static-model",
    ]
    assert command(*options).status == 0
    assert (command.folder / "seen").read_text() == str(command.folder / "cache")
    assert command(*options, "--no-cache").status == 0
    private = Path((command.folder / "seen").read_text())
    assert private != command.folder / "cache"
    assert not private.parent.exists()
