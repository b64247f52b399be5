"""Runs made up for the tests and the benchmark of the reports and the gate."""

import itertools
from pathlib import Path

import msgspec

from reports.reading import read_runs
from reports.results import Accuracy, Environment, Latency, Mismatch, Result, Run, Selection


def result(case_id="dropout-a", status="pass", **fields):
    fields.setdefault("op", case_id.split("-")[0])
    fields.setdefault("unexpected", status != "pass" and "expectation" not in fields)
    fields.setdefault("rerun", f"trtconform run --backend tensorrt -k {case_id}")
    return Result(id=case_id, status=status, **fields)


def timing(median, spread=0.04, method="cuda-graph"):
    low, high = median * (1 - spread / 2), median * (1 + spread / 2)
    return Latency(method, median, low, high, spread, enqueue_us=9.5, build_ms=60.0)


def run(results=None, *, filters=(), shard=None, fingerprint="f1", complete=True, stale=(), **environment):
    results = [result("dropout-a"), result("dropout-b")] if results is None else results
    defaults = {"backend": "tensorrt", "evidence": "measured", "version": "8.6.0", "gpu": "NVIDIA H100"}
    return Run(
        environment=Environment(**defaults | environment),
        selection=Selection(len(results), list(filters), shard, fingerprint=fingerprint),
        command="trtconform run --backend tensorrt",
        started="2027-01-01T00:00:00Z",
        complete=complete,
        stale_expectations=list(stale),
        results=results,
    )


def save(folder, made_up):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.json").write_bytes(msgspec.json.encode(made_up))
    return folder


def pad3d_matrix(fails=lambda case: False, shapes=4, op="pad3d"):
    """96 results for each shape. Those that `fails` picks show a wrong element."""
    results = []
    for mode, layout, dtype, shape_mode, data, size in itertools.product(
        ["constant", "reflect", "replicate", "circular"],
        ["NCDHW", "NDHWC"],
        ["fp32", "fp16"],
        ["static", "dynamic"],
        ["random", "nan", "large"],
        range(1, shapes + 1),
    ):
        label = f"{mode}_{layout.lower()}"
        case = result(
            f"{op}-{label}-{dtype}-{shape_mode}-2x3x4x5x{size}-{data}",
            mode=label,
            dtype=dtype,
            shape_mode=shape_mode,
            shape=f"2x3x4x5x{size}",
            data=data,
            attrs={"mode": mode, "data_format": layout, "paddings": [1, 1, 0, 2, size, 0], "value": 0.0},
            input_shapes={"X": [2, 3, 4, 5, size]},
            accuracy=Accuracy(0.0, 0.0, 0.0, 0, dtype),
        )
        if fails(case):
            case.status, case.unexpected, case.reason = "fail", True, "Out: 12 of 360 elements are wrong"
            case.accuracy = Accuracy(0.75, 0.6, 768.0, 0, dtype)
            case.mismatches = [Mismatch("Out", [0, 1, 2, 0, 0], "0.5", "1.25")]
        results.append(case)
    return results


def model_run(path, ops=("relu", "conv2d"), **environment):
    """One passing result for each op of a model."""
    results = [result(f"{op}-fp32-1", model_ops=[f"#{n} {op}"]) for n, op in enumerate(ops)]
    return run(results, filters=[f"--model {path}"], **environment)


def timed_on_h200(name):
    """An excerpt of one of two real runs of the same code, "a" or "b", each with a cache of its own."""
    return read_runs(Path(__file__).with_name("fixtures") / f"schema-1-timed-{name}.json")[0]
