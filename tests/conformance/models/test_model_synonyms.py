"""Ops of a model that the catalogue holds under another name."""

import contextlib
from pathlib import Path

import pytest

from conformance import models
from conformance.execution.runner import Runner
from conformance.models.graph import Graph, Node, Type
from conformance.runs.options import Target
from reports.errors import UsageError
from tests.lines import IDENTITY

POOLING = {"strides": [1, 1, 1], "paddings": [0, 0, 0], "adaptive": True}


def graph():
    """A .json numbers the outputs of an op that has no reference, and a .pdmodel names them."""
    ops = [
        ("swish", {"result_0": ["a"]}, {}),
        ("swish", {"Out": ["b"]}, {"beta": 1.0}),
        ("swish", {"Out": ["c"]}, {"beta": 2.0}),
        (
            "max_pool3d_with_index",
            {"result_0": ["d"], "result_1": ["e"]},
            {"kernel_size": [2, 2, 2], **POOLING},
        ),
        ("max_pool3d_with_index", {"Mask": ["f"], "Out": ["g"]}, {"ksize": [2, 2, 2], **POOLING}),
        ("max_pool3d_with_index", {"Mask": ["mask"], "Out": ["h"]}, {"ksize": [2, 2, 2], **POOLING}),
    ]
    types = dict.fromkeys("xabc", Type("float32", (-1, 3, 5, 5, 5)))
    types |= dict.fromkeys("defgh", Type("float32", (-1, 3, 2, 2, 2)))
    nodes = [Node(op, f"#{place}", {"X": ["x"]}, *rest) for place, (op, *rest) in enumerate(ops)]
    return Graph(types, {"x": "x"}, ["a", "d", "g", "mask"], nodes)


@pytest.fixture
def cases_on(monkeypatch):
    monkeypatch.setattr(models, "file_of", lambda path: path)
    monkeypatch.setattr(models.files, "read", lambda path: graph())
    return lambda backend: [
        case for case in models.read(Path("model"), Target(backend)) if case.id.endswith(".opt")
    ]


def test_an_op_is_checked_as_its_synonym_only_where_they_mean_the_same(cases_on):
    cases = cases_on("sim")
    assert [(case.engine.op, case.model_ops, bool(case.declined)) for case in cases] == [
        ("silu", ("#0", "#1"), False),
        ("swish", ("#2",), True),
        ("pool3d", ("#3", "#4"), False),
        ("max_pool3d_with_index", ("#5",), True),
    ]
    assert cases[2].engine.attrs == {"pooling_type": "max", "ksize": [2, 2, 2], **POOLING}


def test_paddles_own_converters_get_no_credit_for_a_synonym(cases_on):
    assert {case.engine.op for case in cases_on("paddle-trt")} == {"swish", "max_pool3d_with_index"}


def test_a_converter_that_its_synonym_would_pass_for_is_refused(folder):
    (mine := folder / "mine.py").write_text(IDENTITY + IDENTITY.replace("dropout", "swish"))
    runner = Runner(Target("sim", converters=mine, model=folder), jobs=1)
    with contextlib.closing(runner), pytest.raises(UsageError, match="a model's swish is checked as silu"):
        runner.environment()
